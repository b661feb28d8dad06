"""Whether the model report finds planted faults, and no others: `python benchmarks/report.py`.

Each run draws 800 of a data set's questions, four to an image, and a model that is a function with a
known chance of being right on each. Some images are harder than others, for all of their questions.
"""

import argparse
from dataclasses import replace

import numpy as np

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.text.answers import agreed, normalise
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.answering import as_questions, judged
from cfvqa_core.evaluation.findings import find_all
from cfvqa_core.evaluation.gate import find_shifts
from cfvqa_core.evaluation.records import Reply
from cfvqa_core.evaluation.slices import question_slices
from cfvqa_core.evaluation.topics import topic_slices
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.workers import start_workers

QUESTIONS, SLICE, ON_AN_IMAGE = 800, 100, 4
DROP = 0.30
IMAGE_EFFECT = 0.15  # added to or taken from the chance of each question on an image
FAULTS = {
    "counting questions": lambda item: question_type(item.question, item.answer) == "count",
    "the true answer no": lambda item: normalise(item.answer) == "no",
    "a column, by question": None,
    "a column, by image": None,
}


def draw(items, fault, rng):
    """Items on made-up images with made-up columns, and which of them are in the slice."""
    planted = np.arange(QUESTIONS) < SLICE
    if fault != "a column, by image":
        rng.shuffle(planted)
    has_fault = FAULTS.get(fault)
    inside = [item for item in items if not has_fault or has_fault(item)]
    outside = [item for item in items if not has_fault or not has_fault(item)]
    drawn, names = [], rng.permutation(QUESTIONS // ON_AN_IMAGE)
    for row, in_slice in enumerate(planted):
        source, image = inside if in_slice else outside, row // ON_AN_IMAGE
        extra = {"camera": str(image % 5), "brightness": f"{rng.random():.3f}"}
        if not has_fault:
            extra["light"] = "night" if in_slice else "day"
        drawn.append(
            replace(source[rng.integers(len(source))], image=str(names[image]), extra=extra)
        )
    return drawn, planted


def function_model(chances, rng):
    """Right by each question's chance. Its mistakes are of the true answer's kind, or else nonsense."""
    effects = rng.choice([-IMAGE_EFFECT, IMAGE_EFFECT], QUESTIONS // ON_AN_IMAGE)
    room = np.minimum(1, np.minimum(chances, 1 - chances) / IMAGE_EFFECT)
    right = rng.random(QUESTIONS) < chances + effects.repeat(ON_AN_IMAGE) * room

    def answer(row, item):
        mistakes = (
            text for text in ("yes", "no", "2", "3") if not RULES.of(Answer(text), item).holds
        )
        return Answer(item.answer if right[row] else next(mistakes, "zeppelin"))

    return answer


def run(dataset, usable, index, fault, accuracy, rng):
    """Whether the planted slice is named first, any weakness is claimed, and the interval covers."""
    items, planted = draw(usable, fault, rng)
    chances = accuracy - DROP * planted * bool(fault)
    answer = function_model(chances, rng)
    replies = [judged(RULES, answer(row, item), item) for row, item in enumerate(items)]
    questions = as_questions(items, dataset)
    slices = question_slices(questions) | topic_slices(questions, index.vectors)
    weaknesses = find_all(questions, replies, slices).weaknesses
    named, truly = set(weaknesses[0].rows if weaknesses else ()), set(np.flatnonzero(planted))
    estimate = scores.accuracy(scores.answered(questions, replies))
    return (
        len(named & truly) >= 0.9 * len(named | truly),
        bool(weaknesses),
        estimate.low <= chances.mean() <= estimate.high,
    )


def fails_gate(dataset, usable, index, lost, rng):
    """Two models disagree on a tenth of 1,000 questions, and the later loses `lost` on those that count."""
    counting = FAULTS["counting questions"]
    kinds = [[item for item in usable if counting(item) == is_count] for is_count in (True, False)]
    sources = (kinds[row % 8 > 0] for row in rng.permutation(1000))
    items = [
        replace(source[rng.integers(len(source))], image=str(row // ON_AN_IMAGE))
        for row, source in enumerate(sources)
    ]
    first = rng.random(1000) < 0.7
    later = first != (rng.random(1000) < 0.05 / np.where(first, 0.7, 0.3))
    later &= ~(np.array([*map(counting, items)]) & (rng.random(1000) < lost / 0.7))
    questions = as_questions(items, dataset)
    slices = question_slices(questions) | topic_slices(questions, index.vectors)
    replies = ([Reply("", None, bool(each)) for each in right] for right in (first, later))
    return any(shift.difference < 0 for shift in find_shifts(questions, *replies, slices))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="sample")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    workspace = Workspace.find()
    dataset = open_dataset(workspace, given.dataset)
    with start_workers(count=1) as workers:
        index = QuestionIndex(workspace, workers, list(dataset.by_question))
    usable = [item for item in dataset.items if agreed(item.answers)]
    for lost in (0, DROP):
        rng = np.random.default_rng([given.seed, round(lost * 100)])
        failed = np.mean([fails_gate(dataset, usable, index, lost, rng) for _ in range(given.runs)])
        print(
            f"the gate fails a model that loses {lost:.0%} on counting in {failed:.1%} of runs",
            flush=True,
        )
    cases = [(fault, 0.78) for fault in FAULTS] + [(None, level) for level in (0.5, 0.78, 0.95)]
    print(f"{'fault':24}{'elsewhere':>10}{'named first':>13}{'any weakness':>14}{'covered':>9}")
    for number, (fault, accuracy) in enumerate(cases):
        rng = np.random.default_rng([given.seed, number])
        runs = [run(dataset, usable, index, fault, accuracy, rng) for _ in range(given.runs)]
        first, claimed, covered = np.mean(runs, axis=0)
        named = f"{first:.1%}" if fault else ""
        print(
            f"{fault or 'none':24}{accuracy:>10.0%}{named:>13}{claimed:>14.1%}{covered:>9.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
