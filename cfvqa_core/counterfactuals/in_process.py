"""`make_edits`: counterfactuals from models that are loaded here, with no workers and no workspace."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.attention.signal import has_signal
from cfvqa_core.counterfactuals.editor import Editor, check_choices
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.datasets.images import decode
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.judging.entailment import loaded_judge
from cfvqa_core.models.cache import MemoryCache
from cfvqa_core.models.inpainting.catalogue import load_inpainter
from cfvqa_core.models.inpainting.contract import Inpainter
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.model import VQAModel, lossless
from cfvqa_core.models.workers import IN_THIS_PROCESS


@dataclass(frozen=True)
class Edits:
    max: Counterfactual | None
    mid: Counterfactual | None
    min: Counterfactual | None


@dataclass
class LoadedInpainter:
    """Loads the default only when it is needed, as recolouring does not."""

    inpainter: Inpainter | None

    def fill(self, image: bytes, region: Region) -> bytes:
        self.inpainter = self.inpainter or load_inpainter()
        return lossless(self.inpainter.inpaint(decode(image), region))


def make_edits(
    model: VQAModel,
    image: Image.Image,
    question: str,
    regions: str = "objects",
    edit: str = "remove",
    inpainter: Inpainter | None = None,
    attention: str | np.ndarray | None = None,
) -> Edits:
    """Edit what matters most, and the two least attended regions, and ask the model about each.

    `attention` is one of the model's methods, by default its best, or an [H, W] heatmap of any size.
    Boxes are None if the heatmap has no signal. The inpainter is by default the best available.
    """
    check_choices(regions, edit)
    if not isinstance(model, VQAModel) or not isinstance(image, Image.Image):
        raise UserError("make_edits takes a model from load_vqa(), and then a PIL image.")
    question, image = check_question(question), image.convert("RGB")
    if attention is None or isinstance(attention, str):
        source = attention or model.spec.methods[0]
        heatmap = model.attention(image, question, source)
    else:
        source, heatmap = "human", _fitted(attention, image.size)
    if regions == "boxes" and not has_signal(heatmap):
        return Edits(None, None, None)
    segmenter = CachedSegmenter(MemoryCache(), IN_THIS_PROCESS.run)
    editor = Editor(
        CachedModel.of_loaded(model),
        LoadedInpainter(inpainter),
        segmenter,
        loaded_judge(),
        lossless,
    )
    made = editor.ranked(lossless(image), question, source, heatmap, regions=regions, edit=edit)
    return Edits(**dict(made))


def _fitted(heatmap: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    values = np.asarray(heatmap, np.float32)
    if values.ndim != 2 or not values.size:
        raise UserError(f"A heatmap is a 2-D array; this one is {values.shape}.")
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))
