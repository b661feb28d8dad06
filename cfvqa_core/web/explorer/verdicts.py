"""The large picture after an edit, and what the model says before and after it."""

from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup

from cfvqa_core.base.markup import data_url, render
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.views.cards import Said, edit_caption


@dataclass(frozen=True)
class Moved:
    """The confidence in the original's answer, before and after an edit, as percentages."""

    answer: str
    was: str
    left: str

    @classmethod
    def of(cls, before: Answer, made: Counterfactual) -> "Moved | None":
        was, left = before.confidence, made.confidence_in_original
        if was is None or left is None:
            return None
        return cls(before.answer, f"{was:.0%}", f"{left:.0%}")

    def __str__(self) -> str:
        return f"Confidence in \u201c{self.answer}\u201d: {self.was} \u2192 {self.left}"


def what_was_done(made: Counterfactual) -> str:
    if not made.region.area:
        return "Nothing was recoloured: this looks like skin, which is never tinted."
    return edit_caption(made.edit, made.subject.name, made.region.share)


def stage(size: tuple[int, int], heading: str, hint: str = "", image: bytes = b"") -> Markup:
    """The image, or words in its place. The heading also describes the image."""
    return render(
        "web/explorer/templates/stage.html",
        ratio=round(size[0] / size[1], 5),
        image=image and data_url(image),
        heading=heading,
        hint=hint,
    )


def verdict(
    title: str,
    said: Answer | Counterfactual | None = None,
    *,
    pending: str = "",
    flag: str = "",
    moved: Moved | None = None,
    notes: Iterable[str] = (),
) -> Markup:
    """An answer in large type, or `pending` while there is none."""
    return render(
        "web/explorer/templates/verdict.html",
        title=title,
        said=Said(said.answer, said.confidence, flag, title) if said else None,
        pending=pending,
        moved=moved,
        notes=notes,
    )
