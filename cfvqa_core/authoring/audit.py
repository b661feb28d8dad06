"""Check a built study for what would make its result hard to trust."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cfvqa_core.authoring.edit_audit import area_scores, example_changes, overlaps, still_detected
from cfvqa_core.authoring.references import reference_warnings
from cfvqa_core.authoring.trivial_rules import trivial_scores
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.study.episodes import BOXES, Episode
from cfvqa_core.study.frozen import Screened, Study

TOO_EASY = 0.65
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
    flags: dict[str, list[str]]
    """By episode id, what to look at in review."""
    warnings: list[str]


def audit(study: Study) -> Audit:
    pool, manifest = study.episodes.pool, study.manifest
    boxes = _count_outcomes(pool, manifest.screened)
    trivial = trivial_scores(pool) | area_scores(pool, study.labels)
    overlapping = [each.id for each in pool if overlaps(each)]
    faults = {
        "two boxes overlap by over a tenth, so one edit hints at another": overlapping,
        "a detector still finds an object that was removed": [
            each.id for each in study.by_id.values() if still_detected(each)
        ],
        "the attention map has no signal, so no region is really the most attended": list(
            manifest.flat_maps
        ),
    }
    flags: dict[str, list[str]] = {}
    warnings = list(_balance_warnings(boxes, len(pool)))
    for fault, ids in faults.items():
        for each in ids:
            flags.setdefault(each, []).append(f"{fault.capitalize()}.")
        if ids:
            warnings.append(
                f"In {len(ids)} of the episodes, {fault}. The review marks them: drop those that mislead."
            )
    if repeats := len(pool) - len({normalise_question(each.test.question) for each in pool}):
        warnings.append(
            f"{repeats} {'episode repeats' if repeats == 1 else 'episodes repeat'} a question, "
            "because too few new ones gave usable tests."
        )
    warnings += [
        f"The rule \u201c{rule}\u201d scores {score:.0%} on this pool, so people may do well "
        "without understanding."
        for rule, score in trivial.items()
        if score >= TOO_EASY
    ]
    if manifest.passed_over:
        warnings.append(
            f"Photos passed over, because their edits would show: {manifest.passed_over}. "
            "The originals are therefore plainer than the data set's photos."
        )
    warnings += reference_warnings(manifest.references, manifest.lesson, pool)
    return Audit(boxes, example_changes(pool), len(overlapping), trivial, flags, warnings)


def _count_outcomes(pool: Sequence[Episode], screened: Mapping[str, Screened]) -> list[BoxAudit]:
    boxes = []
    for box, met in screened.items():
        outcomes = [each.outcome for each in pool if (each.tested_box or "all") == box]
        true, false = outcomes.count(True), outcomes.count(False)
        boxes.append(BoxAudit(box, true, false, met.false + met.true, met.true))
    return boxes


def _balance_warnings(boxes: list[BoxAudit], pool: int) -> Iterator[str]:
    tested = [each for each in boxes if each.box in BOXES]
    if tested and pool < SMALLEST_POOL:
        yield (
            f"{pool} episodes are too few to balance by box: a box needs two changed and two "
            f"unchanged, or its figures describe single pictures. That takes a pool of {SMALLEST_POOL}."
        )
    for each in tested:
        scarcer = min(each.true, each.false)
        if scarcer < max(1, pool // 6) or abs(each.true - each.false) > 1:
            effect = (
                "Its figures will be less sure" if scarcer else "The headline figure leaves it out"
            )
            yield (
                f"There were too few cases to balance the {each.box} box: its answer changed in "
                f"{each.screened_true} of {each.screened} screened, and it has {each.true} changed and "
                f"{each.false} unchanged episodes. {effect}. "
                "More images, or a higher screening setting, would find more."
            )
