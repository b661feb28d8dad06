"""Assignment and the response log, on SQLite and on PostgreSQL."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from fakes import fake_study
from responding import add_person
from visiting import take

from cfvqa_core import UserError
from cfvqa_core.participation.assignment import williams_orders
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.schema import read_plan
from cfvqa_core.participation.recruitment import UnknownVisitor
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.participation.visits import OutOfTurn, Visits


@pytest.fixture
def visits(workspace, log):
    return lambda **given: Visits(fake_study(workspace, log, **given), log, random.Random(0))


def people(log, visits):
    return log.since(schema.participants, visits.study, "real", 0)


def episodes(person):
    return [step for step in read_plan(person.plan) if step.kind == "episode"]


def test_racing_arrivals_fill_the_groups_evenly_and_no_further(visits, log):
    visits = visits(participants=20)
    tokens = [visits.arrive(None, {})["token"] for _ in range(30)]
    with ThreadPoolExecutor(12) as threads:
        screens = list(threads.map(visits.join, tokens * 2))
    assert sorted(Counter(person.arm for person in people(log, visits)).values()) == [5] * 4
    assert sum(screen.get("reason") == "full" for screen in screens) == 20


def test_racing_answers_store_one_row(visits, log):
    visits = visits()
    token, _ = take(visits, turns=3)
    with ThreadPoolExecutor(8) as threads:
        screens = list(threads.map(lambda n: visits.answer(token, 3, n % 2 == 0, 900), range(8)))
    assert sum(screen["stored"] for screen in screens) == 1 and {
        screen["turn"] for screen in screens
    } == {4}
    with pytest.raises(OutOfTurn):
        visits.answer(token, 5, True, 900)
    assert len(log.since(schema.responses, visits.study, "real", 0)) == 4


@pytest.mark.parametrize(
    ("task", "count"),
    [("correctness", 12), ("correctness", 7), ("answer-change", 12), ("answer-change", 7)],
)
def test_each_person_is_balanced_and_the_pool_is_covered_evenly(visits, log, task, count):
    visits = visits(task=task, episodes=count, participants=24)
    for _ in range(24):
        take(visits, turns=0)
    shown = Counter(
        {
            (group, each.id): 0
            for group in visits.study.settings.groups
            for each in visits.study.episodes.pool
        }
    )
    for person in people(log, visits):
        own = [visits.study.by_id[step.episode] for step in episodes(person)]
        assert len({each.id for each in own}) == count
        for part in (
            own,
            *([each for each in own if each.tested_box == box] for box in ("min", "mid", "max")),
        ):
            assert abs(sum(2 * each.outcome - 1 for each in part)) <= 1
        shown.update((step.group, step.episode) for step in episodes(person))
    assert max(shown.values()) - min(shown.values()) <= 2


@pytest.mark.parametrize("count", range(2, 9))
def test_williams_orders_balance_places_and_neighbours(count):
    orders = williams_orders(count)
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), len(neighbours)) == (count * count, count * (count - 1))
    assert len(set(places.values())) == len(set(neighbours.values())) == 1


def test_within_everyone_meets_every_group_in_balanced_introduced_blocks(visits, log):
    visits, screens = visits(design="within", episodes=20, attention_checks=2, exclude=[]), []
    for _ in range(4):
        take(visits, lambda screen: bool(screens.append(screen)))
    assert [s["introduction"]["part"] for s in screens if "introduction" in s] == [1, 2, 3, 4] * 4
    assert len({person.arm for person in people(log, visits)}) == 4
    for person in people(log, visits):
        steps = episodes(person)
        assert len({step.episode for step in steps}) == 20
        for block in (steps[n : n + 5] for n in range(0, 20, 5)):
            assert len({step.group for step in block}) == 1
            assert sum(visits.study.by_id[step.episode].outcome for step in block) in (2, 3)


def test_an_abandoned_place_is_given_out_and_a_late_returner_keeps_their_group(
    visits, log, monkeypatch
):
    visits = visits(participants=1, groups=["CF-Grad"], episodes=2)
    token, before = take(visits, turns=3)
    assert visits.arrive(None, {})["reason"] == "full"
    later = time.time() + 31 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert take(visits)[1]["stage"] == "comment"
    assert visits.arrive(token, {})["test"] == before["test"]


def test_previews_and_simulations_take_no_place(visits, log):
    visits = visits(participants=4, episodes=2)
    assert simulate(visits.study, log, 6).responses == 12
    preview = visits.join(visits.arrive(None, {}, "preview", "CG-NoExp")["token"])
    assert (
        preview["examples"] == []
        and log.places(visits.study) == {}
        and log.people(visits.study) == (0, 0)
    )


def test_screens_tell_no_group_or_outcome_and_the_code_comes_last(visits):
    visits, screens = visits(task="answer-change", completion_code="DONE42", episodes=4), []
    for _ in range(2):
        token, last = take(visits, lambda screen: bool(screens.append(screen)))
    for screen in screens:
        assert set(screen["test"]) == {"image", "question", "box", "truth"}
        assert "feedback" not in screen or screen["turn"] <= 2
    text = json.dumps([token, last, screens])
    assert not [
        word for word in ("Baseline", "Counterfactual", "outcome", "max", "DONE42") if word in text
    ]
    done = visits.comment(token, "")
    assert (done["code"], done["score"], done["out_of"]) == ("DONE42", 2, 4)
    assert visits.arrive(token, {})["code"] == "DONE42"


def test_draft_and_closed_studies_take_nothing(workspace, log):
    visits = Visits(fake_study(workspace), log)
    assert visits.arrive(None, {})["reason"] == "draft"
    log.set_state(visits.study, "open")
    token, _ = take(visits, turns=3)
    log.set_state(visits.study, "closed")
    assert (
        visits.answer(token, 3, True, 5)["reason"] == visits.arrive(None, {})["reason"] == "closed"
    )
    assert people(log, visits)[0].turn == 3


def test_a_missing_image_stops_a_study_from_opening(workspace, log):
    study = fake_study(workspace)
    study.image_path(min(study.images)).unlink()
    with pytest.raises(UserError, match="1 of fake's images"):
        log.set_state(study, "open")
    assert log.status(study).state == "draft"


@pytest.mark.parametrize(
    ("given", "name", "back"),
    [
        (
            {"recruitment": "prolific"},
            "PROLIFIC_PID",
            "https://app.prolific.com/submissions/complete?cc=C%261",
        ),
        ({"id_parameter": "staff"}, "staff", None),
        (
            {
                "recruitment": "sona",
                "id_parameter": "who",
                "return_url": "http://127.0.0.1/credit?token=t&survey_code=XXXX",
            },
            "who",
            "http://127.0.0.1/credit?token=t&survey_code=A17",
        ),
    ],
)
def test_an_id_in_the_link_resumes_one_person_and_fills_the_return_link(
    visits, log, given, name, back
):
    visits = visits(episodes=2, ask_comment=False, completion_code="C&1", **given)
    take(visits, turns=3, link={name: "A17"})
    assert visits.arrive(None, {name: "A17"})["turn"] == 3
    token, done = take(visits, link={name: "A17"})
    assert done["return_link"] == back and [
        person.external_id for person in people(log, visits)
    ] == ["A17"]
    assert visits.arrive(token, {name: "B2"})["stage"] == "consent"
    assert (
        visits.arrive(None, {name: "{{%PROLIFIC_PID%}}"})["reason"]
        == visits.arrive(None, {})["reason"]
        == "no-id"
    )


def test_declining_and_withdrawing_leave_only_counts(visits, log, workspace):
    visits = visits(id_parameter="who", episodes=2, groups=["CF-Grad"])
    visits.decline(visits.arrive(None, {"who": "DECLINER"})["token"])
    token, _ = take(visits, link={"who": "WITHDRAWER"})
    visits.comment(token, "PRIVATE WORDS")
    visits.withdraw(token)
    assert not people(log, visits) and not log.since(schema.responses, visits.study, "real", 0)
    assert set(log.counts(visits.study, "real")) == {
        ("arrived", "", 2),
        ("declined", "", 1),
        ("withdrew", "CF-Grad", 1),
    }
    for path in workspace.data.glob("responses.sqlite*"):
        assert not [
            word for word in (b"DECLINER", b"WITHDRAWER", b"PRIVATE") if word in path.read_bytes()
        ]
    with pytest.raises(UnknownVisitor):
        visits.answer(token, 0, True, 1)


def test_a_token_opens_only_its_own_study(visits):
    token, _ = take(visits(), turns=0)
    with pytest.raises(UnknownVisitor):
        visits(name="other").join(token)


ONE_PLACE = {"participants": 1, "groups": ["CF-Grad"], "pool": 4, "attention_checks": 1}
RULE_BREAKERS = {
    "too-fast": {"ms": 200},
    "failed-check": {"guess": lambda screen: screen["check"] == "no"},
    "failed-understanding": {"wrong_tries": 1},
}


@pytest.mark.parametrize("rule", RULE_BREAKERS)
def test_only_a_declared_rule_frees_a_place(visits, rule):
    careful = {"guess": lambda screen: screen["check"] != "no"}
    others = [each for each in RULE_BREAKERS if each != rule]
    for declared, stage in (([rule], "consent"), (others, "notice")):
        study = visits(name=stage, exclude=declared, understanding_check=True, **ONE_PLACE)
        take(study, **careful | RULE_BREAKERS[rule])
        assert study.arrive(None, {})["stage"] == stage


def test_an_exclusion_by_hand_frees_no_place(visits, log):
    visits = visits(**ONE_PLACE)
    log.exclude(visits.study, add_person(log, visits.study), "Built the study")
    assert visits.arrive(None, {})["reason"] == "full"


def test_too_fast_frees_a_place_by_the_median_and_only_at_the_end(visits, log):
    cases = [
        ([100, 100, 100], True),
        ([100, 100, 100, 9000], False),
        ([100, 900, 1000, 9000], False),
        ([100, 900, 1100, 9000], True),
        ([100, 1000, 1000, 1000], True),
    ]
    for number, (times, holds) in enumerate(cases):
        study = visits(name=f"s{number}", **ONE_PLACE | {"attention_checks": 0})
        token, _ = take(study, turns=2, ms=1)
        for turn, ms in enumerate(times, 2):
            study.answer(token, turn, True, ms)
        assert bool(log.places(study.study)) == holds, times
