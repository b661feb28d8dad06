"""Say what went wrong when a model fails on one image and question."""

from collections.abc import Iterator
from contextlib import contextmanager

from cfvqa_core.base.errors import UserError

LONGEST_QUOTE = 300


class ModelError(UserError):
    """The model could be loaded, but gave no usable answer to one question about one image."""


@contextmanager
def about_image(name: str) -> Iterator[None]:
    """Name the image in a ModelError from this block: a model is given only its pixels."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"On the image {name}, {error}") from error


def failure(model: str, question: str, what: str) -> ModelError:
    """`what` is one or more whole sentences."""
    return ModelError(f"{model} failed on {question!r}. {what}")


def quote(text: str) -> str:
    """Another program's words, on one line and cut to fit in a message."""
    line = " ".join(text[: 10 * LONGEST_QUOTE].split()).encode(errors="replace").decode()
    return line if len(line) <= LONGEST_QUOTE else f"{line[:LONGEST_QUOTE]}..."
