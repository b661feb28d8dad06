"""`build_study()`: from a data frame and a function to a study that shows well in a notebook."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from cfvqa_core.api import studies
from cfvqa_core.api.builds import run_build
from cfvqa_core.api.data import add_data
from cfvqa_core.api.links import current_address, participant_path
from cfvqa_core.api.results import Results, read_results
from cfvqa_core.api.servers import server_address, start_server, stop_server
from cfvqa_core.authoring.audit import audit
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import start_workers
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.settings import Settings, parse_settings, read_settings
from cfvqa_core.views.cards import card_of_test
from cfvqa_core.views.document import Document, Figure, Section

SHOWN_TESTS = 4


class BuiltStudy:
    def __init__(self, study: Study, note: str = "", data_notes: Sequence[str] = ()) -> None:
        self._study, self._data_notes = study, data_notes
        self.note = note
        """What became of a study that had this name already."""

    @property
    def name(self) -> str:
        return self._study.name

    @property
    def folder(self) -> Path:
        return self._study.folder

    @property
    def settings(self) -> Settings:
        return self._study.settings

    @property
    def state(self) -> str:
        return self._log.status(self._study).state

    @property
    def warnings(self) -> list[str]:
        return [*self._data_notes, *audit(self._study).warnings]

    @property
    def references(self) -> dict[str, float | None]:
        """What a simple observer scores from the test alone, and by following the lesson."""
        return dict(self._study.manifest.references)

    @property
    def episodes(self) -> pd.DataFrame:
        """A row for each episode of the pool, which describes its test."""
        return pd.DataFrame(
            {
                "episode": each.id,
                "image": each.test.source,
                "question": each.test.question,
                "true_answer": each.truth,
                "model_answer": each.test.answer,
                "model_confidence": each.test.confidence,
                "box": each.tested_box,
                "outcome": each.outcome,
            }
            for each in self._study.episodes.pool
        )

    @property
    def link(self) -> str:
        """For participants. With no server running, it is the one that `cfvqa serve` would give."""
        return current_address(self._study.workspace) + participant_path(self._study)

    def open(self) -> str:
        """Let people in, and give their link."""
        studies.set_state(self._study, "open")
        return self.link

    def close(self) -> None:
        studies.set_state(self._study, "closed")

    def share(self) -> str:
        """The stakeholders' read-only link."""
        return current_address(self._study.workspace) + str(studies.share(self._study))

    def serve(
        self, host: str = "127.0.0.1", port: int | None = None, public_url: str | None = None
    ) -> str:
        """Start a server that lasts as long as this Python, unless one is running. Gives its address."""
        return start_server(self._study.workspace, host, port, public_url)

    def stop_serving(self) -> None:
        stop_server(self._study.workspace)

    def simulate(self, participants: int) -> dict[str, Any]:
        """Rehearse. These responses are kept apart, and `results(simulated=True)` reads them."""
        return asdict(simulate(self._study, self._log, participants))

    def results(self, simulated: bool = False) -> Results:
        return read_results(self.name, workspace=self._study.workspace.root, simulated=simulated)

    @property
    def _log(self) -> ResponseLog:
        return open_log(self._study.workspace)

    def _heading(self) -> str:
        groups = ", ".join(self._study.labels.values())
        return f"{self.state.capitalize()}, with {len(self._study.episodes.pool)} episodes. Groups: {groups}."

    def _next_step(self) -> str:
        if not server_address(self._study.workspace):
            return "No server is running. Call .serve(), or run `cfvqa serve`, and then .open() for the link."
        if self.state != "open":
            return "Call .open() to let people in."
        return f"Participants join at {self.link}"

    def __repr__(self) -> str:
        lines = [f"{self.name}: {self._heading()}", self.note, self._study.made_with]
        lines += [f"Note: {warning}" for warning in self.warnings]
        return "\n".join(filter(None, [*lines, self._next_step()]))

    def _repr_html_(self) -> str:
        study = self._study
        tests = [
            card_of_test(study.image, each, "Test") for each in study.episodes.pool[:SHOWN_TESTS]
        ]
        sections = [
            Section(summary=f"{self._heading()} {self.note}", figures=[Figure(cards=tests)]),
            Section(figures=[Figure("What to do next", self._next_step())]),
        ]
        return Document(self.name, study.made_with, self.warnings, sections=sections).html


def build_study(
    settings: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    workspace: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    fresh: bool = False,
    accept_model: bool = False,
    **more: Any,
) -> BuiltStudy:
    """Build a study, as `cfvqa build` does.

    The settings are a study.toml's path, a dictionary, keywords, or either of the first two with
    keywords on top. `dataset` may be a data frame with the columns image, question and answer, which
    is stored as the data set NAME-frame. `model` may be any callable (image, question).
    """
    given, place = _given(settings) | more, Workspace.find(workspace)
    frame = given["dataset"] if isinstance(given.get("dataset"), pd.DataFrame) else None
    function = None if isinstance(given.get("model", ""), str | Path | dict) else given.pop("model")
    if frame is not None:
        given["dataset"] = f"{str(given.get('name'))[:54]}-frame"
    asked, model, notes = parse_settings(given), None, []
    if function is not None or frame is not None:  # either may have changed under the same name
        wanted = asked.model if function is None else function
        model = describe_model(wanted, asked.revision, asked.precision)
    if model and function is not None:
        asked = asked.model_copy(update={"model": model.named})
    with _shown(progress) as report, start_workers(cluster, workers) as started:
        if frame is not None:
            notes = _notes(
                add_data(asked.dataset, frame, replace=True, workspace=place.root, progress=report)
            )
        built = run_build(
            place, asked, started, report, model, fresh=fresh, accept_model=accept_model
        )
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
