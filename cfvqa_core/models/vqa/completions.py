"""Read what an OpenAI-compatible server sends back."""

import json
import math
from dataclasses import dataclass
from typing import Any

from cfvqa_core.models.vqa.answer import Answer, Failure, whole_reply

THOUGHT_START, THOUGHT_END = "<think>", "</think>"
FAILURES: dict[str, Failure] = {"content_filter": "filtered", "length": "too-long"}


@dataclass(frozen=True)
class Completion:
    answer: str
    confidence: float | None
    finish_reason: str | None
    refusal: str | None

    @property
    def said(self) -> Answer:
        if self.refusal:
            return whole_reply(str(self.refusal), None, "refused")
        return whole_reply(self.answer, self.confidence, FAILURES.get(self.finish_reason or ""))


def read_completion(body: str) -> Completion | None:
    """None if this is not a chat completion."""
    try:
        choice = json.loads(body)["choices"][0]
        message = choice["message"]
        text = _text(message.get("content"))
        tokens = (choice.get("logprobs") or {}).get("content") or []
        confidence = _confidence(tokens, text)
        return Completion(text, confidence, choice.get("finish_reason"), message.get("refusal"))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def after_thought(text: str) -> str:
    """Some templates open the thought themselves, so its end may come without its start."""
    rest = text.rpartition(THOUGHT_END)[2]
    return rest.partition(THOUGHT_START)[0].strip()


def server_message(body: str) -> str:
    """The words of an error, wherever OpenAI, vLLM, Ollama or FastAPI put them."""
    try:
        found = json.loads(body)
    except ValueError:
        return "" if body.lstrip().startswith("<") else body  # a web page says nothing of use
    while isinstance(found, dict):
        found = found.get("error") or found.get("message") or found.get("detail")
    return str(found or "")


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _confidence(tokens: list[dict[str, Any]], text: str) -> float | None:
    """The joint probability of the answer's tokens, those of any thought left out."""
    spelt, first = "", 0
    for number, token in enumerate(tokens, 1):
        piece = token.get("token", "")
        spelt += piece
        if THOUGHT_END in spelt[-len(piece) - len(THOUGHT_END) + 1 :]:
            first = number
    thought_not_found = THOUGHT_END in text and not first and spelt.strip() != after_thought(text)
    if thought_not_found or not tokens[first:]:
        return None
    log_probability = sum(token["logprob"] for token in tokens[first:])
    return None if math.isnan(log_probability) else math.exp(min(log_probability, 0))
