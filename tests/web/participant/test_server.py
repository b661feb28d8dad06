"""The routes of a real server, under bad input and faults."""

import random
import resource
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import fakes
import pytest
import urllib3
from fakes import fake_study
from harness import Server, cfvqa, need, wait_until
from PIL import Image
from training import training_study
from visit_studies import QUESTIONS

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.datasets.images import encode, size_of
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.questions import MAX_QUESTIONS
from cfvqa_core.views.export import export_study
from cfvqa_core.web.participant.routes import JOINING_CALLS_A_MINUTE, MAX_COMMENT, MAX_REPLY_BYTES


@pytest.fixture
def study(study):
    return study()


def finish(server, study, token, screen, until=10_000):
    while screen["stage"] == "step" and screen["turn"] < until:
        screen = server.post(
            study, "answer", token=token, turn=screen["turn"], guess=True, ms=2000
        ).json()
    return screen


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"token": "forged"}, 403),
        ({"turn": 1}, 409),
        ({"turn": -1}, 422),
        ({"guess": "yes"}, 422),
        ({"ms": -5}, 422),
        ({"group": "x"}, 422),
        ({"confidence": 4}, 422),
        ({"token": "x" * 20_000}, 413),
    ],
)
def test_an_answer_is_checked(server, study, change, status):
    good = {"token": server.join(study)[0], "turn": 0, "guess": True, "ms": 10}
    assert server.post(study, "answer", **good | change).status == status
    assert not server.rows(study)
    assert server.post(study, "answer", **good).json()["stored"]


@pytest.mark.parametrize("action", ["join", "decline", "withdraw", "comment"])
def test_every_action_needs_a_token(server, study, action):
    assert (
        server.post(
            study, action, token="forged", **{"text": "x"} if action == "comment" else {}
        ).status
        == 403
    )


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"token": "forged"}, 403),
        ({"values": {"role": True}}, 422),
        ({"values": {"role": 7}}, 422),
        ({"values": {"role": 0, "years": "x" * 2001}}, 422),
        ({"values": {"role": "x" * MAX_REPLY_BYTES}}, 413),
    ],
)
def test_a_reply_is_checked(server, request, change, status):
    study = fake_study(server.workspace, server.log, f"r{id(request)}", pool=2, questions=QUESTIONS)
    token, form = server.join(study)
    good = {"token": token, "name": form["name"], "values": {"role": 0}}
    assert server.post(study, "reply", **good | change).status == status
    assert not server.rows(study, schema.replies)
    assert server.post(study, "reply", **good).json()["stage"] == "step"


def test_the_longest_replies_fit_in_a_request(server):
    asked = [{"id": f"q{n}", "kind": "text", "text": "Why?"} for n in range(MAX_QUESTIONS)]
    study = fake_study(server.workspace, server.log, "longest", pool=2, questions=asked)
    token, form = server.join(study)
    values = {question["id"]: "\N{GRINNING FACE}" * MAX_COMMENT for question in asked}
    assert server.post(study, "reply", token=token, name=form["name"], values=values).status == 200
    assert {row.question: row.value for row in server.rows(study, schema.replies)} == values


def test_a_large_picture_is_sent_light_and_enlarges_to_what_the_model_saw(server, monkeypatch):
    monkeypatch.setattr(
        fakes, "_stored_image", lambda n: encode(Image.new("RGB", (1280, 960), (n, 0, 0)))
    )
    large = fakes.fake_study(server.workspace, server.log, "large", pool=4, groups=["CG-NoExp"])
    address = server.url + "/" + server.join(large)[1]["test"]["image"].lstrip("/")
    sizes = [size_of(server.http.request("GET", address + more).data) for more in ("", "?full")]
    assert sizes == [(640, 480), (1280, 960)]


def test_images_need_the_pass_and_belong_to_the_study(server, study):
    path = server.join(study)[1]["test"]["image"]
    response = server.http.request("GET", f"{server.url}/{path}")
    (*start, image_pass, name) = path.split("/")
    assert (
        response.data == study.image_path(name).read_bytes()
        and "immutable" in response.headers["Cache-Control"]
    )
    for ending in (
        f"wrong/{name}",
        f"{image_pass}/episodes.json",
        f"{image_pass}/..%2Fepisodes.json",
    ):
        refused = server.http.request("GET", "/".join([server.url, *start, ending]))
        assert (
            b"outcome" not in refused.data and refused.headers.get("Content-Type") != "image/jpeg"
        )


@pytest.mark.parametrize("mode", ["preview", "simulated"])
def test_only_the_organiser_previews_or_simulates(server, study, mode):
    keys = [server.key, "", server.log.share(study), server.join(study)[0]]
    sent = [{"Origin": server.url, "Authorization": f"Bearer {key}".strip()} for key in keys]
    statuses = [server.post(study, "arrive", headers, mode=mode).status for headers in sent]
    assert statuses == [200, 403, 403, 403]


def test_an_office_gets_in_and_a_flood_does_not(workspace):
    with Server(workspace) as server:
        study = fake_study(workspace, pool=2)
        statuses = [server.post(study, "arrive").status for _ in range(JOINING_CALLS_A_MINUTE + 5)]
        assert statuses == [200] * JOINING_CALLS_A_MINUTE + [429] * 5
        assert server.post(study, "arrive", {"X-Forwarded-For": "127.0.0.9"}).status == 200


