"""Word the facts that a study stores: its lesson's cards, and what was done to an example."""

from collections import Counter

from cfvqa_core.counterfactuals.record import EditRecord
from cfvqa_core.participation.catalogue import Words, english_strings, words_in
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Card, Lesson, Rule
from cfvqa_core.study.questions import in_language

# Names that English treats as plural even for one thing.
_ALWAYS_PLURAL = ("scissors", "skis")


def card_text(card: Card, words: Words, default_language: str = "en") -> str:
    """The organiser's rewording if there is one, else a sentence that says what to predict."""
    if card.text:
        return in_language(card.text, words.language, default_language)
    applies = condition(card.rule, words)
    return words.say("lesson.right" if card.expect else "lesson.wrong", condition=applies)


def card_texts(study: Study, language: str = "en") -> list[str]:
    """English is for those who read its results."""
    cards = study.manifest.lesson.cards if study.manifest.lesson else ()
    words = words_in(language, study.workspace.locales)
    return [card_text(card, words, study.settings.languages[0]) for card in cards]


def lesson_ending(lesson: Lesson, words: Words) -> str:
    """What to predict when no card applies or, if there are no cards, that none was found."""
    if not lesson.cards:
        return words.say("lesson.nothing_found")
    return words.say("lesson.otherwise_right" if lesson.otherwise else "lesson.otherwise_wrong")


def caption(example: Panel, source: str, words: Words) -> str:
    """What was done to an example, whose group takes its examples from `source`."""
    if example.object_edit:
        return _edit_caption(example.object_edit, words)
    return words.say(f"examples.{source}.caption")


def condition(rule: Rule, words: Words) -> str:
    if rule.kind == "question-type":
        return words.say(f"lesson.question_types.{rule.value}")
    value = words.say(f"scenes.{rule.value}") if rule.kind == "scene" else rule.value
    return words.say(f"lesson.rules.{rule.kind}", value=value)


def _edit_caption(edit: EditRecord, words: Words) -> str:
    counts = Counter(edit.labels)
    if not counts or not all(f"subjects.{label}" in english_strings() for label in counts):
        return words.say(f"edits.{edit.kind}.unnamed")
    *others, subject = [_translated(label, count > 1, words) for label, count in counts.items()]
    if others:
        subject = words.say("edits.list", others=", ".join(others), last=subject)
    several = len(edit.labels) > 1 or edit.labels[0] in _ALWAYS_PLURAL
    number = "several" if several else "one"
    return words.say(f"edits.{edit.kind}.{number}", subject=subject)


def _translated(label: str, is_plural: bool, words: Words) -> str:
    forms = words.say(f"subjects.{label}").split("/")
    return forms[-1 if is_plural else 0].strip()
