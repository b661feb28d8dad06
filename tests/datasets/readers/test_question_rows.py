import base64
import json

import pandas as pd
import pytest

from cfvqa_core import UserError
from cfvqa_core.datasets.dataset import dataset_names
from cfvqa_core.datasets.readers import question_table

GOOD = {"image": "a.png", "question": "Why?", "answer": "no"}


@pytest.fixture(autouse=True)
def photo(photos):
    return photos("b.png", "a.png").read_bytes()


def lines(*records):
    return {"t.jsonl": "\n".join(map(json.dumps, records))}


@pytest.mark.parametrize(
    "header", ["img_name,query,gt_answer", "image_id,text,label", "Picture,Prompt,Ground truth"]
)
def test_columns_go_by_their_usual_names(add, header):
    [item] = add({"t.csv": f"{header}\na.png,Why?,no\n"}).items
    assert (item.image, item.question, item.answers) == ("a.png", "Why?", ("no",))


def test_a_label_column_beside_the_answers_is_an_extra(add):
    [item] = add({"t.csv": "image,question,answer,label,age\na.png,Why?,no,pets,NA\n"}).items
    assert (item.answers, item.extra) == (("no",), {"label": "pets"})


def test_the_top_answer_counts_only_where_there_are_no_votes(add):
    rows = [GOOD | {"answers": ["no", "yes"]}, GOOD | {"question": "Who?", "answers": []}]
    assert [item.answers for item in add(lines(*rows)).items] == [("no", "yes"), ("no",)]


def test_a_missing_column_is_named_and_nothing_is_added(workspace, add):
    with pytest.raises(UserError, match="no column for: answer"):
        add({"t.csv": "image,question,verdict\na.png,Why?,no\n"})
    assert dataset_names(workspace) == ["sample"] and not list(workspace.datasets.iterdir())


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("id,image,question\n1,a.png,Why?\n", {}),
        ("image,question,answer\na.png,Why?,NA\na.png,Why?,\n", {}),
        ("image,question,A,B,answer\na.png,Why?,rain,sun,\n", {}),
        ("image,question,site\na.png,Why?,north\n", {"answer": []}),
    ],
)
def test_a_question_with_no_true_answer_is_kept(add, table, columns):
    dataset = add({"t.csv": table}, columns=columns)
    [item] = dataset.items
    assert (item.answer, item.answers, item.truth_from) == ("", (), "")
    assert "no true answer to 1 question" in dataset.notes[0]


@pytest.mark.parametrize("answers", [("", "no"), ("no", "")])
def test_a_repeated_row_without_an_answer_is_no_vote(add, answers):
    [item] = add(lines(*(GOOD | {"answer": answer} for answer in answers))).items
    assert (item.answers, item.truth_from) == (("no",), "table")


def test_a_column_called_role_is_the_users_own_unless_the_table_was_exported(add):
    [item] = add(lines(GOOD | {"role": "sham", "object": "cup"})).items
    assert (item.extra, item.about.role) == ({"role": "sham", "object": "cup"}, "")


def test_two_headers_for_one_column_are_not_guessed_between(add):
    with pytest.raises(UserError, match="'gt' and 'target' could each be the answer"):
        add({"t.csv": "image,question,gt,target\na.png,Why?,no,yes\n"})


def test_the_user_can_say_which_column_is_which(add):
    table = {"t.csv": "scan;asked;answer;Dr A;Dr B\na.png;Why?;model's;no;yes\n"}
    columns = {"image": ["scan"], "question": ["Asked"], "answer": ["Dr A", "Dr B"]}
    [item] = add(table, columns=columns).items
    assert (item.answers, item.extra) == (("no", "yes"), {"answer": "model's"})


def test_a_mistyped_choice_of_column_gets_a_suggestion(add):
    with pytest.raises(UserError, match="Did you mean 'truth'"):
        add({"t.csv": "image,question,truth\na.png,Why?,no\n"}, columns={"answer": ["truht"]})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"truth_from": "Ada"}, "truth_from is none of"),
        ({"question": "#N/A"}, "marks a missing value"),
        ({"image": ["a.png", "b.png"]}, "2 images"),
        ({"image": "['a.png', 'b.png']"}, "2 images"),
        ({"question": ["Why?", "Who?"]}, "several questions"),
        ({"answer": "x" * 20_001}, "answers to 20,000"),
        ({"attention": "t.jsonl"}, "not an image"),
        ({"image": "A" * 400}, "embedded image is damaged"),
    ],
)
def test_a_row_that_cannot_be_kept_whole_is_skipped_with_the_reason(add, change, reason):
    dataset = add(lines(GOOD | {"image": "b.png"}, GOOD | change))
    assert len(dataset.items) == 1 and reason in dataset.skipped[0].reason


@pytest.mark.parametrize("spell", ["{}", "data:image/png;base64,{}", "b'{}'"])
def test_an_image_in_base64_is_stored_as_it_was(add, photo, spell):
    cell = spell.format(base64.b64encode(photo).decode())
    dataset = add({"t.tsv": f"image\tquestion\tanswer\n{cell}\tWhy?\tno\n"})
    assert dataset.image_path(dataset.items[0]).read_bytes() == photo


@pytest.mark.parametrize("save", ["to_parquet", "to_csv"])
def test_embedded_images_that_share_a_name_stay_apart(add, folder, photo, save):
    other = (folder / "b.png").read_bytes()
    frame = pd.DataFrame(
        [GOOD | {"image": {"bytes": data, "path": "../x.png"}} for data in (photo, other)]
    )
    dataset = add({"t.csv": getattr(frame, save)()})
    assert [dataset.image_path(item).read_bytes() for item in dataset.items] == [photo, other]


def test_a_row_may_give_the_index_of_the_row_that_embeds_its_image(add, photo):
    cell = base64.b64encode(photo).decode()
    dataset = add(
        {"t.tsv": f"index\timage\tquestion\tanswer\n7\t{cell}\tWhy?\tno\n8\t7\tWho?\tme\n"}
    )
    assert (len(dataset.items), len(dataset.by_image)) == (2, 1)


def test_too_many_rows_are_refused(add, monkeypatch):
    monkeypatch.setattr(question_table, "MAX_ROWS", 2)
    with pytest.raises(UserError, match="Add a part"):
        add(lines(GOOD, GOOD, GOOD))
