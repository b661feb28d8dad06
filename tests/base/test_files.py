import os

import pytest

from cfvqa_core.base import files
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import new_folder, scratch_folder, tidy, write_file


@pytest.fixture
def refuse(monkeypatch):
    """Make `os.replace` fail that many times, as Windows does while the target is open."""

    def arrange(times):
        refusals, replace = iter(range(times)), os.replace

        def refusing(source, target):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            replace(source, target)

        monkeypatch.setattr(os, "replace", refusing)
        monkeypatch.setattr(files, "_PAUSES", (0,) * 7)

    return arrange


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, refuse):
    refuse(3)
    write_file(tmp_path / "a", b"new")
    assert (tmp_path / "a").read_bytes() == b"new"


def test_a_file_that_stays_open_is_left_as_it_was(tmp_path, refuse):
    (tmp_path / "a").write_bytes(b"old")
    refuse(100)
    with pytest.raises(UserError, match="Close any program"):
        write_file(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_of_two_folders_made_under_one_name_the_first_to_finish_stays(tmp_path):
    with (
        pytest.raises(UserError, match="already something called 'a'"),
        new_folder(tmp_path / "a", replace=False) as slow,
    ):
        (slow / "slow").touch()
        with new_folder(tmp_path / "a", replace=False) as quick:
            (quick / "quick").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "quick"]


def test_tidying_spares_a_scratch_folder_that_is_in_use(tmp_path):
    with scratch_folder(tmp_path) as scratch:
        tidy(tmp_path)
        assert scratch.is_dir()


def test_tidying_puts_back_a_folder_whose_replacement_never_arrived(tmp_path):
    for part in ("new", "old/a/kept"):
        (tmp_path / ".scratch-0" / part).mkdir(parents=True)
    tidy(tmp_path)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "kept"]
