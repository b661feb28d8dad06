"""Questions, confidence, the check of understanding, languages, and what each group is sent."""

import json
import random

import pytest
from visit_studies import EVERYTHING, GROUPS, OUTLINE, QUESTIONS, varied_study
from visiting import take, understood

from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.participation.steps.step import InvalidReply
from cfvqa_core.participation.visits import OutOfTurn, Visits


@pytest.fixture
def visits(workspace):
    log = open_log(workspace)
    return lambda **given: Visits(varied_study(workspace, log, **given), log, random.Random(0))


def rows(visits, table, mode="real"):
    return open_log(visits.study.workspace).since(table, visits.study, mode, 0)


def replies(visits):
    return sorted((row.question, row.value) for row in rows(visits, schema.replies))


def join(visits, **arrival):
    token = visits.arrive(None, {}, **arrival)["token"]
    return token, visits.join(token)


def screens_of(visits, group):
    """Every screen of a preview, up to the comment."""
    token, screen = join(visits, mode="preview", group=group)
    screens = [screen]
    while screen["stage"] == "step":
        screens.append(screen := visits.answer(token, screen["turn"], True, 900))
    return screens


def test_a_plain_study_sends_only_what_the_first_release_sent(visits):
    first, *_, last = screens_of(visits(), "EX-Heatmap")
    keys = "stage turn practice number total ask check original examples test preload introduction"
    assert set(first) == set(keys.split())
    assert set(first["examples"][0]) == {"image", "question", "box", "answer", "confidence"}
    assert last == {"stage": "comment", "stored": True}


def test_the_steps_come_in_order(visits):
    visits = visits(**EVERYTHING)
    token, before = join(visits, mode="preview", group="EX-Lesson")
    check = visits.reply(token, before["name"], {"role": 0})
    practice = visits.reply(token, check["name"], {"choice": understood(check)})
    after = [visits.answer(token, turn, True, 900, 1) for turn in range(4)][-1]
    comment = visits.reply(token, after["name"], {"why": "Luck"})
    screens = (before, check, practice, after, comment)
    readings = ("instructions", "introduction", "lesson")
    assert [
        (*(key for key in screen if key in readings), screen["stage"]) for screen in screens
    ] == [
        ("questions",),
        ("instructions", "introduction", "understanding"),
        ("lesson", "step"),
        ("questions",),
        ("comment",),
    ]


def test_replies_are_stored_once_and_in_the_first_language(workspace, log):
    visits = Visits(varied_study(workspace, log, questions=QUESTIONS, languages=["en", "de"]), log)
    token, form = join(visits, language="de")
    assert form["questions"][0]["options"][0] == "Gestaltung"
    for values in ({"role": 0, "years": 6}, {"role": 1, "years": 0}):
        assert visits.reply(token, form["name"], values)["stage"] == "step"
    assert replies(visits) == [("role", "Design"), ("years", "7")]


def test_a_person_resumes_at_the_questions_that_are_left(visits):
    visits = visits(questions=QUESTIONS[1:])
    token, before = join(visits)
    assert visits.arrive(token, {})["name"] == before["name"]
    visits.reply(token, before["name"], {"years": ""})
    assert visits.arrive(token, {})["turn"] == 0 and not replies(visits)


@pytest.mark.parametrize(
    "values",
    [{}, {"role": 2}, {"role": -1}, {"role": "Design"}, {"role": 0, "why": "Too early"}],
)
def test_a_reply_that_does_not_fit_stores_nothing(visits, values):
    visits = visits(questions=QUESTIONS)
    token, form = join(visits)
    with pytest.raises(InvalidReply):
        visits.reply(token, form["name"], {"years": 3} | values)
    assert not replies(visits) and visits.arrive(token, {})["stage"] == "questions"


@pytest.mark.parametrize("given", [{"questions": QUESTIONS}, {"understanding_check": True}])
def test_a_form_cannot_be_skipped(visits, given):
    visits = visits(**given)
    with pytest.raises(OutOfTurn):
        visits.answer(join(visits)[0], 0, True, 900)


def test_withdrawing_erases_replies_from_the_disk(visits, workspace):
    visits = visits(questions=QUESTIONS)
    token, _ = take(visits, replies={"why": "PRIVATE\0 WORDS "})
    assert ("why", "PRIVATE WORDS") in replies(visits)
    visits.withdraw(token)
    assert not replies(visits)
    assert not any(b"PRIVATE" in path.read_bytes() for path in workspace.data.glob("responses*"))


def test_closing_stops_the_first_questions_and_says_what_is_kept(visits, workspace):
    visits = visits(questions=QUESTIONS)
    token, form = join(visits)
    open_log(workspace).set_state(visits.study, "closed")
    notice = visits.reply(token, form["name"], {"role": 0})
    assert notice["joined"] and "are saved" in notice["text"] and not replies(visits)


@pytest.mark.parametrize(("asked", "stored"), [(True, 3), (False, None)])
def test_confidence_is_stored_if_the_study_asks(visits, asked, stored):
    visits = visits(confidence=asked)
    take(visits, confidence=lambda screen: 3)
    assert [row.confidence for row in rows(visits, schema.responses)] == [stored] * 4


