"""The results as one HTML file that opens offline."""

import datetime
from pathlib import Path

import jinja2

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.base.markup import data_url
from cfvqa_core.reporting import wording
from cfvqa_core.reporting.figures import SECTIONS, Figure, describe_test, groups_figure
from cfvqa_core.reporting.summary import declared_rules, summarise
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.study.frozen import Study

_TASKS = {
    "correctness": "whether the model would answer the same question correctly about another image",
    "answer-change": "whether the model's answer would change when a box in the image was filled in",
}


def report_html(live: LiveResults) -> str:
    study, rules = live.study, declared_rules(live)

    def gather(live: LiveResults) -> dict[str, object]:
        sections = {name: live.shared(section, rules) for name, section in SECTIONS.items()}
        return {
            "verdict": summarise(live).verdict,
            "headline": groups_figure(live, rules),
            "sections": sections,
        }

    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        study=study,
        simulated=wording.SIMULATED if live.simulated else "",
        today=datetime.date.today().isoformat(),
        methods=methods(study),
        draw=_draw,
        describe_test=describe_test,
        picture=lambda name: data_url(study.image_path(name).read_bytes()),
        **live.compute(gather),
    )


def _draw(figure: Figure) -> str:
    import vl_convert

    spec = {**(figure.chart or {}), "data": {"values": figure.rows}, "width": 520}
    svg = vl_convert.vegalite_to_svg(
        spec | {"config": {"view": {"stroke": None}, "axis": {"gridColor": "#eee"}}}
    )
    return data_url(svg.encode(), "image/svg+xml")


def methods(study: Study) -> str:
    """A methods paragraph, from the manifest."""
    manifest, settings = study.manifest, study.settings
    model, inpainter, main = manifest.model, manifest.inpainter, settings.main_contrast
    groups = ", ".join(f"{label.lower()} ({code})" for code, label in study.labels.items())
    reasons = {
        "unfinished": "did not finish",
        "failed-check": "failed an attention check",
        "too-fast": f"had a median time under {settings.fastest_seconds:g} s",
    }
    sentences = [
        f"Following Alipour et al. (2021), participants predicted {_TASKS[settings.task]}.",
        f"The model was {model['name']} (revision {model['revision'][:16]}), on the data set "
        f"{settings.dataset}.",
        model["prompt"] and f"Its prompt was \u201c{model['prompt']}\u201d.",
        inpainter
        and f"The inpainter was {inpainter['label']} (revision {inpainter['revision'][:19]}).",
        manifest.attention
        and f"Boxes came from {manifest.attention.replace('human', manifest.maps_by)} attention.",
        f"The groups were {groups}.",
        "Each person was assigned at consent to one of the least filled groups."
        if settings.design == "between"
        else "Each person met every group, in blocks in Williams order, so learning may carry "
        "over between groups.",
        f"Of {settings.participants} planned participants, each was to answer {PRACTICE} "
        "practice episodes, then "
        f"{settings.episodes} from an outcome-balanced pool of {settings.pool} (seed {settings.seed}), "
        f"with {settings.attention_checks} attention checks and no feedback.",
        settings.exclude
        and f"People were excluded if they {', or '.join(reasons[r] for r in settings.exclude)}.",
        "Normalized accuracy is the mean of the accuracies on the two outcomes"
        + (", averaged over the tested boxes that have both." if manifest.attention else "."),
        "Intervals are 95% t intervals, clustered by participant and by episode with a "
        "small-sample correction.",
        main
        and f"The declared contrast was {main[0]} against {main[1]}; Holm's correction covers all contrasts.",
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)
