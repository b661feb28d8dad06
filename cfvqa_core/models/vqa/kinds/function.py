"""The user's own model: `function(image, question)` gives an answer, or one with a confidence."""

import importlib
import importlib.util
import inspect
import os
import reprlib
import sys
import traceback
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeGuard

from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.vqa.answer import Answer, model_error, quote, whole_reply
from cfvqa_core.models.vqa.model import VQAModel
from cfvqa_core.models.vqa.spec import ModelSpec


class Model(VQAModel):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._function = import_function(spec.name) if spec.function is None else spec.function

    @staticmethod
    def check_name(name: str) -> None:
        _find_module(name)

    def _reply(self, image: Image.Image | None, question: str) -> Answer:
        name = self.spec.name
        try:
            result = self._function(image, question)
        except SystemExit as error:
            exited = f"It exited with {quote(repr(error.code))} {_place(error)}. Fix the function."
            raise model_error(name, question, exited) from error
        except Exception as error:
            raised = f"It raised {quote(repr(error))} {_place(error)}. Fix the function."
            raise model_error(name, question, raised) from error
        said = _as_answer(result)
        if not said:
            raise model_error(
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


def name_of(function: Callable[..., object]) -> str:
    """Such as `models:answer`. A part in angle brackets marks what cannot be imported."""
    if isinstance(function, partial):
        return f"{name_of(function.func)}.<partial>"
    if inspect.ismethod(function):
        owner = function.__self__
        return f"{type(owner).__module__}:<{type(owner).__name__}>.{function.__name__}"
    if inspect.isroutine(function):
        return f"{function.__module__ or '__main__'}:{function.__qualname__}"
    return f"{type(function).__module__}:<{type(function).__name__}>"


def _find_module(name: str) -> None:
    """It may be in the current folder, which this puts on the import path."""
    module = name.split(":")[0]
    if module == "__main__" or "<" in name:
        raise UserError(
            f"{name} was given as a Python object, and cannot be found by its name. "
            "Pass the object again from Python, or put a function in a module and name that."
        )
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    try:
        spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        spec = None
    except (Exception, SystemExit) as error:  # finding a module runs its package
        raise _not_importable(name, error) from error
    if not spec or not spec.has_location or not Path(str(spec.origin)).is_file():
        raise UserError(
            f"There is no Python module {module!r}. Run cfvqa in the folder that holds it."
        )


def import_function(name: str) -> Callable[..., object]:
    _find_module(name)
    module, attribute = name.split(":")
    try:
        function = attrgetter(attribute)(importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise _not_importable(name, error) from error
    if not callable(function):
        raise UserError(f"{name} is not a function. Name one that takes (image, question).")
    return function


def forget_module(name: str) -> None:
    """Make the next import run `module:function`'s module again."""
    sys.modules.pop(name.split(":")[0], None)


def _not_importable(name: str, error: BaseException) -> UserError:
    return UserError(f"{name} could not be imported: {quote(repr(error))}. Fix the module.")
