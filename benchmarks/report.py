"""Whether the model report finds planted faults, and no others: `python benchmarks/report.py`.

Each run draws 800 of a data set's questions, four to an image, and a model that is a function with a
known chance of being right on each. Some images are harder than others, for all of their questions.
With `--photos`, the images are those of that data set, and the faults lie in what they show. Scenes
are planted by `scene_labels.csv`, which is model-labelled, and not by what SigLIP says.
"""

import argparse
import csv
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import load_image
from cfvqa_core.datasets.text.answers import agreed, normalise
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.answering import as_questions, judged
from cfvqa_core.evaluation.findings import find, find_all
from cfvqa_core.evaluation.gate import find_shifts
from cfvqa_core.evaluation.pictures import Looker
from cfvqa_core.evaluation.records import Reply, Slice
from cfvqa_core.evaluation.slices import question_slices, with_topics
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.siglip import CachedSiglip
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


def outcomes(chances, rng, effect=IMAGE_EFFECT):
    effects = rng.choice([-effect, effect], QUESTIONS // ON_AN_IMAGE)
    room = np.minimum(1, np.minimum(chances, 1 - chances) / IMAGE_EFFECT)
    return rng.random(QUESTIONS) < chances + effects.repeat(ON_AN_IMAGE) * room


def function_model(chances, rng):
    """Right by each question's chance. Its mistakes are of the true answer's kind, or else nonsense."""
    right = outcomes(chances, rng)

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
    slices = question_slices(with_topics(questions, index.vectors))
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
    sources = (kinds[row % 8 > 0] for row in rng.permutation(1000).tolist())
    items = [
        replace(source[rng.integers(len(source))], image=str(row // ON_AN_IMAGE))
        for row, source in enumerate(sources)
    ]
    first = rng.random(1000) < 0.7
    later = first != (rng.random(1000) < 0.05 / np.where(first, 0.7, 0.3))
    later &= ~(np.array([*map(counting, items)]) & (rng.random(1000) < lost / 0.7))
    questions = as_questions(items, dataset)
    slices = question_slices(with_topics(questions, index.vectors))
    replies = ([Reply("", None, bool(each)) for each in right] for right in (first, later))
    return any(shift.difference < 0 for shift in find_shifts(questions, *replies, slices))


def faulty_photos(dataset):
    """The darkest eighth by two measures, of which the report uses the first, and each labelled scene."""
    greys = {
        image: np.asarray(load_image(dataset.image_path(items[0])).convert("L"))
        for image, items in dataset.by_image.items()
    }
    faulty = defaultdict(set)
    for average in (np.mean, np.median):
        light = {image: average(grey) for image, grey in greys.items()}
        faulty["dark", average.__name__] = set(sorted(light, key=light.get)[: len(light) // 8])
    for row in csv.DictReader(Path(__file__).with_name("scene_labels.csv").read_text().split()):
        faulty["scene", row["scene"]] |= {row["image"]} & greys.keys()
    return {name: images for name, images in faulty.items() if len(images) >= SLICE / ON_AN_IMAGE}


def run_on_photos(by_image, faulty, accuracy, effect, rng):
    """The weaknesses of a model that is worse on the `faulty` photos, if there are any."""
    inside = SLICE // ON_AN_IMAGE if faulty else 0
    images = [
        *rng.permutation(sorted(faulty))[:inside],
        *rng.permutation(sorted(by_image.keys() - faulty))[: QUESTIONS // ON_AN_IMAGE - inside],
    ]
    salt = rng.integers(10**9)  # so that each run splits the photos its own way
    questions = [
        replace(by_image[image][row], image=f"{salt} {image}")
        for image in images
        for row in np.resize(rng.permutation(len(by_image[image])), ON_AN_IMAGE)
    ]
    right = outcomes(accuracy - DROP * (np.arange(QUESTIONS) < inside * ON_AN_IMAGE), rng, effect)
    replies = [Reply("", None, bool(each)) for each in right]
    return find(questions, replies, question_slices(questions)).weaknesses


def measure_photos(dataset, questions, runs, seed):
    by_image = defaultdict(list)
    for question in questions:
        by_image[question.image].append(question)
    rng, effects = np.random.default_rng(seed), (0, IMAGE_EFFECT)
    for ((kind, value), faulty), effect in product(faulty_photos(dataset).items(), effects):
        found = (run_on_photos(by_image, faulty, 0.78, effect, rng) for _ in range(runs))
        named = [
            any(
                each.slice.kind == kind == "dark" or each.slice == Slice(kind, value)
                for each in listed
            )
            for listed in found
        ]
        print(f"{kind}, {value}, photos ±{effect:.0%}: named in {np.mean(named):.1%}", flush=True)
    for accuracy, effect in product((0.5, 0.78, 0.95), effects):
        claimed = [bool(run_on_photos(by_image, set(), accuracy, effect, rng)) for _ in range(runs)]
        print(
            f"no fault, {accuracy:.0%} ±{effect:.0%}: a weakness in {np.mean(claimed):.1%}",
            flush=True,
        )


def measure_questions(dataset, index, runs, seed):
    usable = [item for item in dataset.items if agreed(item.answers)]
    for lost in (0, DROP):
        rng = np.random.default_rng([seed, round(lost * 100)])
        failed = np.mean([fails_gate(dataset, usable, index, lost, rng) for _ in range(runs)])
        print(f"loses {lost:.0%} on counting: the gate fails it in {failed:.1%}", flush=True)
    cases = [(fault, 0.78) for fault in FAULTS] + [(None, level) for level in (0.5, 0.78, 0.95)]
    print(f"{'fault':24}{'elsewhere':>10}{'named first':>13}{'any weakness':>14}{'covered':>9}")
    for number, (fault, accuracy) in enumerate(cases):
        rng = np.random.default_rng([seed, number])
        results = [run(dataset, usable, index, fault, accuracy, rng) for _ in range(runs)]
        first, claimed, covered = np.mean(results, axis=0)
        named = f"{first:.1%}" if fault else ""
        print(
            f"{fault or 'none':24}{accuracy:>10.0%}{named:>13}{claimed:>14.1%}{covered:>9.1%}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="sample")
    parser.add_argument("--photos", action="store_true")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    workspace = Workspace.find()
    dataset = open_dataset(workspace, given.dataset)
    with start_workers(count=1) as workers:
        index = QuestionIndex(workspace, workers, list(dataset.by_question))
        if not given.photos:
            return measure_questions(dataset, index, given.runs, given.seed)
        models = CachedSiglip(workspace, workers), CachedSegmenter.of(workspace, workers)
        questions = with_topics(as_questions(dataset.items, dataset), index.vectors)
        questions, looked = Looker(dataset, *models).look(questions)
    print(looked)
    return measure_photos(dataset, questions, given.runs, given.seed)


if __name__ == "__main__":
    main()
