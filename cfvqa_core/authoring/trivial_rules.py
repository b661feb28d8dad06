"""What rules that need no understanding would score on a pool."""

from collections.abc import Callable, Sequence
from statistics import mean, median

from cfvqa_core.study.episodes import Episode


def trivial_scores(pool: Sequence[Episode]) -> dict[str, float]:
    """Normalized accuracy by rule, averaged over boxes as people's is."""
    changing = pool[0].tested_box is not None
    rules: dict[str, Callable[[Episode], bool]] = {
        "always say it changes" if changing else "always say correct": lambda _: True
    }
    if changing:
        rules["the max box means a change"] = lambda each: each.tested_box == "max"
    else:
        rules["copy the original's outcome"] = lambda each: bool(each.original_correct)
    if bars := [each.original.confidence for each in pool if each.original.confidence is not None]:
        middle = median(bars)
        rules["follow the confidence bar"] = lambda each: (
            ((each.original.confidence or 0) > middle) != changing
        )
    cells = [
        [
            [each for each in pool if (each.tested_box, each.outcome) == (box, outcome)]
            for outcome in (True, False)
        ]
        for box in {each.tested_box for each in pool}
    ]
    usable = [cell for pair in cells if all(pair) for cell in pair]
    return {
        name: mean(mean(rule(each) == each.outcome for each in cell) for cell in usable)
        for name, rule in rules.items()
        if usable
    }
