"""The kinds of VQA model, and their names. Each has a row here, and a file with a class `Model`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

DEFAULT_MODEL = "Salesforce/blip-vqa-base"
SUGGESTED_MODELS = (
    DEFAULT_MODEL,
    "dandelin/vilt-b32-finetuned-vqa",
    "HuggingFaceTB/SmolVLM-256M-Instruct",
)
BLIP_NOTE = "BLIP was trained on VQA v2's validation questions too, so it has seen those answers."
SHORT_ANSWER_PROMPT = "{question}\nAnswer the question using a single word or phrase."
TABLE_ENDING = re.compile(r"\.(?:csv|tsv|txt|xlsx|jsonl?|ndjson|parquet)(?=#|$)", re.IGNORECASE)


def is_function(name: str) -> bool:
    """Whether this names Python code to run, which no page may do."""
    return re.fullmatch(r"[^\W\d][\w.]*:(?!\d)[\w.<>]+(@.*)?", name, re.DOTALL) is not None


def is_endpoint(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def is_predictions(name: str) -> bool:
    """Whether this names a table, or with `#label` one model in it."""
    return bool(TABLE_ENDING.search(name)) and not is_endpoint(name)


def is_model_file(name: str) -> bool:
    return name.lower().endswith(".toml") and not (is_endpoint(name) or is_predictions(name))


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
