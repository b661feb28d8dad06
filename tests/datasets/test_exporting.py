import json

import pytest
from fakes import block_image
from harness import cfvqa
from PIL import ExifTags, Image

from cfvqa_core import UserError, add_data, export_data
from cfvqa_core.datasets.images import as_shown, load_image


@pytest.fixture
def again(workspace, tmp_path):
    """Exports the data set called mine, and adds that."""

    def added():
        export_data("mine", tmp_path / "out", workspace=workspace.root)
        return add_data("again", tmp_path / "out", workspace=workspace.root)

    return added


def test_an_export_is_read_back_whole(add, photos, again):
    photos("-a.png", "map.png")
    answers = ["-5", "", ["no", "no", "yes"], "red|pink", ["Ltd", "NPL"], ["a|b"], "[0, 1]"]
    rows = [
        {"image": "-a.png", "question": f"=Why {n}?\nSay.", "answer": answer, "site": "@north"}
        for n, answer in enumerate(answers)
    ]
    rows[0] |= {"attention": "map.png"}
    rows[1] |= {"question": "Which?", "answer": "B", "choices": ["é", "ü"]}
    rows[2] |= {"answer": ""}
    stored, back = add({"t.json": json.dumps(rows)}), again()
    assert back.items == stored.items and not back.skipped
    assert [item.extra for item in back.items] == [{"site": "@north"}] * len(rows)


def test_the_command_says_what_it_wrote(add, photos, workspace, tmp_path):
    photos("a.png")
    add({"t.csv": "image,question,answer\na.png,Who?,me\na.png,Why?,so\n"})
    said = cfvqa(workspace, "data", "export", "mine", tmp_path / "out")
    assert said == {"folder": str(tmp_path / "out"), "items": 2, "images": 1}
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"a.png", "metadata.csv"}


def test_a_users_column_is_not_taken_for_the_exports_own(add, photos, again):
    photos("a.png")
    add({"t.csv": "image,question,answer,role\na.png,Who?,me,chef\n"})
    [item] = again().items
    assert (item.extra, item.about.role) == ({"role (yours)": "chef"}, "")


@pytest.mark.parametrize(
    ("name", "turn"), [("a.jpg", 1), ("a.jpg", 6), ("a.png", 6), ("a.webp", 1)]
)
def test_images_lose_their_metadata_and_stay_upright(add, folder, again, name, turn):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: turn, ExifTags.Base.Artist: "a secret"})
    block_image(0)[0].save(folder / name, exif=exif, comment="a secret")
    if name == "a.jpg":
        (folder / name).write_bytes((folder / name).read_bytes() + b"a secret film")
    stored, back = add({"t.csv": f"image,question,answer\n{name},Who?,me\n"}), again()
    before, after = (each.image_path(each.items[0]) for each in (stored, back))
    assert b"secret" in before.read_bytes() and b"secret" not in after.read_bytes()
    assert after.name.startswith(name) and load_image(after).size == load_image(before).size
    assert (name, turn) == ("a.jpg", 6) or as_shown(after) == as_shown(before)


def test_written_questions_keep_their_objects_and_labels(add, folder, photos, again):
    photos("a.png", "b.png")
    labels = {"a.txt": "0 0.1 0.1 0.3 0.1 0.3 0.4", "b.txt": "", "classes.txt": "crack"}
    stored, back = add(labels, labels=folder), again()
    assert (back.items, back.labels) == (stored.items, stored.labels) and stored.labels


def test_a_folder_with_files_in_it_is_left_alone(workspace, folder, photos):
    photo = photos("a.png")
    with pytest.raises(UserError, match="not an empty folder"):
        export_data("sample", folder, workspace=workspace.root)
    assert list(folder.iterdir()) == [photo]
