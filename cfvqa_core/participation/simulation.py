"""Simulated participants, who get a browser's screens, follow simple rules, and learn imperfectly.

How they learn is made up, so their gain shows what a result looks like and is evidence of nothing.
"""

import math
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import urllib3

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.participation.catalogue import check_languages, words_in
from cfvqa_core.participation.log.response_log import ResponseLog
from cfvqa_core.participation.steps.step import Screen, images_in
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.lesson import Lesson

AT_ONCE = 200
# The chance of following a card once it has been read, with it in view, and at the most.
AFTER_READING, WITH_REMINDER, AT_BEST = 0.6, 0.8, 0.95
Call = Callable[[str, dict[str, Any]], Screen]


@dataclass(frozen=True)
class Simulation:
    participants: int
    responses: int
    """Acknowledged answers to scored episodes."""
    errors: int
    p95_ms: float


@dataclass
class _Tally:
    responses: int = 0
    errors: int = 0
    waits: list[float] = field(default_factory=list)


def simulate(
    study: Study,
    log: ResponseLog,
    participants: int,
    url: str | None = None,
    think: float = 0,
    progress: Progress = silent,
) -> Simulation:
    """Play straight into the log, or through the server at `url`, images included."""
    check_languages(study.settings.languages, study.workspace.locales)
    before = log.people(study, "simulated")[0]
    call = _through_server(url, study, log) if url else _direct(study, log, before)

    def play(number: int) -> _Tally:
        rng = random.Random(f"{study.name} {before + number}")
        return _play(study, call, rng, think if url else 0, first=number == 0)

    if url:
        call("images", {"urls": ["_stcore/health"]})
    total = _Tally()
    threads = ThreadPoolExecutor(AT_ONCE if url else 1)
    try:
        for done, tally in enumerate(threads.map(play, range(participants)), 1):
            total.responses += tally.responses
            total.errors += tally.errors
            total.waits += tally.waits
            progress("Simulating participants", done, participants)
    finally:
        threads.shutdown(cancel_futures=True)
    waits = sorted(total.waits) or [0]
    return Simulation(
        participants, total.responses, total.errors, round(waits[int(0.95 * len(waits))] * 1000, 1)
    )


def _play(study: Study, call: Call, rng: random.Random, think: float, first: bool) -> _Tally:
    tally, optimism, pace = _Tally(), rng.gauss(0.3, 0.4), rng.gauss(8.6, 0.3)
    words = words_in(rng.choice(study.settings.languages), study.workspace.locales)
    understood = words.say(f"tasks.{study.settings.task}.understanding.right")
    fetched: set[str] = set()
    learner = Learner(study.manifest.lesson, words.say("lesson.rare"), rng)

    def timed(action: str, body: dict[str, Any]) -> Screen:
        time.sleep(think * rng.uniform(0.5, 1.5))
        start = time.perf_counter()
        screen = call(action, token | body)
        tally.waits.append(time.perf_counter() - start)
        return screen

    def predict(screen: Screen) -> Screen:
        urls = {*images_in(screen), *screen["preload"]} - fetched
        call("images", {"urls": urls})
        fetched.update(urls)
        timing = {"turn": screen["turn"], "ms": round(rng.lognormvariate(pace, 0.4))}
        guess = simulated_guess(screen, optimism, rng, learner.recalls(screen))
        following = timed("answer", timing | guess)
        tally.responses += not (screen["practice"] or screen["check"] or "drill" in screen)
        return following

    def fill_in(form: Screen) -> Screen:
        values = simulated_reply(form, understood, rng)
        return timed("reply", {"name": form["name"], "values": values})

    try:
        time.sleep(rng.uniform(0, 2 * think))
        arrival = {"token": None, "link": {"language": words.language}, "mode": "simulated"}
        screen = call("arrive", arrival)
        if "token" not in screen:
            raise UserError("The server does not have this study. Use the server's own workspace.")
        token = {"token": screen["token"]}
        screen = call("join", token)
        while screen["stage"] == "step" or "name" in screen:
            screen = predict(screen) if screen["stage"] == "step" else fill_in(screen)
    except UserError:
        if first and not tally.waits:  # a mistake in the set-up, not a fault under load
            raise
        tally.errors += 1
    return tally


def _direct(study: Study, log: ResponseLog, seed: int) -> Call:
    visits = Visits(study, log, random.Random(seed))
    return lambda action, body: {} if action == "images" else getattr(visits, action)(**body)


