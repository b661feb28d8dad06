"""One page for a stakeholder: the question, an example, the answer, how sure it is, and what next."""

from dataclasses import replace

from cfvqa_core.analysis.comparison import Decision, decide
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import study_rules
from cfvqa_core.analysis.power import Size, plan
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.participation.catalogue import words_in
from cfvqa_core.participation.steps.prediction import lesson_for
from cfvqa_core.participation.wording import card_texts, lesson_ending
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.groups import in_sentence
from cfvqa_core.views.cards import episode_cards
from cfvqa_core.views.document import Document, Figure, Section
from cfvqa_core.views.study_report.figures import marked
from cfvqa_core.views.study_report.groups import headline_figures
from cfvqa_core.views.study_report.sections import byline
from cfvqa_core.views.summary import describe_obstacle, summarise
from cfvqa_core.views.wording import count_of, quoted

WORTH_FINDING = 0.05  # about the size of the paper's differences
_AFTER_A_GAIN = {
    "better": "Repeat this whenever the model changes. To learn how much of the gain is more than "
    "practice, add a control group.",
    "inconclusive": "Do not conclude that nobody learnt. More people, or more minutes, would tell.",
    "worse": "Look at what people were shown before anyone else sees it, since it may mislead.",
}


def brief_html(live: LiveResults) -> str:
    """A file of its own, which prints on one sheet."""
    title = f"{live.study.name}: brief{' (simulated)' if live.simulated else ''}"
    return live.shared(brief).as_file(title)


def brief(live: LiveResults) -> Document:
    study, rules, summary = live.study, study_rules(live), live.shared(summarise)
    decision, size = live.shared(decide, rules), Size.of(study.settings)
    group = decision.main.group if decision.main else study.settings.groups[0]
    figures = [
        _example(study, group, is_closed=live.status.state == "closed"),
        *marked(live.shared(headline_figures, rules)[:1], live.simulated),
        Figure("How sure this is", how_sure(decision, study.labels)),
        Figure("What to do next", next_step(decision, study.labels, size, live.simulated)),
    ]
    return Document(
        _question(decision, study.labels),
        byline(study),
        summary.notices,
        summary.overviews,
        [Section(figures=figures)],
        one_sheet=True,
    )


def how_sure(decision: Decision, labels: dict[str, str]) -> str:
    sentences = []
    main, what = decision.main or decision.gain, "gain" if decision.gain else "difference"
    if main and main.low is not None and main.high is not None:
        sentences.append(
            f"With other people and other episodes, the {what} would probably lie between "
            f"{_gap(main.low)} and {_gap(main.high)}."
        )
    elif decision.obstacle:
        sentences.append(f"Chance cannot be judged, because {describe_obstacle(decision, labels)}.")
    if decision.outcome == "too early":
        sentences.append("Early figures swing widely.")
    if decision.stopped_early:
        sentences.append("The study was stopped early, which makes a chance result more likely.")
    return " ".join(sentences) or "The bars of the chart show how far chance could move the score."


def next_step(decision: Decision, labels: dict[str, str], size: Size, simulated: bool) -> str:
    if simulated:
        return "Decide nothing from this rehearsal. Open the study, and send people its link."
    if not (decision.main or decision.gain):
        return "Run the study again with a second group, so that there is something to compare."
    if decision.outcome == "too early":
        return "Decide nothing yet. Keep sending the link until every group has its planned people."
    if decision.obstacle:
        return "Find out why from the study's People table, mend that, and run the study again."
    if not (main := decision.main):
        return _AFTER_A_GAIN[decision.outcome]
    if decision.outcome == "inconclusive":
        return f"Do not conclude that the two are equally good. {_larger_study(size)}"
    better = main.group if decision.outcome == "better" else main.against
    return (
        f"To help people predict this model, prefer {in_sentence(better, labels)}. Check again with "
        "the people who will use it, and whenever the model changes."
    )


def _larger_study(size: Size) -> str:
    needed = plan(replace(size, groups=2), WORTH_FINDING).needed
    points = f"{WORTH_FINDING * 100:.0f} points"
    if needed is None:
        return (
            f"To find a difference of {points}, run a new study with more episodes and more people."
        )
    if needed <= size.people:
        return f"A difference of {points} or more would probably have shown, so choose by cost."
    return (
        f"To find a difference of {points}, a new study of these two groups needs about "
        f"{count_of(needed, 'person', 'people')}."
    )


def _gap(difference: float) -> str:
    return f"{abs(difference) * 100:.1f} points {'worse' if difference < 0 else 'better'}"


def _question(decision: Decision, labels: dict[str, str]) -> str:
    if decision.gain:
        return "Did people learn to predict the model?"
    if not (main := decision.main):
        return "How well do people predict the model?"
    group, against = in_sentence(main.group, labels), in_sentence(main.against, labels)
    return f"Do people predict the model better with {group} than with {against}?"


def _example(study: Study, group: str, is_closed: bool) -> Figure:
    """A practice episode, so that a reader who later takes part has seen no test's outcome."""
    episode = study.episodes.practice[0]
    return Figure(
        "What people were asked",
        f"People predicted {task_named(study.settings.task).predicts}. Here is one episode, with "
        f"{in_sentence(group, study.labels)}. The question was {quoted(episode.original.question)}",
        cards=episode_cards(study.image, episode, group),
        quotes=[(sentence, "") for sentence in _lesson(study, group, is_closed)],
    )


def _lesson(study: Study, group: str, is_closed: bool) -> list[str]:
    """The sentences of the lesson, if that group is taught one."""
    if not (lesson := lesson_for(study, group)):
        return []
    if not is_closed:  # a reader may yet take part, in a group that is not taught
        return ["The lesson is shown here once the study has closed."]
    words = words_in("en", study.workspace.locales)
    return [*card_texts(study), lesson_ending(lesson, words)]
