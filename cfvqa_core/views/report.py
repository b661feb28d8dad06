"""The results as one HTML file that opens offline. It is made to be passed on, so it holds only
what a stakeholder may see."""

import datetime

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import study_rules
from cfvqa_core.base.markup import render
from cfvqa_core.views import wording
from cfvqa_core.views.figures.headline import groups_figure
from cfvqa_core.views.figures.sections import sections
from cfvqa_core.views.methods import methods
from cfvqa_core.views.summary import summarise


def report_html(live: LiveResults) -> str:
    rules, summary = study_rules(live), live.shared(summarise)
    shown = sections(live, organiser=False)
    return render(
        "views/templates/report.html",
        study=live.study,
        simulated=wording.SIMULATED if live.simulated else "",
        today=datetime.date.today().isoformat(),
        summary=summary,
        headline=live.shared(groups_figure, rules),
        sections={name: live.shared(section, rules) for name, section in shown.items()},
        methods=methods(live.study),
    )
