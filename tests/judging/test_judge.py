import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfvqa_core.datasets.items import Item
from cfvqa_core.judging.entailment import Entailment, can_read, local_judge
from cfvqa_core.judging.judge import RULES, Judge
from cfvqa_core.judging.votes import vqa_accuracy
from cfvqa_core.models.vqa.answer import Answer

PLATE = "What is on the plate?\nA. a fork\nB. a pear\nC. a key"
MANY = "Which is it?\n" + "\n".join(
    f"{letter}. kind {n}x" for n, letter in enumerate("ABCDEFGHIJKL")
)
CUPS, DOG, BUS = "How many cups are there?", "Is there a dog?", "What color is the bus?"
HOLDING = "What is the man holding?"

RIGHT = [
    (DOG, "yes", "Yes, there is a dog by the door."),
    (DOG, "yes", "**Yes**"),
    (DOG, "yes", "There is a dog on the sofa."),
    (DOG, "yes", "No doubt about it: yes."),
    (DOG, "no", "There is no dog in this picture."),
    (DOG, "no", "I don't see a dog here."),
    (DOG, "no", "<think>Yes, it looks like one. Wait.</think>No"),
    (DOG, "no", "[THINK]yes?[/THINK] No.</s>Yes"),
    (DOG, "no", "It has whiskers and pointed ears, so it is a cat.\n\nAnswer: no"),
    (DOG, "1", "Yes<|im_end|>"),
    (DOG, "False", "Nope"),
    ("Are there more cats than dogs?", "no", "There are more dogs than cats."),
    (CUPS, "3", "three"),
    (CUPS, "3", "There are 3 cups: 2 on the left and 1 on the right."),
    (CUPS, "3", "I see 2 on the left and 1 on the right, so there are 3."),
    (CUPS, "3", "Two are red. One is blue. That makes three."),
    (CUPS, "3", "There are not 2 cups, but 3."),
    (CUPS, "3", "1. A red cup\n2. A blue cup\n3. A mug\n\nThere are 3 cups in total."),
    (CUPS, "3", "2 + 1 = 3"),
    (CUPS, "3", r"Counting 1, 2 and so on gives $\boxed{3}$"),
    (CUPS, "3", "<answer>3</answer>"),
    (CUPS, "0", "There are no cups."),
    (CUPS, "0", "None."),
    (CUPS, "3", "There are 2 plates and 3 cups."),
    (CUPS, "3", "There are 3 cups. So it seems to be a busy morning, with 2 guests."),
    (CUPS, "3", "There are 2 cups on the left. There is 1 cup on the right. That makes three."),
    (
        "What is the total?",
        "23",
        "Step 1: the dish is $11.\nStep 2: the jar is $12.\nStep 3: it comes to $23.",
    ),
    ("What is the total?", "23", "Adding 11 and 12, we get 23."),
    (DOG, "yes", "Yes, a poodle. So no, it is not a cat."),
    (DOG, "yes", "yes\n\nQuestion: Is there a cat? Answer: no"),
    (HOLDING, "kite", "I'm not sure, but it is a kite."),
    (CUPS, "3", "It is hard to tell, but there are 3."),
    (PLATE, "a pear", '{"answer": "B"}'),
    (PLATE, "a pear", "Of (A), (B) and (C), the one that fits is (B)."),
    ("How many of the 5 cups are red?", "2", "Of the 5 cups, 2 are red."),
    ("How many of the 5 cups are red?", "5", "All 5 cups are red."),
    ("What is the ratio?", "0.67", "About 0.6667"),
    ("What is the ratio?", "0.5", "1/2"),
    ("What share is red?", "0.25", "25%"),
    ("What is the total?", "1200", "It comes to $1,200.00."),
    ("What time is it?", "10:30", "It is half past ten."),
    (PLATE, "a pear", "B"),
    (PLATE, "a pear", "b)"),
    (PLATE, "a pear", "A pear."),
    (PLATE, "a pear", "**B. a pear**"),
    (PLATE, "a pear", "I think it is B."),
    (PLATE, "a pear", "It is not a fork. There is a pear on the plate."),
    (PLATE, "a pear", "Option A is a tool and option C opens doors. So the answer is (B)."),
    (PLATE, "B", "a pear"),
    (MANY, "kind 11x", "The answer is L."),
    (MANY, "kind 8x", "I"),
    ("Open or shut? (a) Open (b) Shut", "(b)", "Shut"),
    ("Is the cup left or right of the bowl?", "left", "The cup is on the left."),
    (BUS, "red", "The bus in the picture is red."),
    (BUS, "gray", "Grey"),
    (BUS, "red and white", "white, red"),
    (BUS, "red", "It is not blue; it is red."),
    ("What color is the cup by the blue bowl?", "red", "The cup by the blue bowl is red."),
    (HOLDING, "hot dog", "Hotdogs."),
    (HOLDING, "umbrella", "The man is holding an umbrella."),
]
WRONG = [
    (DOG, "yes", "No, I can only see a cat."),
    (DOG, "yes", "banana"),
    (DOG, "no", "banana"),
    (DOG, "yes", "Yes or no."),
    (DOG, "no", "yes no"),
    (DOG, "yes", DOG),
    (DOG, "no", "I cannot tell whether there is a dog."),
    (DOG, "yes", "<think>Yes, I think so, but let me"),
    (CUPS, "2", "yes"),
    (CUPS, "2", "2.4"),
    (CUPS, "2", "2 or 3"),
    (CUPS, "1", "1, 2, 3, 4, 5"),
    (CUPS, "2", "There are 3 cups, 2 of them red."),
    (CUPS, "2", "There are 12 cups."),
    ("What is the balance?", "5", "-5"),
    ("What time is it?", "9 am", "9 pm"),
    (PLATE, "a fork", "A pear."),
    (PLATE, "a fork", "A key is on the plate, not a fork."),
    (PLATE, "a fork", "A or B"),
    (PLATE, "a fork", "a fork, a pear, a key"),
    (MANY, "kind 8x", "I think it is C."),
    ("Is the cup left or right of the bowl?", "left", "On the right, not the left."),
    (BUS, "red", "The bus is blue, beside a red car."),
    (BUS, "red", "red orange yellow green blue"),
    (BUS, "red", "It is red or blue."),
    (HOLDING, "umbrella", "He is not holding an umbrella. He has a kite."),
    (HOLDING, "umbrella", "kite, bat, umbrella, phone"),
    (HOLDING, "umbrella", "It may be an umbrella or a cane."),
    (HOLDING, "umbrella", "kite and umbrella"),
    ("นี่คือสัตว์อะไร", "หมู", "หมี"),
]


