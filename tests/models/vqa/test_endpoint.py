"""Endpoints, against a stand-in that behaves as OpenAI's, vLLM's and Ollama's servers do."""

import base64
import json
import math
import threading
import time
from http.server import BaseHTTPRequestHandler

import pytest
from fakes import block_image
from harness import free_port, serving

from cfvqa_core import UserError, load_vqa
from cfvqa_core.base.progress import silent
from cfvqa_core.datasets.images import encode, size_of
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import endpoint
from cfvqa_core.models.vqa.meter import Budget, BudgetSpent
from cfvqa_core.models.vqa.spec import ModelFile

IMAGE, QUESTION = block_image(0)[0], "What color is the block?"
FILE = encode(IMAGE)
SPENT = 400, {"error": {"message": "Could not finish because max_tokens was reached."}}


def completion(body, tokens=(" Yellow", ".")):
    """Cut off at the request's limit, with a log-probability of -0.25 for each token."""
    limit = body.get("max_tokens") or body.get("max_completion_tokens") or len(tokens)
    given = [{"token": token, "logprob": -0.25} for token in tokens[:limit]]
    choice = {
        "message": {"content": "".join(tokens[:limit])},
        "logprobs": {"content": given} if body.get("logprobs") else None,
        "finish_reason": "length" if len(tokens) > limit else "stop",
    }
    return 200, {"choices": [choice], "usage": {"total_tokens": 30}}


def message(finish_reason="stop", **fields):
    return 200, {"choices": [{"message": fields, "finish_reason": finish_reason}]}


def openai_reasoning_model(body):
    """Its thought is not shown, but takes 5,000 tokens of the limit."""
    for name in ("max_tokens", "temperature", "logprobs"):
        if name in body:
            return 400, {"error": {"message": "Not supported with this model.", "param": name}}
    if body["max_completion_tokens"] < 5000:
        return message("length", content="")
    return message(content="Yellow")


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(endpoint, "PATIENCE", dict.fromkeys(endpoint.PATIENCE, 0.02))

    class Chat(BaseHTTPRequestHandler):
        seen, first_replies, reply = [], [], completion
        retry_after = ""

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.seen.append((self.path, self.headers, body))
            status, reply = Chat.first_replies.pop(0) if Chat.first_replies else Chat.reply(body)
            self.send_response(status)
            self.send_header("Retry-After", self.retry_after)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with serving(Chat) as url:
        Chat.name = f"{url}/v1#org/llava:7b"
        yield Chat


def ask(chat, **stated):
    return load_vqa(ModelFile(model=chat.name, **stated)).answer(IMAGE, QUESTION)


def test_an_endpoint_is_asked_by_name_with_the_recorded_prompt(chat):
    assert ask(chat) == Answer("Yellow.", pytest.approx(math.exp(-0.5)))
    ((path, _, body),) = chat.seen
    assert (path, body["model"]) == ("/v1/chat/completions", "org/llava:7b")
    prompt = describe_model(chat.name).prompt.format(question=QUESTION)
    assert body["messages"][0]["content"][1]["text"] == prompt


def test_the_key_is_sent_but_not_kept(chat, monkeypatch):
    monkeypatch.setenv("CFVQA_API_KEY", "s3cret")
    ask(chat)
    assert chat.seen[0][1]["Authorization"] == "Bearer s3cret"
    assert "s3cret" not in repr(describe_model(chat.name))


