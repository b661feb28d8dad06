"""The user's own model: `function(image, question)` gives an answer, or one with a confidence."""

import importlib
from typing import SupportsFloat

from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.vqa.contract import Answer, ModelInfo, VQAModel


class Model(VQAModel):
    def __init__(self, info: ModelInfo) -> None:
        super().__init__(info)
        module, name = info.name.split(":")
        try:
            self._function = getattr(importlib.import_module(module), name)
        except Exception as error:
            raise UserError(
                f"{info.name} could not be imported: {error!r}. Fix the module."
            ) from error

    def answer(self, image: Image.Image, question: str) -> Answer:
        try:
            result = self._function(image.convert("RGB"), question)
        except Exception as error:
            raise UserError(f"{self.info.name} failed on {question!r}: {error!r}.") from error
        match result:
            case str(answer) | (str(answer), None) | Answer(str(answer), None):
                return Answer(answer.strip())
            case (str(answer), chance) | Answer(str(answer), chance) if (
                isinstance(chance, SupportsFloat) and 0 <= float(chance) <= 1
            ):
                return Answer(answer.strip(), float(chance))
        raise UserError(
            f"{self.info.name} returned {result!r:.80}. "
            "Return the answer as text, or (answer, confidence from 0 to 1)."
        )
