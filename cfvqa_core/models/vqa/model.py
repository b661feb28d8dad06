"""A VQA model that is loaded in this process: what every kind offers, and what they share."""

import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.hashes import digest
from cfvqa_core.base.region import Box
from cfvqa_core.datasets.images import decode, size_of
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.kinds import KINDS
from cfvqa_core.models.vqa.meter import Meter
from cfvqa_core.models.vqa.occlusion import GRID, hidden, occlusion_map
from cfvqa_core.models.vqa.spec import ModelSpec

Picture = Image.Image | bytes
"""Pixels, or an encoded file."""


class VQAModel:
    """A kind writes `_reply`. It gets the picture at the stated size, and the question in its prompt."""

    takes_files = False
    """Whether an encoded picture reaches `_reply` as it is."""

    temperature_refused = False

    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.meter = spec, Meter(spec.concurrency)

    @staticmethod
    def check_name(name: str) -> None:
        """Refuse a name that is of this kind, but cannot work."""
        return

    @staticmethod
    def revision_of(name: str) -> str:
        """Where the name shows the revision, as a file's contents do."""
        return ""

    def answer(self, image: Picture | None, question: str) -> Answer:
        """With no image, a chat model or a function gets the text alone, in no prompt."""
        if image is None:
            return self._reply(None, question)
        return self._reply(self._fitted(image), self._worded(question))

    def probability(self, image: Picture, question: str, answer: str) -> float | None:
        """The confidence in a given answer, or None if the model cannot be asked for it."""
        return self._probability(self._fitted(image), self._worded(question), answer)

    def attention(self, image: Picture, question: str, method: str | None = None) -> np.ndarray:
        """A float32 [H, W] heatmap in 0..1. The default method is the first that the model lists."""
        method = method or self.spec.methods[0]
        self.spec.check_method(method)
        pixels = pixels_of(image)

        def without(box: Box, earlier: str) -> tuple[Answer, float | None]:
            rest = hidden(pixels, box)
            return self.answer(rest, question), self.probability(rest, question, earlier)

        if method == "occlusion":
            grid = occlusion_map(pixels.size, self.answer(image, question), without)
        elif method == "random":
            grid = _random_map(pixels, question)
        else:
            grid = self._attention_grid(self._fitted(pixels), self._worded(question), method)
        return as_heatmap(grid, pixels.size)

    def shown_request(self, image: Picture, question: str) -> dict[str, Any]:
        """What `answer` sends, with the picture's size in its place."""
        width, height = pixels_of(self._fitted(image)).size
        picture = {"type": "image", "size": f"{width} x {height}"}
        if not KINDS[self.spec.kind].chats:
            return {"picture": picture["size"], "text": self._worded(question)}
        messages = self._messages(picture, self._worded(question))
        return self.spec.settings.request | {"messages": messages}

    def _reply(self, image: Any, text: str) -> Answer:
        raise NotImplementedError

    def _probability(self, image: Image.Image, text: str, answer: str) -> float | None:
        return None

    def _attention_grid(self, image: Image.Image, text: str, method: str) -> np.ndarray:
        """[rows, columns] over the whole image, for the methods that look inside the model."""
        raise NotImplementedError(method)

    def _worded(self, question: str) -> str:
        return (self.spec.prompt or "{question}").replace("{question}", question)

    def _messages(self, picture: dict[str, Any] | None, text: str) -> list[dict[str, Any]]:
        words = {"type": "text", "text": text}
        asking = {"role": "user", "content": [picture, words] if picture else [words]}
        system = self.spec.settings.system
        return [{"role": "system", "content": system}, asking] if system else [asking]

    def _fitted(self, image: Picture) -> Any:
        width, height = size_of(image) if isinstance(image, bytes) else image.size
        scale = (self.spec.settings.max_pixels / (width * height)) ** 0.5
        if 0 < scale < 1:
            size = max(1, int(width * scale)), max(1, int(height * scale))
            return pixels_of(image).resize(size, Image.Resampling.LANCZOS)
        return image if self.takes_files else pixels_of(image)


def pixels_of(image: Picture) -> Image.Image:
    return decode(image) if isinstance(image, bytes) else image.convert("RGB")


def lossless(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1, icc_profile=None)
    return buffer.getvalue()


def as_heatmap(grid: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    heatmap = cv2.resize(grid.astype(np.float32), size).clip(0)
    return np.asarray(heatmap / max(heatmap.max(), 1e-30), dtype=np.float32)


def _random_map(image: Image.Image, question: str) -> np.ndarray:
    """A spot anywhere on faint noise: the same for the same input, and blind to what it shows."""
    rng = np.random.default_rng(int(digest(image.tobytes(), question), 16))
    noise = cv2.resize(rng.random((6, 6)), (GRID, GRID))
    x, y = rng.uniform(0.18, 0.82, 2)
    rows, columns = (np.mgrid[:GRID, :GRID] + 0.5) / GRID
    spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * rng.uniform(0.14, 0.19) ** 2))
    return np.asarray(np.where(spot > 0.3, spot, 0.25 * noise))