def test_nothing_that_is_meant_for_openai_is_used(chat, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nauthorization: private")
    monkeypatch.setenv("OPENAI_BASE_URL", chat.name.replace("/v1#", "/other/"))
    ask(chat)
    ((path, headers, _),) = chat.seen
    assert path == "/v1/chat/completions"
    assert "private" not in str(headers) and "Authorization" not in headers


def test_a_busy_server_is_asked_again(chat):
    chat.first_replies += [(429, {}), (503, {}), (200, {"error": {"message": "Overloaded"}})]
    assert ask(chat).confidence == pytest.approx(math.exp(-0.5))
    assert len(chat.seen) == 4


def test_a_refusal_with_no_reason_is_tried_without_confidences(chat):
    chat.first_replies.append((400, {}))
    assert ask(chat) == Answer("Yellow.", None)


def test_a_parameter_that_is_refused_in_words_is_dropped_alone(chat):
    chat.first_replies.append((422, {"message": "Temperature must be above 0."}))
    assert ask(chat).confidence is not None
    assert "temperature" not in chat.seen[1][2]


def test_a_reasoning_model_is_given_what_it_needs_and_asked_that_way_from_then_on(chat):
    chat.reply, model = openai_reasoning_model, load_vqa(chat.name)
    assert model.answer(IMAGE, QUESTION) == Answer("Yellow", None)
    before = len(chat.seen)
    model.answer(IMAGE, QUESTION)
    assert len(chat.seen) == before + 1


@pytest.mark.parametrize(
    "thought",
    [["<think>", "Red", "</", "think>"], ["hm", "</think>"], ["[THINK]", "hm", "[/THINK]"]],
)
def test_a_thought_stays_in_the_reply_but_is_no_part_of_its_confidence(chat, thought):
    chat.reply = lambda body: completion(body, [*thought, " Red"])
    assert ask(chat) == Answer(f"{''.join(thought)} Red", pytest.approx(math.exp(-0.25)))


def test_a_thought_in_a_field_of_its_own_is_part_of_neither(chat):
    status, reply = completion({"logprobs": True}, ["Red", " maybe", "Red"])
    reply["choices"][0]["message"] = {"content": "Red", "reasoning_content": "Red maybe"}
    chat.first_replies.append((status, reply))
    assert ask(chat) == Answer("Red", pytest.approx(math.exp(-0.25)))


def test_an_answer_may_come_in_parts(chat):
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Red"}]
    chat.first_replies.append(message(content=parts))
    assert ask(chat).answer == "Red"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((404, {"error": "model 'llava' not found, try pulling it"}), "try pulling it"),
        ((400, {"error": {"message": "Images are not supported."}}), "Images are not supported"),
        ((500, {"detail": "CUDA out of memory"}), "CUDA out of memory"),
        ((429, {}), "still too busy"),
        ((307, {}), "status 307"),
        ((200, ["a list"]), "not answer as a chat completion"),
    ],
)
def test_a_server_that_keeps_failing_stops_the_work_with_the_reason(chat, reply, said):
    chat.reply = lambda body: reply
    with pytest.raises(UserError, match=said):
        ask(chat)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {}), "CFVQA_API_KEY"),
        ((200, {"error": {"code": 401, "message": "No auth"}}), "CFVQA_API_KEY"),
        ((429, {"error": {"code": "insufficient_quota", "message": "See billing."}}), "no quota"),
        ((402, {}), "no quota"),
        ((200, {"error": {"message": "No credit left"}}), "No credit left"),
    ],
)
def test_a_bad_key_or_a_spent_quota_stops_at_once(chat, reply, said):
    chat.reply = lambda body: reply
    with pytest.raises(UserError, match=said):
        ask(chat)
    assert len(chat.seen) == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (message(content=None), Answer("", None, "empty")),
        (message(content="<think>hm"), Answer("<think>hm", None, "empty")),
        (message("length", content="It is"), Answer("It is", None, "too-long")),
        (SPENT, Answer("", None, "too-long")),
        (message("content_filter", content=""), Answer("", None, "filtered")),
        ((400, {"error": {"code": "content_policy_violation"}}), Answer("", None, "filtered")),
        (message(content=None, refusal="I cannot."), Answer("I cannot.", None, "refused")),
    ],
)
def test_a_reply_with_nothing_to_judge_is_a_failed_one(chat, reply, said):
    chat.reply = lambda body: reply
    assert ask(chat) == said


def test_an_allowance_that_is_reported_as_spent_is_raised(chat):
    chat.reply = lambda body: SPENT if body["max_tokens"] < 5000 else message(content="Red")
    assert ask(chat).answer == "Red"


def test_a_key_that_the_server_repeats_is_not_shown(chat, monkeypatch):
    monkeypatch.setenv("CFVQA_API_KEY", "s3cret")
    chat.first_replies.append((401, {"error": {"message": "Incorrect key: s3cret"}}))
    with pytest.raises(UserError, match=r"Incorrect key: \[the key\]"):
        ask(chat)


def test_a_server_that_is_not_running_says_so(chat):
    with pytest.raises(UserError, match="did not answer"):
        load_vqa(f"http://127.0.0.1:{free_port()}/v1#x").answer(IMAGE, QUESTION)


def test_a_server_that_hangs_is_given_up_on(chat, monkeypatch):
    monkeypatch.setenv("CFVQA_MODEL_TIMEOUT", "0.1")
    chat.reply = lambda body: time.sleep(0.3) or completion(body)
    with pytest.raises(UserError, match="CFVQA_MODEL_TIMEOUT"):
        ask(chat)


@pytest.fixture
def asker(chat, workspace, workers):
    def make(budget=None, progress=silent, **stated):
        spec = describe_model(ModelFile(model=chat.name, revision="1", **stated))
        return CachedModel(workspace, workers, spec, budget=budget, progress=progress)

    return make


def test_a_model_files_settings_are_sent_as_they_are(chat, monkeypatch):
    monkeypatch.setenv("OURS_KEY", "ours")
    monkeypatch.setenv("CFVQA_API_KEY", "other")
    request = {"max_completion_tokens": 800, "temperature": 0.7, "extra": {"a": [1]}}
    ask(chat, system="Inspect.", prompt="{a} {question}", key_variable="OURS_KEY", request=request)
    ((_, headers, body),) = chat.seen
    system, user = body.pop("messages")
    assert (system["content"], user["content"][1]["text"]) == ("Inspect.", f"{{a}} {QUESTION}")
    assert body == request | {"model": "org/llava:7b", "logprobs": True}
    assert headers["Authorization"] == "Bearer ours"


