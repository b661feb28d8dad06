"""A made-up study that has every kind of example, and settings that ask everything."""

from dataclasses import replace

from fakes import fake_study

from cfvqa_core.counterfactuals.record import EditRecord
from cfvqa_core.study.episodes import Episodes, Note
from cfvqa_core.study.frozen import write_study
from cfvqa_core.study.lesson import Card, CardExample, Lesson, Rule, Tally
from cfvqa_core.study.settings import parse_settings

OUTLINE = (((0.1, 0.2), (0.35, 0.05), (0.5, 0.4), (0.3, 0.7), (0.15, 0.5)),)
QUESTIONS = [
    {
        "id": "role",
        "kind": "choice",
        "text": {"en": "What is your role?", "de": "Was ist Ihre Rolle?"},
        "options": [{"en": "Design", "de": "Gestaltung"}, "<b>Other</b>"],
    },
    {"id": "years", "kind": "scale", "text": "How well do you know AI?", "required": False},
    {"id": "why", "when": "after", "kind": "text", "text": "How did you decide?"},
]
EVERYTHING = {
    "languages": ["en", "de", "es"],
    "instructions": {"en": "Take your time.", "de": "Lassen Sie sich Zeit."},
    "understanding_check": True,
    "confidence": True,
    "label_examples": True,
    "questions": QUESTIONS,
}
GROUPS = ["CF-Grad", "EX-Heatmap", "EX-Lesson", "Ours"]
_OURS = [{"code": "Ours", "label": "Our saliency", "explain": "fakes:explain"}]


def varied_study(workspace, log, name="varied", cards=2, **given):
    """CF-Grad's examples, and an answer-change study's tests too, are of a removed dog."""
    base = fake_study(workspace, name=name, pool=8, task=given.get("task", "correctness"))
    groups = {} if "task" in given else {"groups": GROUPS, "own_groups": _OURS}
    settings = parse_settings(base.settings.chosen() | groups | {"episodes": 2} | given)

    def edited(panel):
        return replace(
            panel, edit=EditRecord("remove", ("dog",), 0.1, OUTLINE, (0.1, 0.05, 0.5, 0.7))
        )

    def varied(episode):
        if settings.task == "answer-change":
            examples = {code: tuple(map(edited, pair)) for code, pair in episode.examples.items()}
            return replace(episode, examples=examples, test=edited(episode.test))
        first, second = (replace(panel, edit=None) for panel in episode.examples["CF-Grad"])
        examples = {"CF-Grad": (edited(first), edited(second)), "EX-Heatmap": (first,)}
        notes = (Note(second.image, ""), Note(None, "It looks at <i>the block</i>."))
        return replace(
            episode, examples=examples | {"EX-Lesson": (), "Ours": ()}, notes={"Ours": notes}
        )

    practice, pool = base.episodes.practice, base.episodes.pool
    shown = tuple(CardExample(each.original, "green") for each in practice)
    rules = [Rule("count-at-least", "2"), Rule("rare-answer")][:cards]
    lesson = Lesson(
        tuple(Card(rule, False, shown) for rule in rules),
        otherwise=True,
        rare=tuple(each.id for each in pool[:4]),
        tallies=(Tally((), 7654321, 1),),
    )
    episodes = Episodes(tuple(map(varied, practice)), tuple(map(varied, pool)))
    manifest = replace(base.manifest, settings=settings, lesson=lesson)
    study = write_study(base.folder, manifest, episodes, {i: base.image(i) for i in base.images})
    log.set_state(study, "open")
    return study
