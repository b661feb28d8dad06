"""The organiser's own explanation: a function that gives pictures or text, run in a worker."""

import io
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from PIL import Image

from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.images import as_shown, decode
from cfvqa_core.models.vqa.answer import HOW_TO_RAISE, LOADING_FACTOR, seconds_an_answer
from cfvqa_core.models.vqa.kinds.function import import_function
from cfvqa_core.models.workers import ONE_AT_A_TIME, TimeLimitPassed
from cfvqa_core.study.episodes import Note, Panel
from cfvqa_core.study.groups import Group

MAX_EXAMPLES = 2
MAX_TEXT = 1_000

Result = TypeVar("Result")
Example = tuple[bytes | None, str]
"""An encoded picture, and a text."""


def check_function(panels: PanelMaker, group: Group) -> None:
    _run(panels, _check, group.explain)


def own_notes(panels: PanelMaker, shown: Panel, group: Group) -> tuple[Note, ...]:
    given = panels.images[shown.image], shown.question, shown.answer
    try:
        examples = _run(panels, _explain, group.explain, *given)
    except UserError as error:
        raise UserError(
            f"{group.code}, on {shown.source} and {shown.question!r}: {error}"
        ) from error
    return tuple(Note(panels.keep(image) if image else None, text) for image, text in examples)


def _run(panels: PanelMaker, call: Callable[..., Result], name: str, *given: object) -> Result:
    """With the time that a model has to load, since a worker's first call imports the function."""
    seconds = LOADING_FACTOR * seconds_an_answer()
    try:
        return panels.model.workers.run(call, name, *given, seconds=seconds)
    except TimeLimitPassed:
        raise UserError(f"{name} took over {seconds:g} seconds. {HOW_TO_RAISE}") from None


def _check(name: str) -> None:
    import_function(name)  # the function itself may not survive the way back from the worker


def _explain(name: str, image: bytes, question: str, answer: str) -> list[Example]:
    function = import_function(name)
    try:
        with ONE_AT_A_TIME:
            result = function(decode(image), question, answer)
    except (Exception, SystemExit) as error:
        raise UserError(f"{name} failed: {error!r:.200}. Fix it, and build again.") from None
    examples = result if isinstance(result, list | tuple) and not _is_pair(result) else [result]
    if len(examples) > MAX_EXAMPLES:
        raise UserError(f"{name} gave {len(examples)} examples. Return {MAX_EXAMPLES} at most.")
    return [_example(name, each) for each in examples if each is not None]


def _is_picture(value: object) -> bool:
    return isinstance(value, Image.Image | np.ndarray)


def _is_pair(value: object) -> bool:
    """A tuple of a picture and its text, in either order."""
    if not isinstance(value, tuple) or len(value) != 2:
        return False
    return any(map(_is_picture, value)) and any(isinstance(part, str) for part in value)


def _example(name: str, value: object) -> Example:
    picture, text = None, ""
    for part in value if isinstance(value, tuple) and _is_pair(value) else [value]:
        if isinstance(part, str):
            text = part.strip()
        elif isinstance(part, Image.Image | np.ndarray):
            picture = _encoded(name, part)
        else:
            raise UserError(
                f"{name} gave {part!r:.80}. An example is a PIL image, a text, or (image, text)."
            )
    if len(text) > MAX_TEXT or not (picture or text):
        raise UserError(f"{name} gave a text of {len(text):,} characters. Use 1 to {MAX_TEXT:,}.")
    return picture, text


def _encoded(name: str, picture: Image.Image | np.ndarray) -> bytes:
    """As participants get every picture: scaled down, as a JPEG without metadata."""
    file = io.BytesIO()
    try:
        (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(
            file, "TIFF"
        )
    except (TypeError, ValueError, OSError, IndexError):
        raise UserError(
            f"{name} gave an array that is no picture. Use uint8 of shape [height, width, 3]."
        ) from None
    return as_shown(file.getvalue())