def never_asked(pairs):
    raise AssertionError(f"the entailment model was asked about {pairs}")


WITHOUT_A_MODEL = Judge(Entailment(never_asked))


@pytest.mark.parametrize(("question", "truth", "reply"), RIGHT)
def test_a_right_reply_is_read_by_the_rules(question, truth, reply):
    assert WITHOUT_A_MODEL.right(question, reply, [truth]).holds


@pytest.mark.parametrize(("question", "truth", "reply"), WRONG)
def test_a_wrong_or_hedging_reply_earns_nothing(question, truth, reply):
    assert not WITHOUT_A_MODEL.right(question, reply, [truth]).holds


@pytest.mark.parametrize(
    ("said", "failure"),
    [
        (Answer(" \n"), "empty"),
        (Answer("<|im_end|>"), "empty"),
        (Answer("I'm sorry, but I can't help with identifying people."), "refused"),
        (Answer("The image does not provide enough information."), "refused"),
        (Answer("umbrella", failure="filtered"), "filtered"),
    ],
)
def test_a_reply_that_gives_no_answer_fails_by_its_cause(said, failure):
    verdict = WITHOUT_A_MODEL.of(said, Item("i", "a.jpg", HOLDING, "umbrella", ("umbrella",)))
    assert (verdict.holds, verdict.failure, verdict.outcome) == (False, failure, None)


def test_declining_is_right_where_the_question_has_no_answer():
    assert RULES.right(HOLDING, "I cannot tell from this picture.", ["unanswerable"]).holds


def test_any_accepted_answer_is_right():
    item = Item(
        "i", "a.jpg", "Who sent it?", "Acme Ltd", ("Acme Ltd",), accepted=("Acme Ltd", "AL")
    )
    assert RULES.of(Answer("AL"), item).outcome is True


def test_a_reply_that_one_voter_gave_is_wrong_but_unsure():
    verdict = RULES.of(Answer("3"), Item("i", "a.jpg", CUPS, "2", ("2",) * 9 + ("3",)))
    assert (verdict.holds, verdict.sure) == (False, False)


@pytest.mark.parametrize(
    ("question", "before", "after", "differs"),
    [
        ("Is there a cup?", "Yes, there is a cup.", "Yes, I can see a cup on the table.", False),
        ("Is there a cup?", "Yes.", "There is no cup.", True),
        (CUPS, "two", "There are 2 cups.", False),
        (CUPS, "I count 2.", "I count 3.", True),
        (PLATE, "B", "It is a pear.", False),
        (BUS, "The bus is red.", "red", False),
        (BUS, "The bus is red.", "The bus is blue.", True),
        (HOLDING, "kite", "", False),
    ],
)
def test_only_another_answer_is_a_change(question, before, after, differs):
    assert WITHOUT_A_MODEL.same(question, before, after).differs is differs


PIECES = [reply for _, _, reply in RIGHT + WRONG] + [
    "",
    "\n",
    "1/0",
    "9" * 40,
    "(",
    "\\boxed{",
    "?",
]
any_reply = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=3).map(" ".join)


@given(st.sampled_from(RIGHT), any_reply, any_reply)
def test_any_text_gets_a_verdict_and_order_does_not_matter(case, first, second):
    question, truth, _ = case
    assert RULES.right(question, first, [truth]).holds in (True, False)
    assert RULES.same(question, first, second).holds == RULES.same(question, second, first).holds


def test_vqa_accuracy_steps():
    scores = [vqa_accuracy("Cat.", ["cat"] * n + ["dog"] * (10 - n)) for n in range(6)]
    assert scores == [0, 0.3, 0.6, 0.9, 1, 1]


def test_a_count_saved_as_a_float_scores_as_the_count():
    assert vqa_accuracy("two", ["2.0"] * 10) == 1


def test_only_english_can_be_read():
    asked = ["Is hygiene important?", "Was hält der Mann?", "¿Qué animal es?", "これは何ですか"]
    assert [can_read(question) for question in asked] == [True, False, False, False]


def test_the_entailment_model_settles_open_answers_once(workspace, workers, monkeypatch):
    def verdicts():
        judge, sitting = local_judge(workspace, workers), "What is the cat sitting on?"
        return [
            judge.right(sitting, "sofa", ["couch"]).holds,
            judge.right(sitting, "The cat has curled up on a wooden bench.", ["couch"]).holds,
            judge.right("What animal is this?", "an animal", ["dog"]).holds,
            judge.right("Is the door open?", "The door is closed.", ["no"]).holds,
            judge.same(HOLDING, "He is holding a kite.", "A kite is in his hands.").holds,
            judge.same(HOLDING, "He is holding a kite.", "He is holding a pizza.").holds,
        ]

    assert verdicts() == [True, False, False, True, True, False]
    monkeypatch.setattr(workers, "run", never_asked)
    assert verdicts() == [True, False, False, True, True, False]
