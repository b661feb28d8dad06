import pytest
from harness import cfvqa

from cfvqa_core import UserError
from cfvqa_core.api import jobs
from cfvqa_core.api.backups import back_up, restore
from cfvqa_core.api.data import describe_loss, remove_dataset
from cfvqa_core.datasets.dataset import dataset_names


@pytest.fixture
def mine(add, photos):
    photos("a.png")
    return add({"t.csv": "image,question,answer\na.png,Why?,no\na.png,Who?,me\n"})


def test_with_no_terminal_and_no_yes_the_loss_is_named_and_nothing_removed(workspace, mine):
    said = cfvqa(workspace, "data", "remove", "mine", ok=False)
    assert "2 questions" in said and "--yes" in said and "mine" in dataset_names(workspace)


def test_only_a_built_study_keeps_anything_of_a_removed_data_set(blocks, build):
    study = build(pool=2, episodes=2)
    jobs.save(blocks, jobs.Job("1", "Building s", "build", study.settings.model_dump(mode="json")))

    def kept():
        places = (
            blocks.cache / "pictures",
            blocks.cache / "work",
            blocks.index,
            blocks.data / "jobs",
        )
        return [any(path.is_file() for path in place.rglob("*")) for place in places]

    assert all(kept())
    assert cfvqa(blocks, "data", "remove", "blocks", "--yes") == {"removed": "blocks"}
    assert not any(kept()) and not list(blocks.datasets.iterdir())
    assert all(study.image(name) for episode in study.episodes.pool for name in episode.images)


def test_painted_maps_are_named_among_what_is_lost(workspace, folder, mine):
    mine.add_painted(mine.items[0], (folder / "a.png").read_bytes())
    assert "painted for it (1)" in describe_loss(workspace, "mine")


def test_a_damaged_data_set_can_be_removed(workspace, mine):
    (mine.folder / "dataset.json").write_text("{")
    assert "erases" in describe_loss(workspace, "mine")
    remove_dataset(workspace, "mine")
    assert dataset_names(workspace) == ["sample"]


@pytest.mark.parametrize("name", ["sample", "..", "", "other"])
def test_only_a_stored_data_set_can_be_removed(workspace, mine, name):
    with pytest.raises(UserError):
        remove_dataset(workspace, name)
    assert mine.folder.exists()


def test_removing_reaches_the_copy_that_a_restore_replaced(workspace, mine, tmp_path):
    back_up(workspace, tmp_path / "backup.zip")
    restore(workspace, tmp_path / "backup.zip")
    assert len(list(workspace.data.rglob("a.png"))) == 2
    remove_dataset(workspace, "mine")
    assert not list(workspace.data.rglob("a.png"))
