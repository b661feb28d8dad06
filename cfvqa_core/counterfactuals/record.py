"""The one record of an edited picture, which studies, reports and result.json store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from cfvqa_core.base.region import Polygon
from cfvqa_core.counterfactuals.classes import labels_in, name_of

RANKS = ("max", "mid", "min")
REGIONS = {"objects": "Objects", "boxes": "Boxes (the paper's method)"}

Doubt = Literal["fill", "attached", "detected", "patchy", "skin"]
"""Why an edit may not pass for a photograph."""
Cause = Literal["object", "damage", "unclear", "random", "no-reply"]
"""What the controls say of another answer."""

_DONE = {"remove": "Removed", "recolour": "Recoloured"}
_DOUBTS: dict[Doubt, str] = {
    "fill": "This edit may show: the hole is hard to fill.",
    "attached": "This edit may show: something is left hanging.",
    "detected": "This edit may show: a detector still finds something there.",
    "patchy": "This edit may show: only a part took the colour.",
    "skin": "Nothing was recoloured: this looks like skin, which is never tinted.",
}
_CAUSES: dict[Cause, str] = {
    "no-reply": "The model gave no answer before or after the edit, so nothing can be said of a change.",
    "object": "What was edited mattered: the answer also changes when it is edited in a second way, "
    "and holds when the same shape is edited elsewhere.",
    "damage": "Any damage upsets this model: the answer also changes when the same shape is edited "
    "elsewhere.",
    "unclear": "The cause is unclear: the answer holds when this is edited in a second way, or "
    "there was no room to edit the same shape elsewhere.",
    "random": "This does not count as a change: asked again about the same picture, the model gave "
    "another answer.",
}


@dataclass(frozen=True)
class Truth:
    """What an edit makes true of a class of object: its "count", or its "colour"."""

    label: str
    attribute: str
    value: str


@dataclass(frozen=True)
class EditRecord:
    """Facts, which are worded when they are shown."""

    kind: str
    """The edit's name, or "several"."""
    labels: tuple[str, ...]
    """Each object's class, or none at all if one of them is not known."""
    area: float
    """As a share of the image. 0 in reports of format 1."""
    outline: tuple[Polygon, ...]
    box: tuple[float, float, float, float] | None = None
    """Its bounds: left, top, right and bottom as shares of the image."""
    is_box: bool = False
    """It is one of the paper's boxes, which need not pass for a photograph."""
    doubts: tuple[Doubt, ...] = ()
    truth: Truth | None = field(default=None, compare=False)
    changed: bool | None = field(default=None, compare=False)
    """Whether the edit changed the answer. None if the model was not asked, or that was not stored."""
    cause: Cause | None = field(default=None, compare=False)

    @property
    def subject(self) -> str:
        return name_of(self.labels)

    @property
    def caption(self) -> str:
        """Such as "Removed: dog, 12% of the image"."""
        share = f"{self.area:.0%}" if self.area >= 0.01 else "under 1%"
        what = [self.subject, f"{share} of the image" if self.area else ""]
        return (
            f"{_DONE.get(self.kind, 'Edited')}: {', '.join(filter(None, what)) or 'nothing named'}"
        )

    @property
    def warning(self) -> str:
        return _DOUBTS[self.doubts[0]] if self.doubts else ""

    @property
    def explanation(self) -> str:
        return _CAUSES[self.cause] if self.cause else ""

    @property
    def notes(self) -> list[str]:
        """All that there is to say under the picture."""
        caption = "" if "skin" in self.doubts else self.caption
        return [note for note in (caption, self.warning, self.explanation) if note]


def earlier_record(
    told: Mapping[str, Any] | None, box: list[float] | None, changed: bool | None
) -> dict[str, Any]:
    """A record's fields, from a study of format 1 or 2 or a report of format 1.

    They `told` of objects in words, and of a box by its corners alone.
    """
    if told is None and box:
        left, top, right, bottom = box
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        told = {"area": round((right - left) * (bottom - top), 4), "outline": [corners]}
    told = told or {}
    return {
        "kind": told.get("kind", "remove"),
        "labels": labels_in(told.get("subject", "")),
        "area": told.get("area", 0),
        "outline": told["outline"],
        "box": box,
        "is_box": "subject" not in told,
        "doubts": ["detected"] if told.get("still_detected") else [],
        "changed": changed,
    }
