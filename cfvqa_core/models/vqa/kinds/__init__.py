"""The kinds of VQA model. Each has a row here, and a file of its name with a class `Model`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cfvqa_core.models.vqa.names import is_endpoint, is_function, is_predictions

SHORT_ANSWER_PROMPT = "{question}\nAnswer the question using a single word or phrase."


@dataclass(frozen=True)
class Kind:
    """What is known of a kind without importing its file, which may bring in torch."""

    architectures: str | None = None
    """For weights that cfvqa runs: a pattern for their config.json. The first row to fit is used."""
    is_named: Callable[[str], bool] | None = None
    """For any other kind: whether a name is one of its own."""
    runs_in: Literal["workers", "threads"] = "workers"
    methods: tuple[str, ...] = ()
    """Its own attention methods, the best first."""
    prompt: str | None = None
    chats: bool = False
    """Whether it takes a system prompt and request settings."""
    version: int = 0
    """Raised whenever a fix changes the kind's results, so that those in the cache are not used."""


KINDS = {
    "blip": Kind("BlipForQuestionAnswering", methods=("gradient", "last-layer")),
    "vilt": Kind("ViltForQuestionAnswering", methods=("gradient", "last-layer")),
    "chat": Kind(
        "(?!Blip|T5|Bart).*ForConditionalGeneration", prompt=SHORT_ANSWER_PROMPT, chats=True
    ),
    "endpoint": Kind(
        is_named=is_endpoint, runs_in="threads", prompt=SHORT_ANSWER_PROMPT, chats=True
    ),
    "predictions": Kind(is_named=is_predictions),
    "function": Kind(is_named=is_function),
}
