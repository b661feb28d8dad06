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

# A later turn is asked alone, so it is left out if it plainly refers back, in English.
_ABOUT_THE_SCENE = re.compile(
    r"\b(is it (a )?(rain|snow|sun|cloud|day|night|dark outside|indoor|outdoor|winter|summer)\w*"
    r"|(time|season)( of (the )?(day|year))? is it)\b"
)
_LEANS_BACK = re.compile(
    r"^(and|but|so|then|what about|how about)\b|^why( not)?\W*$"
    r"|\b(it|them|him|those|else|again|too|instead|others|previous\w*|earlier|former|latter)\b"
    r"|\b((afore)?mentioned|another|(the|any|what) other|(which|the \w+|this|that|each) ones?)\b"
    r"|\b(you (just )?(said|say|described|think so)|your (answer|reply|response|description))\b"
    r"|\bhow (many|much)( (are|is|of|do|can|in|more)\b|\W*$)|\b(more|in) detail|\bthe above\b"
    r"|\b(any more|the same (true|for)|that (number|answer|result))\b"
    r"|\b(of|about|is|was|does|for|by) that\b(?! (a|an|the)\b)"
)
_PRONOUN = re.compile(r"\b(he|she|they|his|her|its|their)\b")
_NAMED = re.compile(r"\b(the|this|these|a|an) \w+\b(?! of\b)")


@dataclass
class Turn:
    question: str = ""
    answer: str = ""
    images: list[object] = field(default_factory=list)
    """All that the question may be about."""
    needs_earlier: bool = False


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
        turn.needs_earlier = turn is not turns[0] and not turn.images and _follows_up(turn.question)
        earlier += turn.images
        turn.images = turn.images or list(earlier)
    return turns


def _follows_up(question: str) -> bool:
    text = _ABOUT_THE_SCENE.sub("the scene", question.partition("\n")[0].casefold())
    pronoun = _PRONOUN.search(text)
    is_unnamed = pronoun and not _NAMED.search(text[: pronoun.start()])
    return bool(is_unnamed or _LEANS_BACK.search(text))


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
