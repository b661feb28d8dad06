"""Conversations, in which chat models are fine-tuned: each question with the reply that follows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.readers.cells import parsed, text_of

_ASKERS = ("human", "user")
_ANSWERERS = ("gpt", "assistant", "model", "bot")
_IMAGE_TAG = re.compile(r"(?:(?:Picture |Image-)\d+: ?)?(?:<image>|<img>([^<]*)</img>)")
_IMAGE_KEYS = ("image", "image_url", "source", "url", "path", "data")
_REASONING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


@dataclass
class Turn:
    question: str = ""
    answer: str = ""
    images: list[object] = field(default_factory=list)
    """All that the question may be about."""


def read_turns(cell: object, images: Sequence[object]) -> list[Turn]:
    """`images` are the record's own. Each mark in a message stands for the next of them."""
    turns: list[Turn] = []
    unplaced = list(images)
    for message in _messages(cell):
        role = text_of(message.get("from") or message.get("role")).casefold()
        text, marks = _content(message.get("value", message.get("content")))
        if role in _ASKERS:
            if not turns or turns[-1].answer:
                turns.append(Turn())
            turns[-1].question = f"{turns[-1].question}\n{text}".strip()
            for image in marks:
                listed = unplaced.pop(0) if unplaced else None
                if (found := listed if image is None else image) is not None:
                    turns[-1].images.append(found)
        elif role in _ANSWERERS and turns:
            turns[-1].answer = _REASONING.sub("", text).strip() or turns[-1].answer
    if not turns:
        raise UserError("Its conversation has no message from human or user. Add one.")
    # A question that brings no image may be about any that came before it.
    earlier = unplaced
    for turn in turns:
        earlier += turn.images
        turn.images = turn.images or list(earlier)
    return turns


def _messages(cell: object) -> list[dict[str, Any]]:
    value = parsed(cell)
    if isinstance(value, dict) and all(isinstance(each, list) for each in value.values()):
        # The hub turns a list of records into a record of lists.
        value = [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=False)]
    if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        raise UserError("Its conversation is not a list of messages. Write it as one.")
    return value


def _content(content: object) -> tuple[str, list[object]]:
    """A message's text and its images, with None for one that is only marked."""
    texts, images = [], []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict) and not part.get("text"):
            if (image := _image_in(part)) is not None or "image" in text_of(part.get("type")):
                images.append(image)
            continue
        text = text_of(part["text"] if isinstance(part, dict) else part)
        images += [tag[1] for tag in _IMAGE_TAG.finditer(text)]
        texts.append(_IMAGE_TAG.sub(" ", text))
    return "\n".join(texts).strip(), images


def _image_in(part: object) -> object:
    if not isinstance(part, dict) or part.get("bytes"):
        return part.removeprefix("file://") if isinstance(part, str) else part
    return next((_image_in(part[key]) for key in _IMAGE_KEYS if part.get(key) is not None), None)
