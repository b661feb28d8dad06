"""Word the facts that a study stores: its lesson's cards, and what was done to an example."""

import re
from functools import cache

from cfvqa_core.participation.catalogue import Words, english_strings, words_in
from cfvqa_core.study.episodes import Edit, Panel
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Card, Lesson, Rule
from cfvqa_core.study.texts import in_language

# Names that English treats as plural even for one thing.
_ALWAYS_PLURAL = ("scissors", "skis")


def card_text(card: Card, words: Words, default_language: str = "en") -> str:
    """The organiser's rewording if there is one, else a sentence that says what to predict."""
    if card.text:
        return in_language(card.text, words.language, default_language)
    applies = condition(card.rule, words)
    return words.say("lesson.right" if card.expect else "lesson.wrong", condition=applies)


def card_texts(study: Study) -> list[str]:
    """In English, for those who read its results."""
    cards = study.manifest.lesson.cards if study.manifest.lesson else ()
    words = words_in("en", study.workspace.locales)
    return [card_text(card, words, study.settings.languages[0]) for card in cards]


def lesson_ending(lesson: Lesson, words: Words) -> str:
    """What to predict when no card applies or, if there are no cards, that none was found."""
    if not lesson.cards:
        return words.say("lesson.nothing_found")
    return words.say("lesson.otherwise_right" if lesson.otherwise else "lesson.otherwise_wrong")


def caption(example: Panel, source: str, words: Words) -> str:
    """What was done to an example, whose group takes its examples from `source`."""
    if example.edit:
        return _edit_caption(example.edit, words)
    return words.say(f"examples.{source}.caption")


def condition(rule: Rule, words: Words) -> str:
    if rule.kind == "question-type":
        return words.say(f"lesson.question_types.{rule.value}")
    value = words.say(f"scenes.{rule.value}") if rule.kind == "scene" else rule.value
    return words.say(f"lesson.rules.{rule.kind}", value=value)


def _edit_caption(edit: Edit, words: Words) -> str:
    """Its subject is in English, such as "dog", "people" or "cat, dog and frisbees"."""
    names, entries = re.split(", | and ", edit.subject), _subject_entries()
    if not all(name in entries for name in names):
        return words.say(f"edits.{edit.kind}.unnamed")
    *others, subject = [_translated(*entries[name], words) for name in names]
    if others:
        subject = words.say("edits.list", others=", ".join(others), last=subject)
    _, is_plural = entries[names[0]]
    if others or is_plural or names[0] in _ALWAYS_PLURAL:
        return words.say(f"edits.{edit.kind}.several", subject=subject)
    return words.say(f"edits.{edit.kind}.one", subject=subject)


def _translated(label: str, is_plural: bool, words: Words) -> str:
    forms = words.say(f"subjects.{label}").split("/")
    return forms[-1 if is_plural else 0].strip()


@cache
def _subject_entries() -> dict[str, tuple[str, bool]]:
    """By an English name, its label in the catalogue and whether it is the plural form."""
    entries = {}
    for key, forms in english_strings().items():
        table, _, label = key.partition(".")
        if table == "subjects":
            entries[forms.split("/")[-1].strip()] = (label, True)
            entries[label] = (label, False)
    return entries
