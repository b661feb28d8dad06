"""How often the judge agrees with others: `python benchmarks/judge.py [TABLE.csv]...`.

A table has `question` (with any choices lettered in it), `accepted` (a JSON list), `reply`, and
`right`: an outside verdict of 0 or 1.

answer_pairs.csv holds 300 distinct pairs of differently written answers: BLIP's answer and the true
one, two people's votes, and the true answers to one question about two images. The questions and
people's answers are from VQA v2, by the VQA team and its annotators (visualqa.org, CC BY 4.0). The
pairs are model-labelled, with the question in view: a pair is the same if someone who knows one to be
true would accept the other. The judge's thresholds were set with these pairs in view.
"""

import argparse
import json
import time
from pathlib import Path

import pandas as pd

from cfvqa_core import load_vqa
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import load_image
from cfvqa_core.datasets.text.choices import split_choices
from cfvqa_core.evaluation.answering import draw_items, judged
from cfvqa_core.judging.entailment import loaded_judge, local_judge
from cfvqa_core.models.workers import start_workers


def show(name, verdicts, expected):
    agreed = [verdict.holds == each for verdict, each in zip(verdicts, expected, strict=True)]
    sure = [each for each, verdict in zip(agreed, verdicts, strict=True) if verdict.sure]
    shares = sum(agreed) / len(agreed), 1 - len(sure) / len(agreed), 1 - sum(sure) / len(sure)
    print(f"{name:34}{len(agreed):>6}", *(f"{share:>13.1%}" for share in shares), flush=True)


def accepted(row):
    """A letter stands for its choice, as it does when a table is added."""
    choices = split_choices(row.question)[1]
    return [choices.get(answer, answer) for answer in json.loads(row.accepted)]


def cost(name, questions):
    """The judge's CPU time as a share of BLIP's, in one process with both loaded."""
    dataset, model, judge = open_dataset(Workspace.find(), name), load_vqa(), loaded_judge()
    judge.right("What is it?", "sofa", ["couch"])
    answering = judging = 0
    for item in draw_items(dataset.items, questions):
        image, started = load_image(dataset.image_path(item)), time.process_time()
        said = model.answer(image, item.question)
        answered = time.process_time()
        judged(judge, said, item)
        answering += answered - started
        judging += time.process_time() - answered
    print(f"Judging took {judging / answering:.1%} of BLIP's time on {questions} questions.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="Print each disagreement.")
    parser.add_argument(
        "--cost", metavar="DATASET", help="Only time it beside BLIP, on a data set."
    )
    given = parser.parse_args()
    if given.cost:
        return cost(given.cost, questions=150)
    print(f"{'':34}{'rows':>6}{'agreement':>14}{'unsure':>14}{'sure, wrong':>14}")
    with start_workers() as workers:
        judge = local_judge(Workspace.find(), workers)
        pairs = list(read(Path(__file__).with_name("answer_pairs.csv")))
        labels = [pair.label == "same" for pair in pairs]
        same = workers.map(lambda pair: judge.same(pair.question, pair.first, pair.second), pairs)
        show("short pairs: the same?", list(same), labels)
        right = workers.map(
            lambda pair: judge.right(pair.question, pair.first, [pair.second]), pairs
        )
        show("short pairs: is the first right?", list(right), labels)
        for table in given.tables:
            rows = list(read(table))
            verdicts = list(
                workers.map(lambda row: judge.right(row.question, row.reply, accepted(row)), rows)
            )
            show(table.name, verdicts, [row.right == "1" for row in rows])
            for row, verdict in zip(rows, verdicts, strict=True):
                if given.show and verdict.holds != (row.right == "1"):
                    print(f"  {row.accepted[:60]} {row.reply[-200:]!r} {verdict}")


def read(table):
    return pd.read_csv(table, dtype=str, keep_default_na=False).itertuples()


if __name__ == "__main__":
    main()
