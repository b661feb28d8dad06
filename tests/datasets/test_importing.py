import csv
import subprocess
import sys

import pytest
from harness import cfvqa

from cfvqa_core import UserError
from cfvqa_core.api.data import add_dataset, preview, start_table
from cfvqa_core.datasets.dataset import dataset_names, open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.datasets.readers.layouts import Source

HEADER = "image,question,answer\n"


def test_bad_rows_are_named_and_the_rest_goes_on(workspace, folder, photos):
    (folder / "broken.jpg").write_bytes(as_shown(photos("../outside.png", "b.png", "a.png"))[:300])
    good = "a.png,Who?,me\nb.png,Who?,you\nb.png,How?,so\n"
    bad = "broken.jpg,Why?,no\ngone.png,Why?,no\n../outside.png,Why?,no\na.png,,no\n"
    bad += "a.png,Red, or blue?,red\n"
    (folder / "t.csv").write_text(HEADER + good + bad)
    result = cfvqa(workspace, "data", "add", "mine", folder / "t.csv")
    assert (result["items"], result["images"]) == (3, 2)
    assert [each["where"] for each in result["skipped"]] == [
        f"t.csv, line {n}" for n in range(5, 10)
    ]
    assert "broken.jpg is damaged" in result["skipped"][0]["reason"]


def test_every_bad_row_is_in_a_file_that_holds_no_formula(add, photos):
    photos("a.png")
    dataset = add({"t.csv": HEADER + "a.png,Why?,no\n" + "=1+1,Why?,no\n" * 300})
    with (dataset.folder / "skipped.csv").open(encoding="utf-8-sig") as file:
        reasons = [row["reason"] for row in csv.DictReader(file)]
    assert len(reasons) == 300 and reasons[-1].startswith("'=1+1 was not found")


def test_repeated_rows_are_votes_and_those_that_contradict_are_named(add, photos):
    photos("a.png")
    dataset = add(
        {
            "t.csv": HEADER
            + "a.png,Is it?,yes\na.png,How many?,2\na.png,is it,no\na.png,How many?,two\n"
        }
    )
    assert [item.answers for item in dataset.items] == [("yes", "no"), ("2", "two")]
    assert len(dataset.notes) == 2 and "line 2 and t.csv, line 4 contradict" in dataset.notes[1]


def test_an_item_with_extra_columns_keeps_its_released_id_and_can_be_hashed(add, photos):
    photos("a.png")
    [item] = set(add({"t.csv": "image,question,answer,site\na.png,Why?,no,Oslo\n"}).items)
    assert (item.id, item.extra) == ("20fa30b4f072", {"site": "Oslo"})


def test_a_name_that_is_taken_is_refused(add, photos):
    photos("a.png")
    add({"t.csv": HEADER + "a.png,Why?,no\n"})
    with pytest.raises(UserError, match="already"):
        add()


def test_of_two_imports_under_one_name_the_first_to_finish_stays(workspace, folder, photos):
    photos("a.png")
    for answer in ("slow", "quick"):
        (folder / f"{answer}.csv").write_text(f"{HEADER}a.png,Why?,{answer}\n")

    def overtake(doing, done, total):
        if doing == "Checking the images":
            add_dataset(workspace, "mine", folder / "quick.csv")

    with pytest.raises(UserError, match="already"):
        add_dataset(workspace, "mine", folder / "slow.csv", overtake)
    assert open_dataset(workspace, "mine").items[0].answer == "quick"
    assert [path.name for path in workspace.datasets.iterdir()] == ["mine"]


KILLED = """
import os, pathlib, sys
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.api.data import add_dataset
root, folder = map(pathlib.Path, sys.argv[1:])
add_dataset(Workspace(root), "mine", folder, lambda doing, done, total: done and os._exit(9))
"""


def test_what_a_killed_import_left_goes_with_the_next_command(workspace, folder, photos):
    photos("a.png")
    (folder / "t.csv").write_text(HEADER + "a.png,Why?,no\n" * 60)
    assert subprocess.run([sys.executable, "-c", KILLED, workspace.root, folder]).returncode == 9
    assert not list(workspace.find(workspace.root).datasets.iterdir())


def test_a_preview_shows_the_first_rows_and_adds_nothing(workspace, folder, photos):
    photos("a.png")
    (folder / "t.csv").write_text("scan,question,gt\na.png,Why?,no|yes\ngone.png,Why?,no\n")
    found = cfvqa(workspace, "data", "add", "mine", folder, "--preview", "--image-column", "scan")
    assert found["questions"] == [{"image": "a.png", "question": "Why?", "answers": ["no", "yes"]}]
    assert found["columns"]["answer"] == ["gt"] and len(found["skipped"]) == 1
    assert dataset_names(workspace) == ["sample"]


def test_a_preview_of_unclear_columns_gives_the_headers_to_choose_from(workspace, folder):
    (folder / "t.csv").write_text("My study\nscan;asked;gt\na.png;Why, then?;no\n")
    found = preview(workspace, Source(folder))
    assert found.header == ("scan", "asked", "gt") and "image, question" in str(found.unclear)


def test_a_started_table_lists_the_images_and_reads_back_once_filled_in(add, folder, photos):
    photos("=1+1.png", "caf\u00e9, au lait.png", "more/c.PNG")
    (folder / "notes.pdf").touch()
    blank = start_table(str(folder), [])
    assert b"\n=" not in blank and b"notes" not in blank
    dataset = add({"questions.csv": blank.replace(b",,\r", b",Why?,no\r")})
    assert len(dataset.by_image) == 3 and not dataset.skipped


def test_a_table_cannot_be_started_from_no_images():
    with pytest.raises(UserError, match="unzipped"):
        start_table("", ["photos.zip"])
