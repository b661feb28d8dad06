"""The memory that exporting many responses takes: `python benchmarks/export.py`."""

import argparse
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from running import CFVQA, demo_copy

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.participation.log.schema import Turn, write_plan
from cfvqa_core.study.frozen import Study

# A child starts with its parent's peak memory, so the export is started by a small process.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss * 1024 / 1e6, used.ru_utime + used.ru_stime)
"""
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=1_000_000)
    responses, rng = parser.parse_args().responses, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        log = open_log(workspace := Workspace.find(folder))
        study = demo_copy(workspace, "big")
        for _ in range(responses // 20 // 2500):
            add_people(study, log, 2500, rng)
        for ending in ("csv", "parquet", "duckdb"):
            file = Path(folder, f"out.{ending}")
            export = [*CFVQA, "export", "big", str(file), "--simulated", "--workspace", folder]
            measured = subprocess.check_output([CFVQA[0], "-c", MEASURE, *export], text=True)
            megabytes, seconds = map(float, measured.split())
            print(
                f"{responses:,} responses as {ending}: peak {megabytes:.0f} MB, {seconds:.1f} s of CPU, "
                f"a file of {os.path.getsize(file) / 1e6:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
