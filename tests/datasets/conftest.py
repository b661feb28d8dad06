import itertools

import pytest
from fakes import block_image

from cfvqa_core.api.data import add_dataset
from cfvqa_core.datasets.readers.layouts import Source


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def photos(folder):
    """Saves a different photo under each name, and gives the last one's path."""
    numbers = itertools.count()

    def save(*names):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            block_image(next(numbers))[0].save(folder / name)
        return folder / names[-1]

    return save


@pytest.fixture
def add(workspace, folder):
    """Writes the files that are given by name, and adds the folder."""

    def added(files=(), path=folder, **said):
        for name, data in dict(files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return add_dataset(workspace, "mine", Source(path, **said))

    return added
