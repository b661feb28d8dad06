"""The groups of a study. A new group is one row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

TaskName = Literal["correctness", "answer-change"]


@dataclass(frozen=True)
class Group:
    code: str
    label: str
    description: str
    examples: str
    """The source of its examples: a row of SOURCES in authoring/examples.py."""
    attention: str = ""
    """A model's method, "human" for the data set's maps, or "auto" for the study's own choice."""
    control: bool = False
    task: TaskName = "correctness"
    lasting: bool = False
    """What it teaches cannot be unlearnt, so nobody may go on to another group."""
    drilled: bool = False
    """Its lesson is followed by drills, and no reminder stays beside its tests."""
    explain: str = ""
    """For the organiser's own group, the `module:function` that gives its examples."""

    def label_for(self, maps_by: str) -> str:
        """Maps that people did not make are not called human."""
        return self.label.replace("human", maps_by) if self.attention == "human" else self.label


_ROWS = (
    Group("CG-NoExp", "No examples", "Only the original and the test.", "none", control=True),
    Group(
        "CG-RandIQ",
        "Random examples",
        "Two other images with their own questions.",
        "random_images",
        control=True,
    ),
    Group(
        "CF-HAT",
        "Edits by human attention",
        "Removes the box that the data set's maps mark.",
        "boxes",
        "human",
    ),
    Group(
        "CF-AIAtt",
        "Edits by last-layer attention",
        "Removes the box that the model's last layer attends to.",
        "boxes",
        "last-layer",
    ),
    Group(
        "CF-AltImg",
        "Real alternatives",
        "Two real images whose true answer is another.",
        "alternatives",
    ),
    Group(
        "CF-Grad",
        "Edits by gradient attention",
        "Removes the box that sways the answer.",
        "boxes",
        "gradient",
    ),
    Group(
        "CF-Occl",
        "Edits by occlusion",
        "Finds the box that matters by hiding parts. Slow to build.",
        "boxes",
        "occlusion",
    ),
    Group(
        "CG-RandBox",
        "Random edits",
        "Removes random boxes: a placebo.",
        "boxes",
        "random",
        control=True,
    ),
    Group(
        "CF-Object",
        "Objects removed",
        "Without a little attended object, then the likeliest to change the answer.",
        "objects",
        "auto",
    ),
    Group(
        "CF-Colour",
        "Objects recoloured",
        "Recolours objects for colour questions, and removes them for others.",
        "colours",
        "auto",
    ),
    Group(
        "CG-RandObject",
        "Random objects removed",
        "Removes random objects: a placebo.",
        "random_objects",
        control=True,
    ),
    Group("EX-Heatmap", "A heatmap", "The original under the model's heatmap.", "heatmap", "auto"),
    Group(
        "EX-Lesson",
        "A short lesson",
        "Cards on where the model fails and succeeds; then no examples.",
        "lesson",
        lasting=True,
    ),
    Group(
        "EX-Training",
        "Training",
        "The lesson's cards, then drills with feedback; then no help.",
        "lesson",
        lasting=True,
        drilled=True,
    ),
    Group(
        "Baseline",
        "No examples",
        "Only the original and the test.",
        "none",
        control=True,
        task="answer-change",
    ),
    Group(
        "Counterfactual",
        "Two other edits",
        "The original with each of two other parts removed.",
        "other_edits",
        task="answer-change",
    ),
)
DEFAULT_GROUPS: dict[str, list[str]] = {
    "correctness": ["CG-NoExp", "CG-RandIQ", "CF-AltImg", "CF-Grad"],
    "answer-change": ["Baseline", "Counterfactual"],
}
PAPERS_GROUPS = ["CG-NoExp", "CG-RandIQ", "CF-HAT", "CF-AIAtt", "CF-AltImg"]
GROUPS = {group.code: group for group in _ROWS}
ATTENTION_SOURCES = tuple(
    dict.fromkeys(["auto", *(row.attention for row in _ROWS if row.attention)])
)


def group_label(code: str) -> str:
    """Plain words for a code."""
    return GROUPS[code].label if code in GROUPS else code


def in_sentence(code: str, labels: Mapping[str, str]) -> str:
    """Our labels are plain words. An organiser's may start with a name, and stays as it was written."""
    return labels[code].lower() if code in GROUPS else labels[code]


def most_telling(groups: Iterable[Group]) -> Group:
    """The one to look at first: no control, and with pictures in its episodes, if there is such."""
    return min(groups, key=lambda group: (group.examples in ("none", "lesson"), group.control))


def controls(codes: list[str]) -> list[str]:
    """What the other groups are compared with, the fairest comparison first."""
    known = [code for code in codes if code in GROUPS and GROUPS[code].control]
    order = {"random_images": 0, "none": 1}
    return sorted(known, key=lambda code: order.get(GROUPS[code].examples, 2)) or codes[:1]


def default_contrast(codes: list[str]) -> tuple[str, str] | None:
    """The first counterfactual group against random examples, else against no examples."""
    if len(codes) < 2:
        return None
    compared = controls(codes)
    tested = [code for code in codes if code not in compared]
    return (tested[0], compared[0]) if tested else (compared[0], compared[1])
