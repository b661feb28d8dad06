"""How answers are judged: `python benchmarks/answers.py [ANNOTATIONS.json]`.

answer_pairs.csv holds 300 distinct pairs of differently written answers: BLIP's answer and the true
one (model), two people's votes (votes), and the true answers to one question about two images (images).
The questions and people's answers are from VQA v2, by the VQA team and its annotators (visualqa.org,
CC BY 4.0). The pairs are model-labelled, with the question in view and the code's verdict unseen: a
pair is the same if someone who knows one to be true would accept the other. The rules were tuned on
other pairs.

With VQA v2's annotations, it also compares our VQA accuracy with the official rule's.
"""

import csv
import json
import re
import sys
from collections import Counter
from pathlib import Path

from cfvqa_core.datasets.text.answers import differ, reworded, same, vqa_accuracy

MARKS = ';/[]"{}()=+\\_-><@`,?!'
NUMBERS = "zero one two three four five six seven eight nine ten".split()
DIGITS = {word: str(number) for number, word in enumerate(NUMBERS)} | {"none": "0"}


def outcome(pair: dict[str, str]) -> str:
    if same(pair["first"], pair["second"]):
        return "right" if pair["label"] == "same" else "wrongly the same"
    if differ(pair["first"], pair["second"]):
        return "right" if pair["label"] == "different" else "wrongly different"
    return "too close to call"


def official_form(answer: str) -> str:
    """The official evaluation's rule. Dropping apostrophes stands in for its list of contractions."""
    text = answer = answer.strip().lower()
    for mark in MARKS:
        joins = f"{mark} " in answer or f" {mark}" in answer or re.search(r"\d,\d", answer)
        text = text.replace(mark, "" if joins else " ")
    words = re.sub(r"\.(?!\d)|'", "", text).split()
    return " ".join(DIGITS.get(word, word) for word in words if word not in ("a", "an", "the"))


def score(matches: int) -> float:
    return min(1.0, round(0.3 * matches, 6))


def agreement(annotations: Path) -> None:
    """Each distinct vote of each question with ten is scored as if a model had given it."""
    records = json.loads(annotations.read_bytes())["annotations"]
    ballots = [[vote["answer"] for vote in record["answers"]] for record in records]
    cases = [(answer, votes) for votes in ballots if len(votes) == 10 for answer in set(votes)]
    by_value = by_wording = 0
    for answer, votes in cases:
        official = score([official_form(vote) for vote in votes].count(official_form(answer)))
        by_value += vqa_accuracy(answer, votes) == official
        by_wording += score(sum(not reworded(answer, vote) for vote in votes)) == official
    print(
        f"the official score, of {len(cases)} answers: {by_value} agree; {by_wording} by wording alone"
    )


if __name__ == "__main__":
    with Path(__file__).with_name("answer_pairs.csv").open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file))
    for source in ("model", "votes", "images"):
        print(source, dict(Counter(outcome(pair) for pair in pairs if pair["source"] == source)))
    print("all", dict(Counter(map(outcome, pairs))))
    if sys.argv[1:]:
        agreement(Path(sys.argv[1]))
