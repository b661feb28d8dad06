"""What a kind of region is given to choose with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.models.segmenting.cached import CachedSegmenter


@dataclass(frozen=True)
class Search:
    image: bytes
    question: str
    answer: str
    """The model's, on the original."""
    heatmap: np.ndarray
    """[H, W], of the image's size."""
    edit: str
    segmenter: CachedSegmenter
    ask: Callable[[Subject], Counterfactual] | None
    """Edits a subject and asks the model. None where nothing may be chosen by asking."""


Choose = Callable[[Search, Sequence[str]], Iterator[Subject]]
"""Gives a subject for each of the ranks, in their order."""