def test_no_acknowledged_answer_is_lost_or_doubled_over_five_kills(workspace):
    acknowledged, replied, stop = {}, [], threading.Event()

    def insist(action, **body):
        while not stop.is_set():
            try:
                return server.post(study, action, **body).json()
            except urllib3.exceptions.HTTPError:
                time.sleep(0.1)
        return {"stage": "stopped", "token": ""}

    def answer(token, screen, mark):
        given = {"guess": mark % 2 == 0, "confidence": mark % 3 + 1}
        screen = insist("answer", token=token, turn=screen["turn"], ms=mark, **given)
        if screen["stage"] != "stopped":
            acknowledged[mark] = tuple(given.values())
        return screen

    def reply(token, form, mark):
        screen = insist("reply", token=token, name=form["name"], values={form["when"]: str(mark)})
        if screen["stage"] != "stopped":
            replied.append(str(mark))
        return screen

    def person(seed):
        rng = random.Random(seed)
        while not stop.is_set():
            token = insist("arrive")["token"]
            screen = insist("join", token=token)
            while screen["stage"] in ("step", "questions"):
                send = answer if screen["stage"] == "step" else reply
                screen = send(token, screen, rng.randrange(80_000_000))

    with Server(workspace) as server, ThreadPoolExecutor(8) as threads:
        asked = [{"id": w, "when": w, "kind": "text", "text": "?"} for w in ("before", "after")]
        given = {"participants": 5000, "pool": 4, "confidence": True, "questions": asked}
        study = fake_study(workspace, server.log, **given)
        running = [threads.submit(person, seed) for seed in range(8)]
        try:
            for _ in range(5):
                goal = len(acknowledged) + 100
                wait_until(lambda goal=goal: len(acknowledged) > goal)
                server.kill()
                server.start()
        finally:
            stop.set()
        for each in running:
            each.result()
    stored = Counter((row.ms, (row.guess, row.confidence)) for row in server.rows(study))
    assert all(stored[answer] == 1 for answer in acknowledged.items()) and max(stored.values()) == 1
    assert sum(person.turn for person in server.rows(study, schema.participants)) == stored.total()
    replies = Counter(row.value for row in server.rows(study, schema.replies))
    assert len(replied) > 100 and all(replies[mark] == 1 for mark in replied)
    assert (
        sum(len(row.passed) for row in server.rows(study, schema.participants)) == replies.total()
    )


def test_a_failed_write_is_never_acknowledged(server, study):
    limit = need(
        getattr(resource, "prlimit", None), "this system cannot limit another process's files"
    )
    token, _ = server.join(study)
    answer = {"token": token, "turn": 0, "guess": True, "ms": 10}
    # With no file allowed past one byte, writes fail as on a full or read-only disk.
    before = limit(server.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    try:
        assert server.post(study, "answer", **answer).status == 503
    finally:
        limit(server.process.pid, resource.RLIMIT_FSIZE, before)
    assert not server.rows(study)
    assert server.post(study, "answer", **answer).json()["stored"]


def test_export_works_while_fifty_people_answer(server, study, tmp_path):
    live = LiveResults(study, server.log, simulated=True)
    with ThreadPoolExecutor(1) as thread:
        arguments = ["--participants", 50, "--url", server.url, "--think", 0.2]
        running = thread.submit(cfvqa, server.workspace, "simulate", study.name, *arguments)
        wait_until(lambda: len(server.rows(study, mode="simulated")) > 100)
        export_study(live, tmp_path / "out.csv", brief=False)
        assert 0 < len((tmp_path / "out.csv").read_text().splitlines()) - 1 <= 200
    done = running.result()
    assert (done["participants"], done["responses"], done["errors"]) == (50, 200, 0)
    assert not server.rows(study)


def test_two_servers_share_one_study_through_postgresql(workspace, postgres):
    with Server(workspace) as first, Server(workspace) as second, ThreadPoolExecutor(16) as threads:
        study = fake_study(workspace, first.log, participants=32, pool=4)
        servers = [first, second]
        joined = list(threads.map(lambda n: servers[n % 2].join(study), range(32)))
        assert sorted(first.log.places(study).values()) == [8] * 4
        # Every answer is sent to both servers at once.
        list(
            threads.map(
                lambda n: finish(servers[n % 2], study, *joined[n // 2], until=4), range(64)
            )
        )
        assert len(first.rows(study)) == 32 * 4
        first.kill()
        assert second.post(study, "arrive", token=joined[0][0]).json()["turn"] == 4


def test_the_guide_needs_its_pass_and_with_other_groups_a_closed_study(server):
    study = training_study(
        server.workspace, server.log, "guided", groups=["CG-NoExp", "EX-Training"]
    )
    address = f"/api/guides/guided/{Visits(study, server.log).guide_pass}"
    assert server.get(address, guest=True).status == 404
    assert server.get("/api/guides/guided/organiser").status == 200
    server.log.set_state(study, "closed")
    assert server.get(address, guest=True).status == 200
    assert server.get("/api/guides/guided/organiser", guest=True).status == 404
