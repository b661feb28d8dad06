"""The results as one HTML file that opens offline."""

import datetime

from cfvqa_core.analysis.exclusions import declared_rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.markup import data_url, render
from cfvqa_core.reporting import charts, wording
from cfvqa_core.reporting.figures.headline import groups_figure
from cfvqa_core.reporting.figures.sections import SECTIONS
from cfvqa_core.reporting.methods import methods
from cfvqa_core.reporting.verdict import verdict


def report_html(live: LiveResults) -> str:
    return render(
        "reporting/templates/report.html",
        study=live.study,
        simulated=wording.SIMULATED if live.simulated else "",
        today=datetime.date.today().isoformat(),
        methods=methods(live.study),
        as_svg=charts.as_svg,
        data_url=data_url,
        **live.compute(_results),
    )


def _results(live: LiveResults) -> dict[str, object]:
    rules = declared_rules(live)
    return {
        "verdict": verdict(live, rules),
        "headline": groups_figure(live, rules),
        "sections": {name: live.shared(section, rules) for name, section in SECTIONS.items()},
    }
