"""Read a study's results or a file of trials, and export a study's."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import altair as alt
import pandas as pd

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import study_rules
from cfvqa_core.analysis.trials_file import TrialsFile, read_trials
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.readers import tables
from cfvqa_core.participation.log.identity import find_study, open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.views.document import Document, Section
from cfvqa_core.views.export import export_study, tidy_tables
from cfvqa_core.views.side_by_side import SideBySide, side_by_side
from cfvqa_core.views.study_report.figures import ResultFigure, marked
from cfvqa_core.views.study_report.groups import accuracy_figure, headline_figures
from cfvqa_core.views.study_report.learning import gain_figure
from cfvqa_core.views.study_report.sections import sections
from cfvqa_core.views.summary import Source, Summary, Verdict, summarise_source


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """What `cfvqa results` prints and `cfvqa export` writes, as it was when it was read."""

    name: str
    summary: Summary
    figures: list[ResultFigure]
    """The headline first."""
    trials: pd.DataFrame
    participants: pd.DataFrame = field(default_factory=pd.DataFrame)
    codebook: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def simulated(self) -> bool:
        return self.summary.simulated

    @property
    def verdict(self) -> Verdict | None:
        """None for a trials file, which declares no plan."""
        return self.summary.verdict

    @property
    def groups(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(each) for each in self.summary.groups])

    @property
    def contrasts(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(each) for each in self.summary.contrasts])

    @property
    def chart(self) -> alt.LayerChart:
        """Each group's gain or, with no before-test, its normalized accuracy."""
        return self._altair(self.figures[0])

    @property
    def charts(self) -> dict[str, alt.LayerChart]:
        """The results page's charts, by title."""
        return {each.title: self._altair(each) for each in self.figures if each.chart}

    def _altair(self, figure: ResultFigure) -> alt.LayerChart:
        assert figure.chart
        (shown,) = marked([figure], self.simulated)
        chart = alt.LayerChart.from_dict(figure.chart.spec | {"data": {"values": []}})
        return chart.properties(data=pd.DataFrame(figure.chart.rows), title=shown.title, width=520)

    def __repr__(self) -> str:
        said = f" {self.verdict.title}. {self.verdict.sentence}" if self.verdict else ""
        return f"<Results of {self.name}{' (simulated)' if self.simulated else ''}.{said}>"

    def _repr_html_(self) -> str:
        headline = Section(figures=marked(self.figures[:1], self.simulated))
        notices, overviews = self.summary.notices, self.summary.overviews
        return Document(f"Results: {self.name}", "", notices, overviews, [headline]).html


def open_source(workspace: Workspace, name: str, simulated: bool) -> Source:
    """`name` is a study, or a trials file."""
    path = Path(name)
    looks_like_a_file = path.is_file() or path.suffix.lower() in tables.SUFFIXES
    if not looks_like_a_file or find_study(workspace, name):
        return LiveResults(open_study(workspace, name), open_log(workspace), simulated)
    if path.suffix.lower() == ".duckdb":
        raise UserError(
            f"{path.name} is for other tools. Give the study's name, or its export as CSV."
        )
    return read_trials(path, simulated)


def compare_results(workspace: Workspace, names: Sequence[str], simulated: bool) -> SideBySide:
    """Each name is that of a study or a trials file."""
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{twice[0]} is named twice. Name each study once.")
    return side_by_side({name: open_source(workspace, name, simulated) for name in names})


def export_results(
    workspace: Workspace, name: str, file: Path, brief: bool, simulated: bool
) -> list[Path]:
    """The files that were written."""
    live = LiveResults(open_study(workspace, name), open_log(workspace), simulated)
    return export_study(live, file, brief)


def read_results(
    study: str | Path,
    *,
    workspace: str | Path | None = None,
    simulated: bool = False,
) -> Results:
    """The results of a study, by its name, or of a trials file."""
    name = str(study)
    source = open_source(Workspace.find(workspace), name, simulated)
    if isinstance(source, TrialsFile):
        return _of_file(Path(name).name, source)
    return source.compute(_of_study)


def _of_study(live: LiveResults) -> Results:
    settings, rules = live.study.settings, study_rules(live)
    figures = headline_figures(live, rules)
    for section in sections(live, organiser=True).values():
        figures += section(live, rules)
    tidy = tidy_tables(live.database, settings, live.simulated)
    frames = {name: table.read_pandas() for name, table in tidy.items()}
    return Results(live.study.name, summarise_source(live), figures, **frames)


def _of_file(name: str, file: TrialsFile) -> Results:
    summary = summarise_source(file)
    figures = [accuracy_figure(summary.groups, summary.labels)]
    if file.has_before:
        figures.insert(0, gain_figure(summary.groups, summary.labels))
    trials = file.database.sql("FROM trials").to_arrow_table().to_pandas()
    return Results(name, summary, figures, trials)
