"""What the audit measures on edited images."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import median

from cfvqa_core.authoring.trivial_rules import pool_score
from cfvqa_core.study.episodes import Episode, Panel

OVERLAP = 0.1  # of a box

Shares = tuple[float, float, float, float]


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
    edits: dict[str, list[Panel]] = {}
    if pool[0].test.object_edit:
        edits["go by how much of the test was removed"] = [each.test for each in pool]
    else:
        for group, pair in pool[0].examples.items():
            if pair and pair[-1].object_edit:
                rule = f"go by the size of the second edit, with {labels[group].lower()}"
                edits[rule] = [each.examples[group][-1] for each in pool]
    scores = {rule: _area_score(pool, panels) for rule, panels in edits.items()}
    return {rule: score for rule, score in scores.items() if score is not None}


def _area_score(pool: Sequence[Episode], panels: list[Panel]) -> float | None:
    """Split at the median area, whichever way round does better."""
    area = {
        each.id: panel.edit.area if panel.edit else 0
        for each, panel in zip(pool, panels, strict=True)
    }
    middle = median(area.values())
    score = pool_score(pool, lambda each: area[each.id] > middle)
    return None if score is None else max(score, 1 - score)
