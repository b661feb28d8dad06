"""Name, recognise and import the code of a model that is a Python callable."""

import hashlib
import importlib
import importlib.util
import inspect
import os
import secrets
import sys
from collections.abc import Callable, Collection
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import cloudpickle

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.models.vqa.failures import quote

MOST_STATE_BYTES = 200_000_000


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


def code_digest(function: Any) -> str:
    """The same for the same code, in any process, whatever values the code works with."""
    if isinstance(function, partial):
        return code_digest(function.func)
    routine = function if inspect.isroutine(function) else type(function).__call__
    try:
        return digest(inspect.getsource(routine), length=16)
    except (OSError, TypeError):  # typed at a prompt, or written in C
        code = getattr(routine, "__code__", None)
        return digest(code.co_code, code.co_names, length=16) if code else "unversioned"


def state_digest(function: Callable[..., object]) -> str:
    """Of the values that a callable holds. If they cannot be read, it equals no other digest."""
    hashed = _LimitedHash()
    try:
        cloudpickle.dump(function, hashed)
    except Exception:  # pickling runs the object's own code
        if hashed.size <= MOST_STATE_BYTES:
            return secrets.token_hex(16)
    return hashed.sha256.hexdigest()


class _LimitedHash:
    """A file to pickle into. It stops early, since pickling a large network copies its weights."""

    def __init__(self) -> None:
        self.sha256, self.size = hashlib.sha256(), 0

    def write(self, data: bytes) -> None:
        self.sha256.update(data)
        self.size += memoryview(data).nbytes
        if self.size > MOST_STATE_BYTES:
            raise OverflowError


def module_digest(name: str) -> str:
    """Of the source file behind `module:function`."""
    return digest(_source_file(name).read_bytes(), length=16)


def _source_file(name: str) -> Path:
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
    return Path(str(spec.origin))


def import_function(name: str) -> Callable[..., object]:
    _source_file(name)
    module, attribute = name.split(":")
    try:
        function = attrgetter(attribute)(importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise _not_importable(name, error) from error
    if not callable(function):
        raise UserError(f"{name} is not a function. Name one that takes (image, question).")
    return function


def forget_modules(name: str, files: Collection[str]) -> None:
    """Make the next import run `module:function`'s module, and those in `files`, again."""
    sys.modules.pop(name.split(":")[0], None)
    for key, module in list(sys.modules.items()):
        # Asking some lazy modules for an attribute would import them.
        file = inspect.getattr_static(module, "__file__", None)
        if isinstance(file, str) and file in files:
            del sys.modules[key]


def _not_importable(name: str, error: BaseException) -> UserError:
    return UserError(f"{name} could not be imported: {quote(repr(error))}. Fix the module.")
