import io

import numpy as np
import pandas as pd
import pytest
from fakes import block_image
from PIL import Image

from cfvqa_core import UserError, add_data
from cfvqa_core.datasets.images import load_image


def add_frame(workspace, name, frame, **said):
    return add_data(name, frame, workspace=workspace.root, **said)


def frame_of(*images, answer="red"):
    return pd.DataFrame(
        {"image": pd.Series(images, dtype=object), "question": "What colour?", "answer": answer}
    )


def test_images_may_be_paths_pil_images_bytes_or_arrays(workspace, photos):
    paths = [photos(f"{number}.png") for number in range(5)]
    images = [block_image(number)[0] for number in range(5)]
    frame = frame_of(
        paths[0], str(paths[1]), images[2], paths[3].read_bytes(), np.asarray(images[4])
    )
    dataset = add_frame(workspace, "mine", frame)
    stored = [load_image(dataset.image_path(item)) for item in dataset.items]
    assert [image.tobytes() for image in stored] == [image.tobytes() for image in images]


def test_cells_are_read_as_a_files_would_be(workspace):
    frame = frame_of(*(block_image(number)[0] for number in range(3)))
    frame["answer"] = pd.Series([np.array([2.0, 2.0]), np.float32(0.1), pd.NA], dtype=object)
    frame["age"] = pd.array([7, None, 9], dtype="Int64")
    dataset = add_frame(workspace, "mine", frame)
    assert [(i.answers, i.extra) for i in dataset.items] == [
        (("2", "2"), {"age": "7"}),
        (("0.1",), {}),
        ((), {"age": "9"}),
    ]


def test_running_a_cell_again_gives_the_stored_data_set(workspace):
    first, again = (add_frame(workspace, "mine", frame_of(block_image(0)[0])) for _ in range(2))
    assert again is first


def test_a_changed_image_under_the_same_name_is_not_taken_for_the_stored_one(workspace, photos):
    add_frame(workspace, "mine", frame_of(photos("a.png")))
    with pytest.raises(UserError, match="other questions or images"):
        add_frame(workspace, "mine", frame_of(photos("a.png")))


def test_replacing_keeps_the_maps_that_were_painted(workspace):
    image, png = block_image(0)[0], io.BytesIO()
    Image.linear_gradient("L").save(png, "PNG")
    first = add_frame(workspace, "mine", frame_of(image))
    first.add_painted(first.items[0], png.getvalue())
    second = add_frame(workspace, "mine", frame_of(image, answer="pink"), replace=True)
    assert second.items[0].answer == "pink" and len(second.painted(second.items[0])) == 1


def test_python_adds_a_table_with_the_commands_options(workspace, folder, photos):
    photos("../elsewhere/a.png")
    (folder / "t.csv").write_text("image,question,truth\na.png,Who?,NPL|Norvale\n")
    said = {
        "columns": {"answer": "truth"},
        "answers": "accepted",
        "images": folder / "../elsewhere",
    }
    first, again = (add_frame(workspace, "mine", str(folder), **said) for _ in range(2))
    assert first.items[0].accepted == ("NPL", "Norvale") and again is first


@pytest.mark.parametrize("said", [{"answers": "vote"}, {"columns": {"truth": "answer"}}])
def test_a_mistyped_option_is_refused(workspace, said):
    with pytest.raises(UserError, match=next(iter(said))):
        add_frame(workspace, "mine", frame_of(block_image(0)[0]), **said)
