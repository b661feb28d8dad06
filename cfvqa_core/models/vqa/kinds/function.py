"""The user's own model: `function(image, question)` gives an answer, or one with a confidence."""

import reprlib
import traceback
from pathlib import Path
from typing import Any, TypeGuard

from PIL import Image

from cfvqa_core.models.vqa.answer import whole_reply
from cfvqa_core.models.vqa.contract import Answer, ModelInfo, VQAModel
from cfvqa_core.models.vqa.failures import failure, quote
from cfvqa_core.models.vqa.user_code import import_function


class Model(VQAModel):
    def __init__(self, info: ModelInfo) -> None:
        super().__init__(info)
        self._function = import_function(info.name) if info.function is None else info.function

    def answer(self, image: Image.Image | None, question: str) -> Answer:
        name = self.info.name
        try:
            result = self._function(image and image.convert("RGB"), question)
        except SystemExit as error:
            exited = f"It exited with {quote(repr(error.code))} {_place(error)}. Fix the function."
            raise failure(name, question, exited) from error
        except Exception as error:
            raised = f"It raised {quote(repr(error))} {_place(error)}. Fix the function."
            raise failure(name, question, raised) from error
        said = _as_answer(result)
        if not said:
            raise failure(
                name,
                question,
                f"It returned {quote(reprlib.repr(result))}. "
                "Return the answer as text, or (answer, confidence from 0 to 1).",
            )
        return said


def _as_answer(result: Any) -> Answer | None:
    match result:
        case None | (None, _):
            return whole_reply("")
        case Answer(str(answer), None, cause):
            return whole_reply(answer, None, cause)
        case str(answer) | (str(answer), None):
            return whole_reply(answer)
        case (str(answer), chance) | Answer(str(answer), chance) if _is_probability(chance):
            return whole_reply(answer, float(chance))
    return None


def _is_probability(value: Any) -> TypeGuard[float]:
    """A number, or an array or tensor that holds just one."""
    try:
        return not isinstance(value, str | bytes) and 0 <= float(value) <= 1
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return False


def _place(error: BaseException) -> str:
    """The line of the function itself, since no traceback is shown."""
    _, *inside = traceback.extract_tb(error.__traceback__)
    if not inside:
        return "when called with (image, question)"
    return f"at line {inside[0].lineno} of {Path(inside[0].filename).name}"
