"""A study as `build_study()` gives it."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from cfvqa_core.api.links import current_address, participant_path, stakeholder_path
from cfvqa_core.api.servers import server_address
from cfvqa_core.authoring.audit import audit
from cfvqa_core.base.markup import render
from cfvqa_core.notebook.server import start_server, stop_server
from cfvqa_core.participation.log.response_log import ResponseLog, open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.settings import Settings
from cfvqa_core.views.results import Results, read_results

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
        self._log.set_state(self._study, "open")
        return self.link

    def close(self) -> None:
        self._log.set_state(self._study, "closed")

    def share(self) -> str:
        """The stakeholders' read-only link."""
        return current_address(self._study.workspace) + stakeholder_path(
            str(self._log.share(self._study))
        )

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
            (each, base64.b64encode(study.image(each.test.image)).decode())
            for each in study.episodes.pool[:SHOWN_TESTS]
        ]
        return str(
            render(
                "notebook/built_study.html",
                built=self,
                heading=self._heading(),
                made_with=study.made_with,
                tests=tests,
                next_step=self._next_step(),
            )
        )
