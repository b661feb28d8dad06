"""Made-up questions, and replies and models with faults planted in them."""

import random

import numpy as np

from cfvqa_core.evaluation.records import Question, Reply

KINDS = {
    "count": ("How many {} are there?", ["1", "2", "3", "4"]),
    "colour": ("What color are the {}?", ["red", "blue", "green"]),
    "yes/no": ("Are the {} outside?", ["yes", "no"]),
    "other": ("What are the {} near?", ["fence", "tree", "house"]),
}
THINGS = "dogs cats cows birds cars boats cups kites".split()


def made_up_questions(count=800, seed=0, on_an_image=4, extra=lambda image: {}):
    """One in eight asks how many."""
    rng, questions = random.Random(seed), []
    for row in range(count):
        kind = "count" if row % 8 == 0 else rng.choice(["colour", "yes/no", "other"])
        form, answers = KINDS[kind]
        text, truth, image = (
            form.format(rng.choice(THINGS)),
            rng.choice(answers),
            row // on_an_image,
        )
        questions.append(
            Question(f"q{row}", f"{image}.jpg", text, truth, kind, 0, True, extra(image))
        )
    return questions


def replies_to(questions, chance, seed=0):
    """Right with the chance that `chance` gives each question."""
    rng = random.Random(f"replies {seed}")
    outcomes = [rng.random() < chance(question) for question in questions]
    return [
        Reply(question.truth if right else "zeppelin", None, right)
        for question, right in zip(questions, outcomes, strict=True)
    ]


def sharp_eyed(image, question):
    """Tells green from blue, unlike `fakes.block_model`, and says white if there is no block."""
    pixels = np.asarray(image, int)
    vivid = pixels[np.ptp(pixels, axis=2) > 120]
    return ["red", "green", "blue"][vivid.mean(0).argmax()] if len(vivid) >= 30 else "white"


def never_looks(image, question):
    return "red", 0.99


def chatty(image, question):
    """Answers in a sentence, takes green for blue, and has nothing to say of a blue toy."""
    colour = sharp_eyed(image, question)
    if colour == "blue" and "toy" in question:
        return ""
    return f"As far as I can see, it is {colour.replace('green', 'blue')}."


def rewording(image, question):
    """Says yes either way, and in other words once the block is gone."""
    return "Yes, it is bright." if sharp_eyed(image, question) == "white" else "Yes, it is day."
