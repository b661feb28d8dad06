"""What a simulated participant does on a screen, by simple rules that say nothing about people."""

import math
import random
from typing import Any

from cfvqa_core.participation.steps.contract import Screen


def simulated_guess(screen: Screen, optimism: float, rng: random.Random) -> dict[str, Any]:
    """A guess and, if the screen asks, a confidence that grows with the odds of that guess."""
    chance = _chance_of_yes(screen, optimism)
    guess = rng.random() < chance
    if not (levels := screen.get("confidence_levels")):
        return {"guess": guess}
    belief = chance if guess else 1 - chance
    place = round(rng.gauss(belief * (len(levels) - 1), 0.6))
    return {"guess": guess, "confidence": levels[min(max(place, 0), len(levels) - 1)]}


def simulated_reply(screen: Screen, understood: str, rng: random.Random) -> dict[str, int | str]:
    """Values for a form. `understood` is the right option of the check of understanding."""
    if screen["stage"] == "understanding":
        options = screen["options"]
        chosen = understood if rng.random() < 0.85 else rng.choice(options)
        return {"choice": options.index(chosen), "tries": screen["tries"]}
    return {
        question["id"]: rng.randrange(len(question["options"]))
        if question["options"]
        else "Simulated."
        for question in screen.get("questions", ())
        if question["required"] or rng.random() < 0.7
    }


def _chance_of_yes(screen: Screen, optimism: float) -> float:
    """Trust the model more where its bars are long, and less where its answers waver.

    Answer-change: expect a change where the original's bar is short or an example changed.
    Correctness: expect success where the bars for this question are long, or the model has already
    given the test's true answer.
    """
    if screen["check"]:
        return 0.97 if screen["check"] == "yes" else 0.03
    original, truth = screen["original"], screen["test"]["truth"]
    panels = [p for p in (original, *screen["examples"]) if p["question"] == original["question"]]
    bars = [p["confidence"] for p in panels if p["confidence"] is not None] or [0.6]
    sure = sum(bars) / len(bars) - 0.6
    if truth is None:
        odds = -4 * sure + 0.8 * sum(p["answer"] != original["answer"] for p in panels) - optimism
    else:
        odds = 4 * sure + 0.8 * any(p["answer"] == truth for p in panels) + optimism
    return 1 / (1 + math.exp(-odds))
