"""`make_edits`: counterfactuals from models that are loaded here, with no workers and no workspace."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.attention.signal import has_signal
from cfvqa_core.counterfactuals.editor import Editor, check_choices
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.datasets.images import decode
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.models.cache import Key
from cfvqa_core.models.inpainting.catalogue import load_inpainter
from cfvqa_core.models.inpainting.contract import Inpainter
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.vqa.contract import Answer, ModelInfo, VQAModel


@dataclass(frozen=True)
class Edits:
    max: Counterfactual | None
    mid: Counterfactual | None
    min: Counterfactual | None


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
        source = attention or model.info.methods[0]
        heatmap = model.attention(image, question, source)
    else:
        source, heatmap = "human", _fitted(attention, image.size)
    if regions == "boxes" and not has_signal(heatmap):
        return Edits(None, None, None)
    segmenter = CachedSegmenter(_Memory(), _call)
    editor = Editor(_LoadedModel(model), _LoadedInpainter(inpainter), segmenter, _lossless)
    made = editor.ranked(_lossless(image), question, source, heatmap, regions=regions, edit=edit)
    return Edits(**dict(made))


def _fitted(heatmap: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    values = np.asarray(heatmap, np.float32)
    if values.ndim != 2 or not values.size:
        raise UserError(f"A heatmap is a 2-D array; this one is {values.shape}.")
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))


def _lossless(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1, icc_profile=None)
    return buffer.getvalue()


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    return function(*arguments)


class _Memory(dict[Key, bytes]):
    def put(self, key: Key, data: bytes) -> bytes:
        self[key] = data
        return data


@dataclass
class _LoadedModel:
    model: VQAModel
    answers: dict[tuple[bytes, str], Answer] = field(default_factory=dict)

    @property
    def info(self) -> ModelInfo:
        return self.model.info

    def answer(self, image: bytes, question: str) -> Answer:
        if (image, question) not in self.answers:
            self.answers[image, question] = self.model.answer(decode(image), question)
        return self.answers[image, question]

    def look(
        self, image: bytes, question: str, methods: Sequence[str]
    ) -> tuple[Answer, list[np.ndarray]]:
        maps = [self.model.attention(decode(image), question, method) for method in methods]
        return self.answer(image, question), maps

    def reconsider(self, image: bytes, question: str, earlier: str) -> tuple[Answer, float | None]:
        left = self.model.probability(decode(image), question, earlier)
        return self.answer(image, question), left


@dataclass
class _LoadedInpainter:
    """Loads the default only when it is needed, as recolouring does not."""

    inpainter: Inpainter | None

    def fill(self, image: bytes, region: Region) -> bytes:
        self.inpainter = self.inpainter or load_inpainter()
        return _lossless(self.inpainter.inpaint(decode(image), region))
