import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfvqa_core import UserError
from cfvqa_core.datasets.readers.answers import read_answers

VOTES = ["red, white", "it's", "stop"]
RECORDS = [{"answer": vote, "answer_confidence": "yes", "answer_id": 1} for vote in VOTES]


def votes_in(cell):
    return read_answers([cell], "votes")[0]


@pytest.mark.parametrize(
    "cell",
    [
        VOTES,
        RECORDS,
        "|".join(VOTES),
        json.dumps(VOTES),
        json.dumps(RECORDS),
        str(VOTES),
        str(tuple(VOTES)),
        str(RECORDS),
        str(np.array(VOTES)),
        str(np.array(RECORDS)),
        repr(np.array(VOTES, dtype=object)),
        str(list(np.array(VOTES))),
        str([VOTES[0], None, VOTES[1], float("nan"), VOTES[2]]),
        'c("red, white", "it\'s", NA, "stop")',
        {"answer": VOTES, "answer_id": [1, 2, 3]},
    ],
)
def test_votes_are_parsed_however_they_were_printed(cell):
    assert votes_in(cell) == VOTES


@pytest.mark.parametrize("cell", ["[2 2 -3]", "[ 2.  2. nan -3.]", "[2.0, 2, -3]", [2.0, 2, -3]])
def test_counts_are_whole_numbers(cell):
    assert votes_in(cell) == ["2", "2", "-3"]


@pytest.mark.parametrize(
    ("cell", "votes"),
    [
        ("[red, dark blue]", ["red", "dark blue"]),
        ("red, blue", ["red, blue"]),
        ("(a) cat", ["(a) cat"]),
    ],
)
def test_text_without_quotes_is_split_only_inside_brackets(cell, votes):
    assert votes_in(cell) == votes


@pytest.mark.parametrize(
    "cell", ["['red', 'bl", "['a' 'b' ... 'z']", [["a"], ["b"]], {"red": 7}, "['a', open('x')]"]
)
def test_votes_that_cannot_be_read_whole_are_refused(cell):
    with pytest.raises(UserError):
        votes_in(cell)


@given(st.lists(st.text("ab ,'\"[]|\\:").map(lambda text: f"x{text}x"), min_size=1, max_size=30))
def test_any_words_survive_numpys_printing(votes):
    assert votes_in(str(np.array(votes))) == votes