@pytest.mark.parametrize("task", [{}, {"task": "answer-change"}])
def test_a_wrong_try_is_explained_and_counted_once(visits, task):
    visits = visits(understanding_check=True, **task)
    token, check = join(visits)
    wrong = {"choice": (understood(check) + 1) % 3, "tries": 0}
    again = [visits.reply(token, "understanding", wrong) for _ in range(2)][-1]
    assert check["explanation"] is None and "is the test" in again["explanation"]
    assert visits.reply(token, "understanding", {"choice": understood(again)})["turn"] == 0
    assert rows(visits, schema.participants)[0].failed_understanding == 1


def test_the_browsers_language_is_used_and_recorded(visits):
    visits = visits(languages=["en", "de"], consent={"en": "Agree?", "de": "Einverstanden?"})
    consent = visits.arrive(None, {}, preferred=["fr", "de-CH"])
    assert (consent["language"], consent["text"]) == ("de", "Einverstanden?")
    assert visits.join(consent["token"])["ask"]["yes"] == "Ja, richtig"
    assert rows(visits, schema.participants)[0].language == "de"


def test_a_switch_of_language_outlasts_the_browsers_wish(visits):
    visits = visits(languages=["en", "es"])
    token, _ = take(visits, turns=3)
    visits.arrive(token, {}, language="es")
    resumed = visits.arrive(token, {}, preferred=["en"])
    assert (resumed["turn"], resumed["ask"]["no"]) == (3, "No, falla")
    assert rows(visits, schema.participants)[0].language == "es"


def test_a_test_is_outlined_but_never_captioned(visits):
    screen = screens_of(visits(task="answer-change", label_examples=True), "Counterfactual")[2]
    assert [each["caption"] for each in screen["examples"]] == ["The dog was removed"] * 2
    assert screen["test"]["outline"] == OUTLINE and "dog" not in json.dumps(screen["test"])


def test_outlines_can_be_turned_off(visits):
    (example, _) = screens_of(visits(outline=False), "CF-Grad")[0]["examples"]
    assert example["box"] is None and "outline" not in example


def test_own_examples_are_sent_and_their_pictures_preloaded(visits):
    first, second, *_ = screens_of(visits(), "Ours")
    picture, text = second["notes"]
    assert picture["image"] in first["preload"]
    assert text == {"image": None, "text": "It looks at <i>the block</i>."}


def test_only_the_lessons_group_is_taught(visits):
    visits = visits()
    sent = {group: set().union(*screens_of(visits, group)) for group in GROUPS}
    assert [group for group in GROUPS if sent[group] & {"lesson", "reminder"}] == ["EX-Lesson"]


def test_the_reminder_repeats_the_cards_and_says_which_answers_are_rare(visits):
    visits = visits(episodes=8)
    first, *rest, _ = screens_of(visits, "EX-Lesson")
    by_image = {each.test.image: each.id for each in visits.study.by_id.values()}
    for screen in rest:
        is_rare = (
            by_image[screen["test"]["image"].split("/")[-1]] in visits.study.manifest.lesson.rare
        )
        assert screen["reminder"] == {
            "rules": [card["text"] for card in first["lesson"]["cards"]],
            "ending": "If no card fits, predict that the AI is right.",
            "rarity": "This answer is rare" if is_rare else "This answer is common",
        }


@pytest.mark.parametrize(("cards", "keys"), [(0, set()), (1, {"rules", "ending"})])
def test_the_reminder_says_no_more_than_the_cards_need(visits, cards, keys):
    assert set(screens_of(visits(cards=cards), "EX-Lesson")[2].get("reminder", ())) == keys


@pytest.mark.parametrize("group", GROUPS)
def test_no_group_is_named_and_no_outcome_told(visits, group):
    visits = visits(label_examples=True, attention_checks=1)
    screens = screens_of(visits, group)
    secrets = (*GROUPS, *visits.study.labels.values(), *visits.study.by_id, "outcome", "7654321")
    assert not [secret for secret in secrets if secret in json.dumps(screens)]
    assert all(set(s["test"]) == {"image", "question", "box", "truth"} for s in screens[:-1])
    assert ["feedback" in screen for screen in screens] == [False, True, True, False, False, False]


def test_simulated_people_fill_in_everything(visits, workspace):
    visits = visits(**EVERYTHING)
    result = simulate(visits.study, open_log(workspace), 40)
    people = rows(visits, schema.participants, "simulated")
    assert (result.responses, result.errors) == (80, 0)
    assert {person.language for person in people} == {"en", "de", "es"}
    assert 0 < sum(person.failed_understanding > 0 for person in people) < 15
    assert {row.confidence for row in rows(visits, schema.responses, "simulated")} == {1, 2, 3}
    asked = [row.question for row in rows(visits, schema.replies, "simulated")]
    assert asked.count("role") == asked.count("why") == 40 > asked.count("years")
