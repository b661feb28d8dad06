"""Simulated participants, who get a browser's screens and follow simple rules."""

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
from cfvqa_core.participation.log.response_log import ResponseLog
from cfvqa_core.participation.steps.contract import Screen
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.frozen import Study

AT_ONCE = 200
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


def predict(screen: Screen, optimism: float, rng: random.Random) -> bool:
    """Trust the model more where its bars are long, and less where its answers waver.

    Answer-change: expect a change where the original's bar is short or an example changed.
    Correctness: expect success where the bars for this question are long, or the model has already
    given the test's true answer.
    """
    if screen["check"]:
        return bool(screen["check"] == "yes") == (rng.random() < 0.97)
    original, truth = screen["original"], screen["test"]["truth"]
    panels = [p for p in (original, *screen["examples"]) if p["question"] == original["question"]]
    bars = [p["confidence"] for p in panels if p["confidence"] is not None] or [0.6]
    sure = sum(bars) / len(bars) - 0.6
    if truth is None:
        odds = -4 * sure + 0.8 * sum(p["answer"] != original["answer"] for p in panels) - optimism
    else:
        odds = 4 * sure + 0.8 * any(p["answer"] == truth for p in panels) + optimism
    return rng.random() < 1 / (1 + math.exp(-odds))


def simulate(
    study: Study,
    log: ResponseLog,
    participants: int,
    url: str | None = None,
    think: float = 0,
    progress: Progress = silent,
) -> Simulation:
    """Play straight into the log, or through the server at `url`, images included."""
    before = log.people(study, "simulated")[0]
    call = _through_server(url, study, log) if url else _direct(study, log, before)

    def play(number: int) -> _Tally:
        return _play(
            call, random.Random(f"{study.key} {before + number}"), think if url else 0, number == 0
        )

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


def _play(call: Call, rng: random.Random, think: float, first: bool) -> _Tally:
    tally, optimism, pace = _Tally(), rng.gauss(0.3, 0.4), rng.gauss(8.6, 0.3)
    fetched: set[str] = set()
    try:
        time.sleep(rng.uniform(0, 2 * think))
        screen = call("arrive", {"token": None, "link": {}, "mode": "simulated"})
        if "token" not in screen:
            raise UserError("The server does not have this study. Use the server's own workspace.")
        token = {"token": screen["token"]}
        screen = call("join", token)
        while screen["stage"] == "step":
            panels = (screen["original"], *screen["examples"], screen["test"])
            urls = {panel["image"] for panel in panels} | set(screen["preload"])
            call("images", {"urls": urls - fetched})
            fetched |= urls
            time.sleep(think * rng.uniform(0.5, 1.5))
            guess = {
                "guess": predict(screen, optimism, rng),
                "ms": round(rng.lognormvariate(pace, 0.4)),
            }
            scored, start = not (screen["practice"] or screen["check"]), time.perf_counter()
            screen = call("answer", token | guess | {"turn": screen["turn"]})
            tally.waits.append(time.perf_counter() - start)
            tally.responses += scored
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
