"""What a dashboard refresh costs: `python benchmarks/dashboard.py`.

A refresh reads one new participant's responses, then works out the first screen and the first tab.
"""

import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from running import demo_copy

from cfvqa_core.analysis.live import FRESH_SECONDS, LiveResults
from cfvqa_core.analysis.people import study_rules
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.participation.log.schema import Turn, write_plan
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.study_report.groups import groups_figure
from cfvqa_core.views.study_report.sections import sections
from cfvqa_core.views.summary import summarise

PLAN = write_plan([Turn("episode", "0" * 12, "CF-AltImg")] * 22)  # as long as a real one


def add_people(study: Study, log: ResponseLog, count: int, rng: random.Random) -> None:
    """Finished people with 20 random guesses each, written in bulk."""
    with log.writing(study, "simulated") as writer:
        stamp = {"study": study.key, "mode": "simulated", "revision": writer.revision}
        times = dict.fromkeys(("joined_at", "seen_at", "finished_at"), time.time())
        people = [
            stamp
            | times
            | {
                "id": rng.randbytes(8).hex(),
                "arm": rng.choice(study.settings.groups),
                "plan": PLAN,
                "turn": 22,
                "code": "",
            }
            for _ in range(count)
        ]
        answers = [
            stamp
            | {
                "participant": person["id"],
                "group": person["arm"],
                "turn": turn,
                "episode": episode.id,
            }
            | {"kind": "episode", "guess": rng.random() < 0.6, "ms": 4000, "answered_at": 0}
            for person in people
            for turn, episode in enumerate(rng.sample(study.episodes.pool, 20), 2)
        ]
        writer.database.execute(schema.participants.insert(), people)
        writer.database.execute(schema.responses.insert(), answers)


def view(live: LiveResults, tab: str = "Differences") -> None:
    rules = study_rules(live)
    live.shared(summarise)
    for figure in (
        live.shared(groups_figure, rules),
        *live.shared(sections(live, organiser=True)[tab], rules),
    ):
        assert not figure.chart or figure.chart.table is not None


def main() -> None:
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(10) as threads:
        log = open_log(workspace := Workspace(Path(folder)))
        live, people = LiveResults(demo_copy(workspace, "big"), log, simulated=True), 0

        def refresh(viewers: int, tab: str = "Differences") -> float:
            add_people(live.study, log, 1, rng)
            time.sleep(FRESH_SECONDS)
            start = time.perf_counter()
            list(threads.map(view, [live] * viewers, [tab] * viewers))
            return time.perf_counter() - start

        for responses in (100_000, 1_000_000):
            while people < responses // 20:
                add_people(live.study, log, 5000, rng)
                people += 5000
            first = refresh(1)
            one, ten = (
                statistics.median(refresh(viewers) for _ in range(3)) for viewers in (1, 10)
            )
            slowest = max((refresh(1, tab), tab) for tab in sections(live, organiser=True))
            print(
                f"{responses:,} responses: first load {first:.2f} s; refresh {one:.2f} s; "
                f"ten viewers / one {ten / one:.2f}; slowest tab {slowest[1]}, {slowest[0]:.2f} s"
            )


if __name__ == "__main__":
    main()
