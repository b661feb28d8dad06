"""Studies with responses, and files of trials, for the tests of results."""

import random
import secrets
import time

from fakes import fake_study
from visiting import take

from cfvqa_core.api.results import open_source
from cfvqa_core.participation.assignment import arms
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.episodes import PRACTICE
from cfvqa_core.views.summary import summarise_source

HEADER = "participant,group,episode,outcome,guess"
QUESTIONS = [
    {
        "id": "role",
        "kind": "choice",
        "text": "What is your role?",
        "options": ["Design", "Engineering", "Legal"],
    },
    {"id": "trust", "when": "after", "kind": "scale", "text": "How much do you trust it?"},
    {"id": "why", "when": "after", "kind": "text", "text": "Why?", "required": False},
]


def trials_results(workspace, tmp_path, text, encoding="utf-8"):
    (tmp_path / "trials.csv").write_text(text, encoding=encoding)
    return summarise_source(open_source(workspace, str(tmp_path / "trials.csv"), False))


def knowing(study, rng, skill):
    """Guesses right with a chance that depends on whether there are examples."""
    outcomes = {each.test.image: each.outcome for each in study.by_id.values()}

    def guess(screen):
        if screen["check"]:
            return screen["check"] == "yes"
        return outcomes[screen["test"]["image"].split("/")[-1]] == (
            rng.random() < skill[bool(screen["examples"])]
        )

    return guess


def mixed_crowd(workspace, log):
    """Five careful people, one too fast, one half way, one who fails the check, one who declines,
    one undecided, and three simulated. Gives the study and the careful people's tokens."""
    study = fake_study(
        workspace,
        log,
        groups=["CG-NoExp", "CF-Grad"],
        attention_checks=1,
        episodes=4,
        question="=1+1 é",
    )
    visits = Visits(study, log)
    guess = knowing(study, random.Random(0), (0.6, 0.6))
    tokens = [take(visits, guess)[0] for _ in range(5)]
    visits.comment(tokens[1], '=HYPERLINK("x")')
    take(visits, guess, ms=200)
    take(visits, guess, turns=4)
    take(visits, lambda screen: screen["check"] == "no")
    visits.decline(visits.arrive(None, {})["token"])
    visits.arrive(None, {})
    simulate(study, log, 3)
    return study, tokens


def add_person(
    log, study, arm=None, right=lambda episode: True, sure=None, replies=(), ms=3000, **person
):
    """Write a finished person straight into the log, which is quicker than a visit. Gives their id.

    `right` and `sure` take an episode, and give whether the guess is right and its confidence.
    """
    settings, now, identity = study.settings, time.time(), secrets.token_hex(8)
    arm = arm or settings.groups[0]
    groups = arms(settings)[arm]
    times = dict.fromkeys(("joined_at", "seen_at", "finished_at"), now)
    with log.writing(study) as writer:
        writer.add_person(id=identity, arm=arm, plan="", turn=0, code="C", **times | person)
        for turn, episode in enumerate(study.episodes.pool[: settings.episodes], PRACTICE):
            writer.add_response(
                participant=identity,
                turn=turn,
                kind="episode",
                episode=episode.id,
                group=groups[(turn - PRACTICE) * len(groups) // settings.episodes],
                guess=episode.outcome == right(episode),
                confidence=sure(episode) if sure else None,
                ms=ms,
                answered_at=now,
            )
        stamp = {"study": study.key, "mode": "real", "revision": writer.revision}
        for question, value in dict(replies).items():
            reply = {"participant": identity, "question": question, "value": value}
            writer.database.execute(schema.replies.insert(), stamp | reply)
    return identity
