"""Whether one English sentence follows from another, by a small cross-encoder."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from cfvqa_core.models.hub import pretrained
from cfvqa_core.models.workers import ONE_AT_A_TIME

MODEL = "cross-encoder/nli-deberta-v3-base"
MOST_TOKENS = 256


class Inference(NamedTuple):
    """Probabilities that a hypothesis is true and that it is false, given a premise."""

    entailment: float
    contradiction: float


def infer(revision: str, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
    """What a worker runs, on (premise, hypothesis) pairs."""
    with ONE_AT_A_TIME:
        return _loaded(revision)(pairs)


@cache
def _loaded(revision: str) -> Callable[[Sequence[tuple[str, str]]], list[Inference]]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = pretrained(AutoTokenizer, MODEL, revision)
    network = pretrained(AutoModelForSequenceClassification, MODEL, revision, dtype="float32")
    return partial(_infer, tokenizer, network.eval().requires_grad_(False))


def _infer(tokenizer: Any, network: Any, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
    premises, hypotheses = map(list, zip(*pairs, strict=True))
    inputs = tokenizer(
        premises,
        hypotheses,
        padding=True,
        truncation=True,
        max_length=MOST_TOKENS,
        return_tensors="pt",
    )
    _keep_distances_up_to(inputs.input_ids.shape[1], network.deberta.encoder)
    labels = network.config.label2id
    return [
        Inference(row[labels["entailment"]], row[labels["contradiction"]])
        for row in network(**inputs).logits.softmax(-1).tolist()
    ]


def _keep_distances_up_to(tokens: int, encoder: Any) -> None:
    """Each layer would project all 512 distances between tokens, which is most of a short text's work."""
    embeddings = type(encoder).get_rel_embedding(encoder)
    middle = len(embeddings) // 2
    span = min(tokens, middle)
    encoder.get_rel_embedding = lambda: embeddings[middle - span : middle + span]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = span
