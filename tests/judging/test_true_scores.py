import csv
import json

import pytest
from blocks import with_blocks
from fakes import block_image
from harness import cfvqa
from hypothesis import given
from hypothesis import strategies as st
from planted import sharp_eyed

from cfvqa_core import evaluate
from cfvqa_core.api.data import add_dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.answering import judged
from cfvqa_core.evaluation.records import Question
from cfvqa_core.evaluation.store import open_report, own_folder
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.views.model_report.sections import as_text

ITEMS = [
    Item(f"i{n}", f"{n}.jpg", question, votes[0], votes)
    for n, (question, votes) in enumerate(
        [
            ("Is it day?", ("yes",) * 10),
            ("Is it wet?", ("no",)),
            ("Is it new?", ("yes", "no") * 5),
            ("How many cups?", ("2",) * 8 + ("3",) * 2),
            ("What color is it?", ("red",)),
            ("What is he holding?", ("kite",) * 10),
        ]
    )
]
SPOILT = [
    "",
    "banana",
    "It is something else altogether.",
    "I cannot help with that.",
    "maybe 7 or 9",
]
spoilt = st.sampled_from([*map(Answer, SPOILT), Answer("yes", failure="filtered")])


def figures(said):
    questions = [
        Question(each.id, each.image, each.question, each.answer, "", 0, True) for each in ITEMS
    ]
    replies = [judged(RULES, *pair) for pair in zip(said, ITEMS, strict=True)]
    found = scores.accuracy(scores.answered(questions, replies))
    return found.questions, found.value, sum(scores.vqa_scores(replies))


@given(st.data())
def test_making_any_replies_worse_never_raises_a_score(data):
    before = [data.draw(st.just(Answer(item.answer)) | spoilt) for item in ITEMS]
    after = [data.draw(st.just(said) | spoilt) for said in before]
    (counted, *better), (still_counted, *worse) = figures(before), figures(after)
    assert counted == still_counted == 5
    assert worse[0] <= better[0] and worse[1] <= better[1]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return with_blocks(tmp_path_factory.mktemp("scored"))


def wordy(image, question):
    """Right on red, wrong on green, and with nothing to say on blue."""
    said = {
        "red": "**Red.** It is a small square.",
        "green": "I would say that it is painted blue.",
    }
    return said.get(sharp_eyed(image, question), "")


def test_a_wordy_models_report_counts_every_question(place):
    report = evaluate("blocks", wordy, workspace=place.root)
    (model,) = report.to_dict()["models"]
    assert [model[key] for key in ("scored", "right", "wrong", "failed")] == [144, 48, 48, 48]
    assert "48 right, 48 wrong, 48 failed and 0 set apart. It is right on 33% of 144" in str(report)
    rows = report.answers.set_index("true_answer")
    assert set(rows.model_reply["red"]) == {"**Red.** It is a small square."}
    assert set(rows.model_answer["green"]) == {"blue"} and set(rows.failure["blue"]) == {"empty"}
    assert set(rows.judged_by["red"]) == {"colour"} and not rows.correct.isna().any()


def test_a_wordy_model_builds_a_study_with_true_outcomes(build):
    study = build(model="planted:chatty", groups=["CG-RandIQ"])
    assert all(each.outcome == (each.truth != "green") for each in study.episodes.pool)
    assert all(each.test.answer.startswith("As far as I can see") for each in study.episodes.pool)
    assert study.manifest.skipped["unclear"] and "Judge: cross-encoder/" in study.made_with


def test_too_few_questions_are_not_said_to_show_no_weakness(place):
    said = str(evaluate("blocks", wordy, questions=9, workspace=place.root))
    assert "no group of questions was large enough" in said and "No weakness held up" not in said


@pytest.fixture(scope="module")
def german(place):
    folder = place.root / "german"
    folder.mkdir()
    rows = [("image", "question", "answer")]
    for number, truth in enumerate(["Regenschirm", "Sofa"]):
        block_image(number)[0].save(folder / f"{number}.png")
        rows.append((f"{number}.png", f"Was ist auf dem Bild Nummer {number} zu sehen?", truth))
    with (folder / "questions.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    add_dataset(place, "german", folder)
    return lambda _, question: (
        "Kein Regenschirm, sondern ein Hut." if "0" in question else "Eine Couch."
    )


def test_a_language_that_the_judge_cannot_read_is_told_first(place, german):
    first_line = str(evaluate("german", german, workspace=place.root)).splitlines()[0]
    assert "reads only English" in first_line and "Name a chat model" in first_line


def test_a_function_can_judge_in_the_local_judges_place(place, german):
    def referee(image, prompt):
        return "Yes." if "Couch" in prompt and "Sofa" in prompt else "No."

    report = evaluate("german", german, judge=referee, workspace=place.root)
    rows = report.answers.set_index("true_answer")
    assert rows.correct.to_dict() == {"Regenschirm": False, "Sofa": True}
    assert all("referee" in name for name in rows.judged_by) and "only English" not in str(report)


def test_a_report_from_the_old_scoring_opens_as_out_of_date(place):
    name = evaluate("blocks", wordy, questions=3, workspace=place.root).report.name
    path = own_folder(place, name) / "report.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 1}))
    assert as_text(open_report(place, name)).startswith("This report is out of date.")


def test_a_rewording_shows_where_the_model_looks_but_is_no_change(blocks, tmp_path):
    block_image(0)[0].save(tmp_path / "block.png")
    given = ("--model", "planted:rewording", "--regions", "boxes", "--inpainter", "telea")
    made = cfvqa(
        blocks, "generate", tmp_path / "block.png", "Is it day?", *given, "--out", tmp_path / "out"
    )
    assert (made["edits"]["max"]["answer"], made["edits"]["max"]["changed"]) == (
        "Yes, it is bright.",
        False,
    )
