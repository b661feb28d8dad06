import base64
import json

import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def photo(photos):
    return photos("b.png", "a.png").read_bytes()


def talk(*texts):
    return [{"from": ("human", "gpt")[n % 2], "value": text} for n, text in enumerate(texts)]


def chat(*parts):
    return [
        {"role": "system", "content": [{"type": "text", "text": "Be brief."}]},
        {"role": "user", "content": [*parts, {"type": "text", "text": "Why?"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "no"}]},
    ]


def read(dataset):
    return [(item.image, item.question, *item.answers) for item in dataset.items]


@pytest.mark.parametrize("save", ["json", "parquet", "csv"])
@pytest.mark.parametrize(
    "record",
    [
        {"id": "1", "image": "a.png", "conversations": talk("<image>\nWhy?", "no")},
        {"conversations": talk("Picture 1: <img>a.png</img>\nWhy?", "<think>Hm.</think> no")},
        {"images": ["a.png"], "messages": chat({"type": "image"})},
        {"messages": chat({"type": "image", "image": "a.png"})},
        {"messages": chat({"type": "image_url", "image_url": {"url": "a.png"}})},
    ],
)
def test_a_conversation_gives_its_question_and_reply(add, record, save):
    frame = pd.DataFrame([record])
    data = json.dumps([record]) if save == "json" else getattr(frame, f"to_{save}")()
    assert read(add({f"t.{save}": data})) == [("a.png", "Why?", "no")]


def test_an_image_may_be_inside_a_message(add, photo):
    address = f"data:image/png;base64,{base64.b64encode(photo).decode()}"
    record = {"messages": chat({"type": "image_url", "image_url": {"url": address}})}
    dataset = add({"t.jsonl": json.dumps(record)})
    assert dataset.image_path(dataset.items[0]).read_bytes() == photo


def test_each_turn_is_a_question_whose_reply_is_kept_whole(add):
    choice = "Where does the arrow point?\nA. up\nB. down"
    turns = talk("Where?\n<image>", "[1, 2, 3, 4]", choice, "B", "Read the sign.", "a|b")
    assert read(add({"t.json": json.dumps([{"image": "a.png", "conversations": turns}])})) == [
        ("a.png", "Where?", "[1, 2, 3, 4]"),
        ("a.png", choice, "down"),
        ("a.png", "Read the sign.", "a|b"),
    ]


def test_a_turn_that_needs_the_earlier_ones_is_skipped_and_no_other(add):
    alone = [
        "What color is it?",
        "How many dogs are there?",
        "What is the man holding in his hand?",
        "Is it raining?",
        "How many people are skiing?",
        "Is there a cup that is red?",
        "What time of day is it?",
        "What sport is being played?",
        "Who is driving?",
        "Wie viele Hunde gibt es?",
    ]
    leaning = [
        "What color is it?",
        "Why?",
        "How many are there?",
        "And on the left?",
        "What is the color of his shirt?",
        "Is there anything else on the table?",
        "Describe the second one in more detail.",
        "What are they doing?",
        "What is the reason for that?",
        "Are there any more?",
    ]
    turns = talk(*(text for question in alone + leaning for text in (question, "red")))
    dataset = add({"t.json": json.dumps([{"image": "a.png", "conversations": turns}])})
    assert [item.question for item in dataset.items] == alone
    assert ["turns before it" in each.reason for each in dataset.skipped] == [True] * len(leaning)


def test_a_turn_that_may_be_about_several_images_is_skipped(add):
    turns = talk("<image>Why?", "no", "<image>Who?", "me", "Which is larger?", "the first")
    dataset = add({"t.jsonl": json.dumps({"images": ["a.png", "b.png"], "conversations": turns})})
    assert read(dataset) == [("a.png", "Why?", "no"), ("b.png", "Who?", "me")]
    [skipped] = dataset.skipped
    assert skipped.where.endswith("turn 3") and "2 images" in skipped.reason


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"image": None}, "image cell is empty"),
        ({"conversations": []}, "no message from human"),
        ({"conversations": "Hello"}, "not a list of messages"),
    ],
)
def test_a_conversation_without_a_part_is_skipped_with_the_reason(add, change, reason):
    good = {"image": "a.png", "conversations": talk("Why?", "no")}
    dataset = add({"t.json": json.dumps([good, good | change])})
    assert len(dataset.items) == 1 and reason in dataset.skipped[0].reason
