"""Read what a chat model sends back: a reply with its confidence, or an error with its cause."""

import json
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from cfvqa_core.models.vqa.answer import THOUGHT_MARKS, Answer, Failure, after_thought, whole_reply

LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_FAILURES: dict[str, Failure] = {"content_filter": "filtered", "length": "too-long"}
_FILTERED = r"content.?(filter|policy|management)|responsibleai|data_inspection|safety system"
_NO_CREDIT = (
    r"insufficient.(quota|credit|balance|funds)|billing_hard_limit|no credit|credit balance"
)
_RAN_OUT = r"reached|ran (past|out)|exhausted|spent|not finish|higher|truncated|cut off"


@dataclass(frozen=True)
class Completion:
    said: Answer
    tokens: int = 0


@dataclass(frozen=True)
class Problem:
    """What a server says in place of a completion."""

    status: int
    message: str = ""
    code: str = ""
    parameter: str = ""
    retry_after: float = 0

    @property
    def is_filtered(self) -> bool:
        return self.status != 429 and self._says(_FILTERED)

    @property
    def is_out_of_credit(self) -> bool:
        # Some servers call a limit by the minute a quota, but then say when to come back.
        lasting = self._says("exceeded your current quota") and not self._says("retry|per.?minute")
        return self.status == 402 or self._says(_NO_CREDIT) or (lasting and not self.retry_after)

    @property
    def may_pass(self) -> bool:
        return self.status in (0, 408, 429) or (self.status >= 500 and self.status != 501)

    def is_out_of_tokens(self, sent: Collection[str]) -> bool:
        """A reasoning model may report that as a bad request, under either name for the limit."""
        named = [name for name in LIMIT_NAMES if name in self.message]
        if self.status != 400 or not named or self.parameter in sent:
            return False
        return self._says(_RAN_OUT) or not any(name in sent for name in named)

    def refused_among(self, options: Collection[str]) -> str | None:
        if self.status not in (400, 403, 422):
            return None
        if self.parameter in options:
            return self.parameter
        return next((name for name in options if name in self.message.lower()), None)

    def _says(self, pattern: str) -> bool:
        return re.search(pattern, f"{self.code} {self.message}", re.IGNORECASE) is not None


def read_response(status: int, body: str, retry_after: float) -> Completion | Problem:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        found = "" if body.lstrip().startswith("<") else body  # a web page says nothing of use
    if status != 200:
        return _problem(status, found, retry_after)
    try:
        choice = (found.get("choices") or [{}])[0]
        if error := found.get("error") or choice.get("error"):
            # A gateway that has sent its 200 already gives the real status as the error's code.
            code = str(error.get("code") or error.get("status")) if isinstance(error, dict) else ""
            return _problem(
                int(code) if re.fullmatch("[45][0-9]{2}", code) else 502, error, retry_after
            )
        if choice.get("finish_reason") == "error":
            return Problem(502)
        return Completion(_answer(choice), _tokens(found.get("usage") or {}))
    except (LookupError, TypeError, AttributeError, ValueError):
        return _problem(status, found, retry_after)


def confidence(reply: str, tokens: Sequence[tuple[str, float]], has_thought: bool) -> float | None:
    """The joint probability of the tokens that spell the answer, from their log-probabilities."""
    answer, spelt = after_thought(reply), "".join(piece for piece, _ in tokens)
    has_thought |= answer != reply.strip()
    start = 0
    if has_thought or not spelt.lstrip().startswith(answer):
        ends = [spelt.rindex(end) + len(end) for _, end in THOUGHT_MARKS if end in spelt]
        start = max(ends, default=spelt.rfind(answer))
    if start < 0 and has_thought:
        return None  # the thought's tokens cannot be told from the answer's
    reach = accumulate(len(piece) for piece, _ in tokens)
    own = [
        chance
        for (piece, chance), end in zip(tokens, reach, strict=True)
        if end > start or (end == start and not piece)
    ]
    return math.exp(min(sum(own), 0)) if own and not math.isnan(sum(own)) else None


def _answer(choice: dict[str, Any]) -> Answer:
    failure = _FAILURES.get(choice.get("finish_reason") or "")
    message = (choice.get("message") or {}) if failure else choice["message"]
    if message.get("refusal"):
        return whole_reply(str(message["refusal"]), None, "refused")
    content = message.get("content") or ""
    has_thought = bool(message.get("reasoning_content") or message.get("reasoning"))
    if isinstance(content, list):
        has_thought |= any(part.get("type") != "text" for part in content)
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    listed = (choice.get("logprobs") or {}).get("content") or []
    tokens = [(each.get("token", ""), each.get("logprob")) for each in listed]
    known = all(isinstance(chance, int | float) for _, chance in tokens)
    return whole_reply(
        content, confidence(content, tokens, has_thought) if known else None, failure
    )


def _tokens(usage: dict[str, Any]) -> int:
    parts = (usage.get("prompt_tokens") or 0) + (usage.get("completion_tokens") or 0)
    return int(usage.get("total_tokens") or parts)


def _problem(status: int, found: Any, retry_after: float) -> Problem:
    """With the words of the error, wherever OpenAI, vLLM, Ollama, Google or FastAPI put them."""
    codes, parameter = [], ""
    if isinstance(found, list) and found:
        found = found[0]
    while isinstance(found, dict):
        codes += [str(found.get(name) or "") for name in ("code", "type", "innererror")]
        parameter = str(found.get("param") or parameter)
        found = found.get("error") or found.get("message") or found.get("detail")
    return Problem(status, str(found or ""), " ".join(codes), parameter, retry_after)
