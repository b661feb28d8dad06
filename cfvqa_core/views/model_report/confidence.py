"""The section on whether a model's confidence can be trusted."""

from statistics import fmean

from cfvqa_core.evaluation import scores
from cfvqa_core.evaluation.records import ModelResult, Report
from cfvqa_core.views.model_report import charts
from cfvqa_core.views.model_report.layout import GALLERY, Part, Section, gallery

CLOSE = 0.05  # between mean confidence and accuracy


def confidence_section(report: Report, result: ModelResult) -> Section:
    tab, title = "Confidence", "Can its confidence be trusted?"
    pairs = scores.answered(report.questions, result.replies)
    rated = [pair for pair in scores.judged(pairs) if pair[1].confidence is not None]
    if not (right := scores.accuracy(rated)):
        return Section(tab, title, "It gives no confidence with any reply that counts.")
    sure = fmean(reply.confidence or 0 for _, reply in rated)
    if abs(sure - right.value) <= CLOSE:
        level = "Its confidence is about right on average"
    elif sure > right.high:
        level = "It is too sure of itself"
    elif sure < right.low:
        level = "It is less sure than it could be"
    else:
        level = "There are too few answers to tell"
    summary = f"{level}: {sure:.0%} sure, and right {right.value:.0%} of the time. "
    if halves := scores.by_sureness(rated):
        less, more = halves
        use = "is a useful warning" if more.low > less.high else "is no clear warning"
        summary += (
            f"Low confidence {use}: it is right on {less.value:.0%} of its less sure answers, and on "
            f"{more.value:.0%} of the rest."
        )
    else:
        summary += "Its confidence never varies, so it warns of nothing."
    parts = [
        Part(
            "How sure it is, and how often it is right",
            "On the dashed line, a model that is 70% sure is right 70% of the time. Below the line it is "
            "too sure.",
            charts.calibration(scores.calibration(rated)),
        )
    ]
    mistakes = [pair for pair in rated if not pair[1].correct]
    if surest_first := sorted(mistakes, key=lambda pair: -(pair[1].confidence or 0)):
        parts.append(
            Part(
                "Its most confident mistakes",
                "Check the true answers too: this is where a data set's own mistakes turn up.",
                pictures=gallery(surest_first, 2 * GALLERY),
            )
        )
    return Section(tab, title, summary, parts)
