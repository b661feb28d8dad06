import json
from string import ascii_uppercase

import pytest

from cfvqa_core import UserError
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.text.choices import split_choices

ASKED = "Which?\nA. red\nB. blue"


@pytest.fixture
def rows(add, photos):
    """Adds a table of these changes to one plain row."""
    photos("a.png")

    def added(*changes, **said):
        records = ({"image": "a.png", "question": "Which?"} | change for change in changes)
        return add({"t.jsonl": "\n".join(map(json.dumps, records))}, **said)

    return added


@pytest.mark.parametrize(
    "row",
    [
        {"A": "red", "B": "blue", "C": None, "D": "NA", "answer": "B"},
        {"A": "red", "B": "", "C": "blue", "answer": "C"},
        {"option_1": "red", "option_2": "blue", "answer": "(b)"},
        {"choices": ["red", "blue"], "answer": "B. blue"},
        {"choices": ["red", "blue"], "answer": 2},
        {"choices": ["red", "blue"], "answer": "Blue."},
        {"choices": {"label": ["A", "B"], "text": ["red", "blue"]}, "answer": "B"},
        {"options": "['A. red', 'B. blue']", "answer": "B"},
        {"options": {"A": "red", "B": "blue"}, "answer": "B"},
        {"options": "(a) red (b) blue", "answer": "(b)"},
        {"options": "A. red | B. blue", "answer": "The answer is B."},
        {"options": "red; blue", "answer": "b"},
        {"question": ASKED, "answer": "B"},
        {"question": ASKED, "choices": ["red", "blue"], "answer": "B"},
    ],
)
def test_choices_join_the_question_and_the_answer_is_a_choices_text(rows, row):
    [item] = rows(row).items
    assert (item.question, item.answers) == (ASKED, ("blue",))


@pytest.mark.parametrize(
    "question",
    [
        "Which?\n(A) red\n(B) blue\n\nGive the letter.",
        "Is it (a) red, or (b) blue?",
        "Which? A. red B. blue. Answer with a letter.",
        "哪个\nA、red\nB、blue",
    ],
)
def test_a_questions_own_choices_stay_as_they_were_written(rows, question):
    [item] = rows({"question": question, "answer": "B"}).items
    assert (item.question, item.answer) == (question, "blue")


def test_a_question_may_have_26_choices(rows):
    choices = {letter: f"it\u2019s {letter * 2}," for letter in ascii_uppercase}
    [item] = rows(choices | {"answer": "Z"}).items
    assert item.answer == split_choices(item.question)[1]["Z"] == "it's ZZ,"


@pytest.mark.parametrize(
    ("choices", "answer", "text"),
    [(["3", "2"], 2, "2"), (["blue", "red"], 0, "blue"), (["up", "NA"], "B", "NA")],
)
def test_choices_that_look_like_places_or_gaps_are_told_from_them(rows, choices, answer, text):
    assert rows({"choices": choices, "answer": answer}).items[0].answer == text


@pytest.mark.parametrize("answer", ["D", "A,B", 1, "pink"])
def test_an_unclear_choice_is_not_guessed(rows, answer):
    with pytest.raises(UserError, match="choice"):
        rows({"choices": ["red", "blue", "green"], "answer": answer})


def test_answers_given_without_the_choices_are_asked_without_them(rows):
    [item] = rows({"choices": ["cab", "bus"], "direct_answers": ["taxi"] * 3}).items
    assert (item.question, item.answer) == ("Which?", "taxi")


def test_letters_with_no_choices_are_remarked_on(rows):
    assert "choices" in rows({"answer": "B"}).notes[0]


@pytest.mark.parametrize(
    ("row", "kind", "votes", "accepted"),
    [
        ({"answer": ["NPL", "npl", "Norvale"]}, None, ("NPL",), ("NPL", "npl", "Norvale")),
        ({"answer": "['NPL', 'Norvale']"}, None, ("NPL",), ("NPL", "Norvale")),
        ({"answer": ["red"]}, None, ("red",), ()),
        ({"answer": ["red", "red", "pink"]}, None, ("red", "red", "pink"), ()),
        ({"answer": ["yes", "no"]}, None, ("yes", "no"), ()),
        ({"answer": "red|pink"}, None, ("red", "pink"), ()),
        ({"answer1": "red", "answer2": "pink"}, None, ("red", "pink"), ()),
        ({"answer": ["red", "pink"]}, "votes", ("red", "pink"), ()),
        ({"answer": "red|red|pink"}, "accepted", ("red",), ("red", "pink")),
        ({"answer": "[2, 2]"}, None, ("2", "2"), ()),
        ({"answer": "[2, 3]"}, "votes", ("2", "3"), ()),
    ],
)
def test_several_answers_are_votes_or_each_right(rows, row, kind, votes, accepted):
    [item] = rows(row, answers=kind).items
    assert (item.answer, item.answers, item.accepted) == (votes[0], votes, accepted)


def test_an_interval_is_one_answer(rows):
    intervals = ["[0, 1]", "[-2.5,7]", "(0, 1]", "[1/2, \\infty]", "[0, 1] U [2, 3]", "|x|"]
    dataset = rows(*({"question": f"Range {n}?", "answer": a} for n, a in enumerate(intervals)))
    assert [(item.answers, item.accepted) for item in dataset.items] == [
        ((each,), ()) for each in intervals
    ]


def test_a_panel_of_whom_no_two_agree_still_votes(rows):
    agreed = ({"question": f"Sign {n}?", "answers": ["stop"] * 10} for n in range(9))
    item = rows({"answers": list("abcdefghij")}, *agreed).items[0]
    assert (len(item.answers), item.accepted) == (10, ())


def test_repeated_rows_can_be_said_to_be_each_right(rows):
    dataset = rows({"answer": "NPL"}, {"answer": "Norvale"}, answers="accepted")
    assert dataset.items[0].accepted == ("NPL", "Norvale") and "contradict" not in str(
        dataset.notes
    )


def test_a_list_in_a_data_set_of_the_first_format_stays_votes(workspace, rows):
    folder = rows({"answer": ["red", "pink"]}, answers="votes").folder
    stored = json.loads((folder / "items.jsonl").read_text())
    del stored["accepted"]
    (folder / "items.jsonl").write_text(json.dumps(stored))
    (folder / "dataset.json").write_text('{"format": 1, "maps_by": "human", "skipped": []}')
    [item] = open_dataset(workspace, "mine").items
    assert (item.answers, item.accepted) == (("red", "pink"), ())


def test_questions_that_differ_by_a_sign_a_mark_or_a_choice_stay_apart(rows):
    formulas = "x+1 x-1 x/1 x*1 x-y x/y -5 5 5% 5! 1.2 1:2 (x+1)*2 x+1*2 x<1 x>1 [0,1] (0,1)"
    formulas += " f(x) f'(x) f''(x)"
    words = "หมู หมี कल कील عَلِم عُلِم"
    questions = [f"Is it {each}?" for each in f"{formulas} {words}".split()]
    questions += [ASKED, "Which?\nA. blue\nB. red", "Which?\nA. +\nB. -", "Which?\nA. -\nB. +"]
    dataset = rows(*({"question": question, "answer": "red"} for question in questions))
    assert [item.question for item in dataset.items] == questions
    assert len(dataset.by_question) == len(questions)
