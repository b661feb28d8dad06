"""`build_study()`: from a data frame and a function to a study."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from cfvqa_core.api.building import run_build
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.frames import add_frame
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import start_workers
from cfvqa_core.notebook.built_study import BuiltStudy
from cfvqa_core.study.settings import parse_settings, read_settings


def build_study(
    settings: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    workspace: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **more: Any,
) -> BuiltStudy:
    """Build a study, as `cfvqa build` does.

    The settings are a study.toml's path, a dictionary, keywords, or either of the first two with
    keywords on top. `dataset` may be a data frame with the columns image, question and answer, which
    is stored as the data set NAME-frame. `model` may be any callable (image, question).
    """
    given, place = _given(settings) | more, Workspace.find(workspace)
    frame = given["dataset"] if isinstance(given.get("dataset"), pd.DataFrame) else None
    function = None if isinstance(given.get("model", ""), str) else given.pop("model")
    if frame is not None:
        given["dataset"] = f"{str(given.get('name'))[:54]}-frame"
    asked, model, notes = parse_settings(given), None, []
    if function is not None or frame is not None:  # either may have changed under the same name
        wanted = asked.model if function is None else function
        model = describe_model(wanted, asked.revision, asked.precision)
    if model and function is not None:
        asked = asked.model_copy(update={"model": model.name})
    with _shown(progress) as report, start_workers(cluster, workers) as started:
        if frame is not None:
            notes = _notes(add_frame(place, asked.dataset, frame, report, replace=True))
        built = run_build(place, asked, started, report, model)
    return BuiltStudy(built.study, built.note, notes)


def _notes(dataset: Dataset) -> list[str]:
    if not dataset.skipped:
        return list(dataset.notes)
    first, count = dataset.skipped[0], len(dataset.skipped)
    skipped = f"{count:,} of the frame's rows were left out, such as {first.where}: {first.reason}"
    return [skipped, *dataset.notes]


def _given(settings: str | os.PathLike[str] | Mapping[str, Any] | None) -> dict[str, Any]:
    if settings is None or isinstance(settings, Mapping):
        return dict(settings or {})
    if not isinstance(settings, str | os.PathLike) or not Path(settings).is_file():
        raise UserError(
            "Give the path of a study.toml, or the settings as keywords, as in "
            'build_study(name="pilot", dataset=frame, model=function).'
        )
    return read_settings(Path(settings)).model_dump(exclude_unset=True)


@contextmanager
def _shown(progress: Progress | None) -> Iterator[Progress]:
    """The caller's own report of progress, or else a bar."""
    if progress:
        yield progress
        return
    with tqdm(leave=False, mininterval=1, bar_format="{l_bar}{bar}") as bar:

        def update(doing: str, done: int, total: int) -> None:
            bar.set_description_str(doing, refresh=doing != bar.desc)
            bar.total = total or 1
            bar.update(done - bar.n)

        yield update
