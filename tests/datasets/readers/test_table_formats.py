import datetime
import io
import json

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

from cfvqa_core import UserError
from cfvqa_core.datasets.readers import text_files
from cfvqa_core.datasets.readers.tables import read_table

HEADER = ["image", "question", "answer"]
ROWS = [
    ["pics/a.png", "Café, or not?", "Na"],
    ["pics/b.png", "How many?", "2"],
    ["pics/b.png", "Who?", "none"],
]
CLEAN = 'image,question,answer\npics/a.png,"Café, or not?",Na\npics/b.png,How many?,2\npics/b.png,Who?,none\n'
SEMICOLONS = "File Name;Question ;ANSWER\n" + "".join(";".join(row) + "\n" for row in ROWS)
FRAME = pd.DataFrame(ROWS, columns=HEADER)
RECORDS = FRAME.to_dict("records")


def workbook(*sheets, formats=()):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
    book.save(buffer)
    return buffer.getvalue()


SAVED = {
    "clean.csv": CLEAN,
    "excel.csv": f"sep=;\nMy data;;\n;;\n{SEMICOLONS};;\n".replace("\n", "\r\n").encode("cp1252"),
    "bom.csv": CLEAN.replace("pics/", "C:\\Users\\me\\PICS\\").encode("utf-8-sig"),
    "unicode.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "indexed.csv": FRAME.to_csv(),
    "book.xlsx": workbook([["My data"], [], HEADER, ROWS[0], [*ROWS[1][:2], 2.0], ROWS[2]]),
    "rows.jsonl": "\n\n".join(
        json.dumps({"image": i, "question": q, "answers": [a]}) for i, q, a in ROWS
    ),
    "list.json": json.dumps(RECORDS, indent=1).encode("utf-16"),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    **{
        f"{kind}.json": FRAME.to_json(orient=kind)
        for kind in ("columns", "index", "split", "table")
    },
    "rows.parquet": FRAME.to_parquet(),
    "misnamed.csv": FRAME.to_parquet(),
}


@pytest.fixture(autouse=True)
def pics(photos):
    photos("pics/a.png", "pics/b.png")


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_save_them_read_alike(add, name):
    dataset = add({name: SAVED[name]})
    assert [[f"pics/{item.image}", item.question, item.answer] for item in dataset.items] == ROWS
    assert not dataset.skipped


def test_an_accent_far_down_a_windows_file_is_read_and_the_encoding_named(add):
    text = (
        "image,question,answer,notes\n"
        + f"a.png,Why?,no,{'x' * 300_000}\n"
        + "b.png,Where?,café,\n"
    )
    dataset = add({"t.csv": text.encode("cp1252")})
    assert dataset.items[1].answer == "café" and "1252" in dataset.notes[0]


def test_a_quoted_cell_may_hold_line_breaks_and_separators(add):
    dataset = add({"t.csv": 'image,question,answer\na.png,"Red, green, or blue?\nOne word.",red\n'})
    assert [item.question for item in dataset.items] == ["Red, green, or blue?\nOne word."]


@pytest.mark.parametrize("later", ["Who?", '"Who, then?"'])
def test_an_unclosed_quote_costs_only_its_own_row(add, later):
    dataset = add(
        {"t.csv": f'image,question,answer\na.png,"Why?,no\nb.png,How?,so\nb.png,{later},me\n'}
    )
    assert [item.answer for item in dataset.items] == ["so", "me"]
    assert [each.where for each in dataset.skipped] == ["t.csv, line 2"]


def test_a_broken_line_of_json_costs_only_its_own_row(add):
    lines = [json.dumps(record) for record in RECORDS]
    dataset = add({"t.jsonl": "\n".join([lines[0], lines[1][:30], lines[2]])})
    assert len(dataset.items) == 2 and dataset.skipped[0].where == "t.jsonl, line 2"


@pytest.mark.parametrize("wrap", ["{}", '{{"data": {}}}'])
def test_skipped_records_on_one_line_are_named_by_place_and_id(add, wrap):
    gone = RECORDS[0] | {"image": "gone.png"}
    dataset = add({"t.json": wrap.format(json.dumps([gone, RECORDS[0], gone | {"id": "q7"}]))})
    assert [each.where for each in dataset.skipped] == [
        "t.json, record 1",
        "t.json, record 3 (id q7)",
    ]


def test_a_list_on_one_line_that_is_cut_short_says_that_the_rest_is_lost(add):
    [skipped] = add({"t.json": json.dumps(RECORDS)[:-10]}).skipped
    assert skipped.where == "t.json, record 3" and "rest of that line" in skipped.reason


def test_excels_percentages_and_times_read_as_they_were_typed(add):
    rows = [HEADER, ["a.png", "How full?", 0.07], ["a.png", "When?", datetime.time(9, 5)]]
    dataset = add({"t.xlsx": workbook(rows, formats={"C2": "0%"})})
    assert [item.answer for item in dataset.items] == ["7%", "9:05"]


def test_a_second_sheet_of_questions_is_named_as_not_read(add):
    dataset = add({"t.xlsx": workbook([HEADER, ROWS[0]], [HEADER, ROWS[1]])})
    assert len(dataset.items) == 1 and "sheet Sheet2" in dataset.skipped[0].where


def test_the_hubs_class_numbers_give_their_names(add, folder):
    features = {"label": {"_type": "ClassLabel", "names": ["no", "yes"]}}
    table = pyarrow.table({"image": ["a.png"], "question": ["Is it?"], "label": [1]})
    described = table.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pyarrow.parquet.write_table(described, folder / "t.parquet")
    assert add().items[0].answer == "yes"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.parquet", SAVED["rows.parquet"][:-20], "not a whole Parquet"),
        ("t.parquet", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("t.xlsx", SAVED["book.xlsx"][:900], "not a readable workbook"),
        ("t.csv", bytes(range(256)) * 4, "not text"),
        ("t.csv", "", "no column for"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(add, name, data, cause):
    with pytest.raises(UserError, match=cause):
        add({name: data})


@pytest.mark.parametrize("limit", ["MAX_ROW", "MAX_LINES", "MAX_BYTES"])
def test_a_table_over_a_limit_is_refused(add, monkeypatch, limit):
    monkeypatch.setattr(text_files, limit, 3)
    with pytest.raises(UserError, match="over"):
        add({"t.csv": CLEAN})


def test_any_table_counts_missing_value_markers_as_empty(folder):
    (folder / "t.csv").write_text("who,said\nNA,none\n#N/A,None\nnan,0\n")
    rows = read_table(folder / "t.csv", {"who": "who", "said": "said"}, ["who", "said"])
    assert [(row.get("who"), row.get("said")) for row in rows] == [
        ("", "none"),
        ("", "None"),
        ("", "0"),
    ]


def test_a_fence_or_a_comment_around_json_is_no_row(add):
    dataset = add({"t.json": f"```json\n// mine\n{SAVED['index.json']}\n```\n"})
    assert len(dataset.items) == 3 and not dataset.skipped


def test_broken_json_is_refused_with_its_line(add):
    with pytest.raises(UserError, match="broken on line 3"):
        add({"t.json": '{\n"0": {"image": "a.png",\n}}'})
