import pytest

from cfvqa_core import UserError

COCO_2014, COCO_2017 = "val2014/COCO_val2014_000000000042.jpg", "train2017/000000000042.jpg"


def table(*images):
    return "image,question,answer\n" + "".join(f"{image},Why?,no\n" for image in images)


@pytest.mark.parametrize(
    ("name", "written", "file"),
    [
        ("t.csv", "a.png", "pics/a.png"),
        ("t.csv", "image7", "images/image7.png"),
        ("t.csv", "/home/me/pics/A.PNG", "pics/a.png"),
        ("t.csv", "https://example.org/full/a%20b.png?size=2", "pics/a b.png"),
        ("tables/t.csv", "../pics/a.png", "pics/a.png"),
        ("val.csv", "a.png", "train/a.png"),
        ("t.csv", "42", COCO_2014),
        ("t.csv", "42", COCO_2017),
        ("val.csv", COCO_2014, COCO_2017),
        ("t.csv", COCO_2017, COCO_2014),
    ],
)
def test_an_image_is_found_by_the_ways_that_tables_name_it(add, photos, name, written, file):
    path = photos(file)
    assert add({name: table(written)}).items[0].image == path.name


@pytest.mark.parametrize(
    ("name", "written", "files"),
    [
        ("t.csv", "x/cats/b.png", ["pics/b.png"]),
        ("t.csv", "train/1.jpg", ["test/1.jpg"]),
        ("test/t.csv", "../train/1.jpg", ["test/1.jpg"]),
        ("train/metadata.csv", "1.jpg", ["test/1.jpg"]),
        ("cats/metadata.csv", "1.jpg", ["cats/2.jpg", "dogs/1.jpg"]),
        ("train.csv", "1.jpg", ["train_images/2.jpg", "test_images/1.jpg"]),
        ("train.csv", "000000000001.jpg", ["train/2.jpg", "test/000000000001.jpg"]),
        ("t.csv", "../outside.png", ["../outside.png"]),
    ],
)
def test_a_namesake_never_stands_in_for_a_missing_image(add, photos, name, written, files):
    photos(*files)
    with pytest.raises(UserError, match=f"{written} was not found"):
        add({name: table(written)})


def test_a_tables_split_tells_namesakes_apart(add, photos):
    wanted = photos("test/1.jpg", "train/1.jpg")
    dataset = add({"train.csv": table("1.jpg")})
    assert dataset.image_path(dataset.items[0]).read_bytes() == wanted.read_bytes()


def test_namesakes_that_nothing_tells_apart_are_skipped(add, photos):
    photos("cats/1.jpg", "dogs/1.jpg")
    with pytest.raises(UserError, match="Several files could be"):
        add({"t.csv": table("1.jpg")})


def test_one_file_is_not_taken_for_two_folders_images(add, photos):
    photos("1.jpg", "2.jpg")
    dataset = add({"t.csv": table("cats/1.jpg", "dogs/1.jpg", "dogs/2.jpg")})
    assert [item.image for item in dataset.items] == ["2.jpg"] and len(dataset.skipped) == 2


def test_a_folder_that_only_has_test_in_its_name_holds_no_split(add, folder, photos):
    photos("pilot test/images/1.jpg", "pilot test/val/2.jpg")
    dataset = add({"pilot test/val.csv": table("1.jpg", "2.jpg")}, path=folder / "pilot test")
    assert len(dataset.items) == 2
