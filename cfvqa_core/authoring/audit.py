"""Check a built study for what would make its result hard to trust."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from cfvqa_core.authoring.references import pool_score, reference_warnings, trivial_scores
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.study.episodes import BOXES, Episode, Panel
from cfvqa_core.study.frozen import Screened, Study
from cfvqa_core.study.lesson import Lesson

TOO_EASY = 0.65
SMALLEST_POOL = 4 * len(BOXES)  # two episodes of each outcome in each box
OVERLAP = 0.1  # of a box

Shares = tuple[float, float, float, float]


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
        "a picture is shown with no reply from the model": [
            each.id
            for each in study.by_id.values()
            if not all(panel.answer for panel in each.panels)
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
    if detected := sum(each.detected_truth for each in pool):
        warnings.append(
            f"A detector wrote the true answer in {detected} of the episodes. "
            "Look at their tests, and drop any where it is not plain to see."
        )
    if manifest.passed_over:
        warnings.append(
            f"Photos passed over, because their edits would show: {manifest.passed_over}. "
            "The originals are therefore plainer than the data set's photos."
        )
    if uneditable := manifest.skipped.get("uneditable"):
        warnings.append(
            f"Tests passed over, because edits would show on every photo with their question: {uneditable}. "
            "Each gave way to one with the same outcome. All others are those of a study without objects."
        )
    if manifest.lesson:
        warnings += _lesson_warnings(manifest.lesson, study.settings.drills)
    warnings += reference_warnings(manifest.references, manifest.lesson, pool)
    return Audit(boxes, example_changes(pool), len(overlapping), trivial, flags, warnings)


def _lesson_warnings(lesson: Lesson, drills: int) -> Iterator[str]:
    if lesson.scenes_error:
        yield f"No card could be about a scene. {lesson.scenes_error}"
    if 0 < len(lesson.drills) < drills:
        yield (
            f"There are {len(lesson.drills)} drills in place of {drills}, because too few fitting "
            "questions were left. Add photos, or lower pool."
        )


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


def example_changes(pool: Sequence[Episode]) -> dict[str, tuple[int, int]]:
    """By group, how many first and second examples change the answer, where their order is fixed."""
    if pool[0].tested_box:
        return {}

    def changes(group: str, place: int) -> int:
        return sum(each.changes(each.examples[group][place]) for each in pool)

    edited = [group for group, pair in pool[0].examples.items() if pair and pair[0].box]
    return {group: (changes(group, 0), changes(group, 1)) for group in edited}


def overlaps(episode: Episode) -> bool:
    """Whether any group sees two boxes that overlap. Objects' bounds may, where the objects do not."""
    for examples in episode.examples.values():
        boxes = [
            panel.box for panel in (*examples, episode.test) if panel.box and not panel.object_edit
        ]
        if any(_shared(a, b) > OVERLAP * _shared(a, a) for a, b in combinations(boxes, 2)):
            return True
    return False


def _shared(a: Shares, b: Shares) -> float:
    across = min(a[2], b[2]) - max(a[0], b[0])
    down = min(a[3], b[3]) - max(a[1], b[1])
    return max(0, across) * max(0, down)


def still_detected(episode: Episode) -> bool:
    return any(panel.edit and "detected" in panel.edit.doubts for panel in episode.panels)


def area_scores(pool: Sequence[Episode], labels: Mapping[str, str]) -> dict[str, float]:
    """What going by an edit's size alone scores: the test's, or else each group's last example's."""
    areas = {"go by how much of the test was removed": [_area([each.test]) for each in pool]}
    for group in pool[0].examples if not pool[0].tested_box else ():
        rule = f"go by the size of the second edit, with {labels[group].lower()}"
        areas[rule] = [_area(each.examples[group]) for each in pool]
    scores = {rule: _area_score(pool, each) for rule, each in areas.items() if any(each)}
    return {rule: score for rule, score in scores.items() if score is not None}


def _area(panels: Sequence[Panel]) -> float:
    """Of the last one's edit, if that is of an object."""
    return edit.area if panels and (edit := panels[-1].object_edit) else 0


def _area_score(pool: Sequence[Episode], areas: list[float]) -> float | None:
    """Split at the median area, whichever way round does better."""
    middle = median(areas)
    larger = {each.id for each, area in zip(pool, areas, strict=True) if area > middle}
    score = pool_score(pool, lambda each: each.id in larger)
    return None if score is None else max(score, 1 - score)
