"""A counterfactual, and the one function that makes them."""

from dataclasses import dataclass

from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.datasets.images import decode
from cfvqa_core.datasets.text.answers import normalise
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel


@dataclass(frozen=True)
class Counterfactual:
    """An edited image, how it came about, and what the model says of it."""

    jpeg: bytes
    """The file that people are shown and the model was asked about."""
    region: Region
    edit: str
    chosen_by: str
    """An attention method, "human" for a data set's map, or "hand"."""
    answer: str
    confidence: float | None
    changed: bool
    confidence_in_original: float | None
    """What is left of the confidence in the original's answer, if that was asked and can be told."""

    @property
    def image(self) -> Image.Image:
        return decode(self.jpeg)


def make_counterfactual(
    model: CachedModel,
    inpainter: CachedInpainter,
    image: bytes,
    question: str,
    region: Region,
    chosen_by: str,
    reconsider: bool = False,
) -> Counterfactual:
    """Remove the region and ask again. `reconsider` also asks how likely the first answer still is."""
    before, edited = model.answer(image, question), inpainter.fill(image, region)
    if reconsider:
        after, left = model.reconsider(edited, question, before.answer)
    else:
        after, left = model.answer(edited, question), None
    changed = normalise(after.answer) != normalise(before.answer)
    return Counterfactual(
        edited, region, "remove", chosen_by, after.answer, after.confidence, changed, left
    )