def _through_server(url: str, study: Study, log: ResponseLog) -> Call:
    pool, base = urllib3.PoolManager(maxsize=AT_ONCE, timeout=30), url.rstrip("/")
    headers = {"Authorization": f"Bearer {log.secret('organiser_key')}"}
    # A browser, too, asks again when the server has closed an idle connection.
    retries = urllib3.Retry(total=1, allowed_methods=None, redirect=False)

    def request(method: str, path: str, **options: Any) -> urllib3.BaseHTTPResponse:
        try:
            response = pool.request(method, f"{base}/{path}", retries=retries, **options)
        except urllib3.exceptions.HTTPError as error:
            raise UserError(f"No server answers at {url}. Start one with `cfvqa serve`.") from error
        if response.status != 200:
            raise UserError(
                f"{base}/{path} answered {response.status}. Use the server's own workspace."
            )
        return response

    def call(action: str, body: dict[str, Any]) -> Screen:
        if action == "images":
            for path in body["urls"]:
                request("GET", path)
            return {}
        return request(
            "POST", f"api/studies/{study.name}/{action}", json=body, headers=headers
        ).json()

    return call


class Learner:
    """Knows a lesson only once it has been shown, and each card better with each drill of it."""

    def __init__(self, lesson: Lesson | None, rare: str, rng: random.Random) -> None:
        self._lesson, self._rare, self._rng = lesson, rare, rng
        self._rate = rng.uniform(0.3, 0.7)
        self._grasp: dict[int, float] = {}
        """By card's number, the chance of following it."""

    def recalls(self, screen: Screen) -> bool | None:
        """What the cards say of this screen's test, if that comes to mind."""
        if not (lesson := self._lesson) or not lesson.cards:
            return None
        if "lesson" in screen:
            self._grasp = dict.fromkeys(range(len(lesson.cards) + 1), AFTER_READING)
        if drilled := screen.get("feedback", {}).get("card"):
            number = drilled["number"]
            self._grasp[number] += self._rate * (AT_BEST - self._grasp[number])
        if not self._grasp or screen["check"]:
            return None
        test, reminder = screen["test"], screen.get("reminder", {})
        is_rare = self._rare in (test.get("rarity"), reminder.get("rarity"))
        seen = lesson.seen_in(test["image"].rpartition("/")[2], test["question"])
        card = lesson.deciding(test["question"], test["truth"], is_rare, seen)
        grasp = self._grasp[lesson.number_of(card)]
        if self._rng.random() >= (WITH_REMINDER if reminder else grasp):
            return None
        return card.expect if card else lesson.otherwise


def simulated_guess(
    screen: Screen, optimism: float, rng: random.Random, taught: bool | None = None
) -> dict[str, Any]:
    """A guess and, if the screen asks, a confidence that grows with the odds of that guess."""
    chance = _chance_of_yes(screen, optimism) if taught is None else float(taught)
    guess = rng.random() < chance
    if not (levels := screen.get("confidence_levels")):
        return {"guess": guess}
    belief = chance if guess else 1 - chance
    place = round(rng.gauss(belief * (len(levels) - 1), 0.6))
    return {"guess": guess, "confidence": levels[min(max(place, 0), len(levels) - 1)]}


def simulated_reply(screen: Screen, understood: str, rng: random.Random) -> dict[str, int | str]:
    """Values for a form. `understood` is the right option of the check of understanding."""
    if screen["stage"] == "understanding":
        options = screen["options"]
        chosen = understood if rng.random() < 0.85 else rng.choice(options)
        return {"choice": options.index(chosen), "tries": screen["tries"]}
    return {
        question["id"]: rng.randrange(len(question["options"]))
        if question["options"]
        else "Simulated."
        for question in screen.get("questions", ())
        if question["required"] or rng.random() < 0.7
    }


def _chance_of_yes(screen: Screen, optimism: float) -> float:
    """Trust the model more where its bars are long, and less where its answers waver.

    Answer-change: expect a change where the original's bar is short or an example changed.
    Correctness: expect success where the bars for this question are long, or the model has already
    given the test's true answer.
    """
    if screen["check"]:
        return 0.97 if screen["check"] == "yes" else 0.03
    original, truth = screen["original"], screen["test"]["truth"]
    shown = filter(None, (original, *screen["examples"]))
    panels = [p for p in shown if p["question"] == screen["test"]["question"]]
    bars = [p["confidence"] for p in panels if p["confidence"] is not None] or [0.6]
    sure = sum(bars) / len(bars) - 0.6
    if truth is None:
        odds = -4 * sure + 0.8 * sum(p["answer"] != original["answer"] for p in panels) - optimism
    else:
        odds = 4 * sure + 0.8 * any(p["answer"] == truth for p in panels) + optimism
    return 1 / (1 + math.exp(-odds))
