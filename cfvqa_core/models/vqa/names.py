"""How models are named."""

import re

DEFAULT_MODEL = "Salesforce/blip-vqa-base"
SUGGESTED_MODELS = (
    DEFAULT_MODEL,
    "dandelin/vilt-b32-finetuned-vqa",
    "HuggingFaceTB/SmolVLM-256M-Instruct",
)
BLIP_NOTE = "BLIP was trained on VQA v2's validation questions too, so it has seen those answers."


def is_function(name: str) -> bool:
    """Whether this names Python code to run, which no page may do."""
    return re.fullmatch(r"[^\W\d][\w.]*:(?!\d)[\w.<>]+(@.*)?", name, re.DOTALL) is not None


def is_endpoint(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def is_predictions(name: str) -> bool:
    """Whether this names a table, or with `#label` one model in it."""
    table = re.search(r"\.(csv|tsv|txt|xlsx|jsonl?|ndjson|parquet)(#.*)?$", name, re.IGNORECASE)
    return bool(table) and not is_endpoint(name)


def is_model_file(name: str) -> bool:
    return name.lower().endswith(".toml") and not is_endpoint(name)