def test_a_stated_setting_that_is_refused_is_not_dropped(chat):
    chat.reply = openai_reasoning_model
    with pytest.raises(UserError, match=r"refused temperature.*\[request\]"):
        ask(chat, request={"temperature": 0})


def test_azure_gets_its_version_and_its_header(chat, monkeypatch):
    monkeypatch.setenv("CFVQA_API_KEY", "s3cret")
    chat.name = chat.name.replace("/v1#", "/openai/deployments/d?api-version=2024-10-21#")
    ask(chat)
    ((path, headers, _),) = chat.seen
    assert path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert headers["api-key"] == "s3cret"


def test_a_proxy_that_is_named_is_used(chat):
    behind = f"http://127.0.0.1:{free_port()}/v1"
    load_vqa(ModelFile(model=f"{behind}#x", proxy=chat.name.split("/v1")[0])).answer(
        IMAGE, QUESTION
    )
    assert chat.seen[0][0] == f"{behind}/chat/completions"


def test_a_judge_gets_the_text_alone(chat, asker):
    asker().answer(None, "Same?")
    assert chat.seen[0][2]["messages"][0]["content"] == [{"type": "text", "text": "Same?"}]


def sent_picture(chat):
    url = chat.seen[-1][2]["messages"][-1]["content"][0]["image_url"]["url"]
    return base64.b64decode(url.partition(",")[2])


def test_a_picture_is_sent_as_its_own_file_unless_it_has_too_many_pixels(chat, asker):
    asker().answer(FILE, QUESTION)
    assert sent_picture(chat) == FILE
    asker(max_pixels=4800).answer(FILE, QUESTION)
    assert size_of(sent_picture(chat)) == (80, 60)


def test_a_refused_temperature_is_recorded_even_when_the_answers_come_from_the_cache(chat, asker):
    assert not asker().record()["temperature_refused"]
    chat.reply = openai_reasoning_model
    asker().answer(FILE, QUESTION)
    assert asker().record()["temperature_refused"]


def test_requests_and_tokens_count_what_was_really_sent(chat, asker):
    chat.first_replies.append((503, {}))
    model = asker()
    model.answers(FILE, [QUESTION, QUESTION])
    model.answer(FILE, QUESTION)
    model.answer(FILE, QUESTION, again=1)
    assert (model.requests, model.tokens, len(chat.seen)) == (3, 60, 3)


def test_a_budget_stops_even_occlusion_and_nothing_is_paid_for_twice(chat, asker):
    with pytest.raises(BudgetSpent, match="limit of 4 requests"):
        asker(Budget(4)).look(FILE, QUESTION, ["occlusion"])
    assert len(chat.seen) == 4
    asker().look(FILE, QUESTION, ["occlusion"])
    assert len(chat.seen) == 10


@pytest.mark.parametrize("status", [400, 429, 503])
def test_a_request_that_is_sent_again_counts_against_the_budget(chat, asker, status):
    chat.first_replies += [(status, {})] * 2
    with pytest.raises(BudgetSpent):
        asker(Budget(2)).answer(FILE, QUESTION)
    assert len(chat.seen) == 2


def test_replies_that_are_under_way_when_the_budget_runs_out_are_kept(chat, asker):
    chat.reply = lambda body: time.sleep(0.05) or completion(body)
    questions = [f"{number}?" for number in range(20)]
    with pytest.raises(BudgetSpent):
        asker(Budget(11), concurrency=8).answers(FILE, questions)
    asker().answers(FILE, questions)
    assert len(chat.seen) == 20


def test_as_many_requests_as_stated_are_under_way_and_no_more(chat, asker):
    together, under_way, peaks = threading.Barrier(6, timeout=10), [], []

    def reply(body):
        under_way.append(body)
        peaks.append(len(under_way))
        together.wait()
        under_way.remove(body)
        return completion(body)

    chat.reply, model = reply, asker(concurrency=6)
    list(model.map(lambda n: model.answers(FILE, [f"{n}a?", f"{n}b?"]), range(9)))
    assert max(peaks) == 6


def test_backing_off_is_shown_in_the_thread_that_began_the_work(chat, asker, monkeypatch):
    monkeypatch.setitem(endpoint.PATIENCE, "busy", 1)
    shown, chat.retry_after = [], "0.5"
    chat.first_replies.append((429, {}))
    model = asker(progress=lambda doing, *_: shown.append((doing, threading.current_thread())))
    list(model.map(lambda question: model.answer(FILE, question), [QUESTION]))
    assert "is busy. Trying again in" in shown[0][0]
    assert {thread for _, thread in shown} == {threading.current_thread()}
