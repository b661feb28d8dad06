"""Check a built study for what would make its result hard to trust."""

from dataclasses import dataclass
from itertools import combinations

from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.authoring.trivial_rules import trivial_scores
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.study.episodes import BOXES, Episode
from cfvqa_core.study.frozen import Study

TOO_EASY = 0.65
OVERLAP = 0.1  # of a box
SMALLEST_POOL = 4 * len(BOXES)  # two episodes of each outcome in each box


@dataclass(frozen=True)
class BoxAudit:
    """One tested box, or "all" in the correctness task."""

    box: str
    true: int
    false: int
    screened: int
    screened_true: int


@dataclass(frozen=True)
class Audit:
    boxes: list[BoxAudit]
    example_changes: dict[str, tuple[int, int]]
    """For each group with edits: how many first (min) and second (max) examples change the answer."""
    overlapping: int
    trivial: dict[str, float]
    warnings: list[str]


def audit(study: Study) -> Audit:
    pool, boxes, warnings = study.episodes.pool, [], []
    for box, met in study.manifest.screened.items():
        outcomes = [each.outcome for each in pool if (each.tested_box or "all") == box]
        boxes.append(
            BoxAudit(
                box, sum(outcomes), len(outcomes) - sum(outcomes), met.false + met.true, met.true
            )
        )
    if task_named(study.settings.task).tests_an_edit and len(pool) < SMALLEST_POOL:
        warnings.append(
            f"{len(pool)} episodes are too few to balance by box: a box needs two changed and two "
            f"unchanged, or its figures describe single pictures. That takes a pool of {SMALLEST_POOL}."
        )
    for each in boxes:
        short = min(each.true, each.false) < max(1, len(pool) // 6)
        if each.box in BOXES and (short or abs(each.true - each.false) > 1):
            warnings.append(
                f"There were too few cases to balance the {each.box} box: its answer changed in "
                f"{each.screened_true} of {each.screened} screened, and it has {each.true} changed and "
                f"{each.false} unchanged episodes. "
                + (
                    "Its figures will be less sure. "
                    if each.true and each.false
                    else "The headline figure leaves it out. "
                )
                + "More images, or a higher screening setting, would find more."
            )
    if overlapping := sum(map(_overlaps, pool)):
        warnings.append(
            f"In {overlapping} of {len(pool)} episodes, two boxes overlap by over a tenth, "
            "so one edit hints at another. Drop those that give the test away."
        )
    if repeats := len(pool) - len({normalise_question(each.test.question) for each in pool}):
        warnings.append(
            f"{repeats} episodes repeat a question, because too few new ones gave usable tests."
        )
    trivial = trivial_scores(pool)
    warnings += [
        f"The rule \u201c{rule}\u201d scores {score:.0%} on this pool, so people may do well "
        "without understanding."
        for rule, score in trivial.items()
        if score >= TOO_EASY
    ]
    return Audit(boxes, _example_changes(study), overlapping, trivial, warnings)


def _example_changes(study: Study) -> dict[str, tuple[int, int]]:
    changes = {}
    for group, examples in study.episodes.pool[0].examples.items():
        if not task_named(study.settings.task).tests_an_edit and examples and examples[0].box:
            least, most = (
                sum(each.changes(each.examples[group][n]) for each in study.episodes.pool)
                for n in (0, 1)
            )
            changes[group] = least, most
    return changes


def _overlaps(episode: Episode) -> bool:
    for examples in episode.examples.values():
        for a, b in combinations(
            [panel.box for panel in (*examples, episode.test) if panel.box], 2
        ):
            across, down = (max(0, min(a[n + 2], b[n + 2]) - max(a[n], b[n])) for n in (0, 1))
            if across * down > OVERLAP * (a[2] - a[0]) * (a[3] - a[1]):
                return True
    return False
