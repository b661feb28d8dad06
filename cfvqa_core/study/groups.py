"""The groups of a study. A new group is one row."""

from dataclasses import dataclass
from typing import Literal

TaskName = Literal["correctness", "answer-change"]


@dataclass(frozen=True)
class Group:
    code: str
    label: str
    examples: str
    """The source of its examples: a file in authoring/examples/."""
    description: str
    attention: str = ""
    """For edits: a model's attention method, or "human" for the data set's maps."""
    control: bool = False
    task: TaskName = "correctness"

    def label_for(self, maps_by: str) -> str:
        """Maps that people did not make are not called human."""
        return self.label.replace("human", maps_by) if self.attention == "human" else self.label


_ROWS = (
    Group("CG-NoExp", "No examples", "none", "Only the original and the test.", control=True),
    Group(
        "CG-RandIQ",
        "Random examples",
        "random_images",
        "Two other images with their own questions.",
        control=True,
    ),
    Group(
        "CF-HAT",
        "Edits by human attention",
        "boxes",
        "Removes what the data set's maps mark.",
        "human",
    ),
    Group(
        "CF-AIAtt",
        "Edits by last-layer attention",
        "boxes",
        "Removes what the model's last layer attends to.",
        "last-layer",
    ),
    Group(
        "CF-AltImg",
        "Real alternatives",
        "alternatives",
        "Two real images whose true answer is another.",
    ),
    Group(
        "CF-Grad",
        "Edits by gradient attention",
        "boxes",
        "Removes what sways the answer.",
        "gradient",
    ),
    Group(
        "CF-Occl",
        "Edits by occlusion",
        "boxes",
        "Finds what matters by hiding parts. Slow to build.",
        "occlusion",
    ),
    Group(
        "CG-RandBox",
        "Random edits",
        "boxes",
        "Removes random parts: a placebo.",
        "random",
        control=True,
    ),
    Group(
        "Baseline",
        "No examples",
        "none",
        "Only the original and the test.",
        control=True,
        task="answer-change",
    ),
    Group(
        "Counterfactual",
        "Two other edits",
        "other_edits",
        "The original with each of two other parts removed.",
        task="answer-change",
    ),
)
DEFAULT_GROUPS: dict[str, list[str]] = {
    "correctness": ["CG-NoExp", "CG-RandIQ", "CF-AltImg", "CF-Grad"],
    "answer-change": ["Baseline", "Counterfactual"],
}
GROUPS = {group.code: group for group in _ROWS}
ATTENTION_SOURCES = ("auto", *dict.fromkeys(group.attention for group in _ROWS if group.attention))


def group_label(code: str, maps_by: str = "human") -> str:
    """Plain words for a code."""
    if code not in GROUPS:
        return code
    return GROUPS[code].label_for(maps_by)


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
