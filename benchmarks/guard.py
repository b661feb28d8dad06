"""The guard against changed meaning: `python benchmarks/guard.py QUESTIONS.csv.gz`.

question_pairs.csv holds the ids of 150 random pairs of VQA v1 validation questions that are nearest
neighbours at a similarity of 0.85 or more. They are model-labelled: a pair is the same if any image
that suits both questions would give both one answer. The guard was not tuned on them.
"""

import csv
import gzip
import sys
from pathlib import Path

from cfvqa_core.datasets.text.questions import same_meaning

with gzip.open(sys.argv[1], "rt", encoding="utf-8") as file:
    texts = {row["v1_question_id"]: row["question"] for row in csv.DictReader(file)}
_, *pairs = csv.reader(Path(__file__).with_name("question_pairs.csv").read_text().splitlines())
same = [label == "true" for *_, label in pairs]
passed = [label == "true" for a, b, label in pairs if same_meaning(texts[a], texts[b])]
print(f"without the guard: {sum(same)} of {len(same)} pairs are the same")
print(f"precision: {sum(passed)} of {len(passed)}; recall: {sum(passed)} of {sum(same)}")
