"""What rules that need no understanding would score on a pool."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import mean, median

from cfvqa_core.study.episodes import Episode

Predictor = Callable[[Episode], float]
"""The chance of predicting the true outcome: 1 or True, 0 or False, or 0.5 for a toss-up."""


def pool_score(pool: Sequence[Episode], predict: Predictor) -> float | None:
    """Normalized accuracy, averaged as people's is over the boxes that have both outcomes."""
    hits: dict[tuple[str | None, bool], list[float]] = defaultdict(list)
    for each in pool:
        chance = float(predict(each))
        hits[each.tested_box, each.outcome].append(chance if each.outcome else 1 - chance)
    cells = [mean(own) for (box, outcome), own in hits.items() if (box, not outcome) in hits]
    return mean(cells) if cells else None


def trivial_scores(pool: Sequence[Episode]) -> dict[str, float]:
    scores = {name: pool_score(pool, rule) for name, rule in _rules(pool).items()}
    return {name: score for name, score in scores.items() if score is not None}


def _rules(pool: Sequence[Episode]) -> dict[str, Predictor]:
    edits = pool[0].tested_box is not None
    rules: dict[str, Predictor] = {}
    if edits:
        rules["always say it changes"] = lambda _: True
        rules["the max box means a change"] = lambda each: each.tested_box == "max"
    else:
        rules["always say correct"] = lambda _: True
        rules["copy the original's outcome"] = lambda each: bool(each.original_correct)
    if bars := [each.original.confidence for each in pool if each.original.confidence is not None]:
        middle = median(bars)

        def follow_the_bar(episode: Episode) -> bool:
            sure = (episode.original.confidence or 0) > middle
            return not sure if edits else sure

        rules["follow the confidence bar"] = follow_the_bar
    return rules
