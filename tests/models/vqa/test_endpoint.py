"""Endpoints, against a stand-in that behaves as OpenAI's, vLLM's and Ollama's servers do."""

import json
import math
import time
from http.server import BaseHTTPRequestHandler

import pytest
from fakes import block_image
from harness import free_port, serving

from cfvqa_core import UserError, load_vqa
from cfvqa_core.datasets.images import encode
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.contract import Answer
from cfvqa_core.models.vqa.kinds import endpoint

IMAGE, QUESTION = block_image(0)[0], "What color is the block?"


def completion(body, tokens=(" Yellow", ".")):
    """Cut off at the request's limit, with a log-probability of -0.25 for each token."""
    limit = body.get("max_tokens") or body.get("max_completion_tokens") or len(tokens)
    given = [{"token": token, "logprob": -0.25} for token in tokens[:limit]]
    choice = {
        "message": {"content": "".join(tokens[:limit])},
        "logprobs": {"content": given} if body.get("logprobs") else None,
        "finish_reason": "length" if len(tokens) > limit else "stop",
    }
    return 200, {"choices": [choice]}


def message(finish_reason="stop", **fields):
    return 200, {"choices": [{"message": fields, "finish_reason": finish_reason}]}


def openai_reasoning_model(body):
    """Its thought is not shown, but takes 500 tokens of the limit."""
    for name in ("max_tokens", "temperature", "logprobs"):
        if name in body:
            return 400, {"error": {"message": "Not supported with this model.", "param": name}}
    if body["max_completion_tokens"] < 500:
        return message("length", content="")
    return message(content="Yellow")


@pytest.fixture
def chat():
    class Chat(BaseHTTPRequestHandler):
        seen, first_replies, reply = [], [], completion

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.seen.append((self.path, self.headers, body))
            status, reply = Chat.first_replies.pop(0) if Chat.first_replies else Chat.reply(body)
            self.send_response(status)
            self.send_header("Retry-After", "0.001")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with serving(Chat) as url:
        Chat.name = f"{url}/v1#org/llava:7b"
        yield Chat


def ask(chat):
    return load_vqa(chat.name).answer(IMAGE, QUESTION)


def test_an_endpoint_is_asked_by_name_with_the_recorded_prompt(chat):
    assert ask(chat) == Answer("Yellow", pytest.approx(math.exp(-0.5)))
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
    chat.first_replies += [(429, {}), (503, {})]
    assert ask(chat).confidence == pytest.approx(math.exp(-0.5))
    assert len(chat.seen) == 3


def test_a_refusal_with_no_reason_is_tried_without_confidences(chat):
    chat.first_replies.append((400, {}))
    assert ask(chat) == Answer("Yellow", None)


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


@pytest.mark.parametrize("start", [["<think>"], []])
def test_a_thought_is_part_of_neither_the_answer_nor_its_confidence(chat, start):
    chat.reply = lambda body: completion(body, [*start, *["hm "] * 40, "</", "think>", " Red"])
    assert ask(chat) == Answer("Red", pytest.approx(math.exp(-0.25)))


def test_an_answer_may_come_in_parts(chat):
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Red"}]
    chat.first_replies.append(message(content=parts))
    assert ask(chat).answer == "Red"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {}), "CFVQA_API_KEY"),
        ((404, {"error": "model 'llava' not found, try pulling it"}), "try pulling it"),
        ((400, {"error": {"message": "Images are not supported."}}), "Images are not supported"),
        ((500, {"detail": "CUDA out of memory"}), "CUDA out of memory"),
        ((307, {}), "status 307"),
        ((200, {"error": {"message": "No credit left"}}), "No credit left"),
        ((200, ["a list"]), "not answer as a chat completion"),
        (message(content=None), "empty answer"),
        (message(content="<think>hm"), "empty answer"),
        (message("length", content="It is"), "token limit"),
        (message("content_filter", content=""), "content filter"),
        (message(content=None, refusal="I cannot identify people."), "cannot identify people"),
    ],
)
def test_a_reply_that_is_no_answer_gives_the_reason(chat, reply, said):
    chat.reply = lambda body: reply
    with pytest.raises(UserError, match=said):
        ask(chat)


def test_a_key_that_the_server_repeats_is_not_shown(chat, monkeypatch):
    monkeypatch.setenv("CFVQA_API_KEY", "s3cret")
    chat.first_replies.append((401, {"error": {"message": "Incorrect key: s3cret"}}))
    with pytest.raises(UserError, match=r"Incorrect key: \[the key\]"):
        ask(chat)


def test_a_server_that_is_not_running_says_so(monkeypatch):
    monkeypatch.setattr(endpoint, "RETRIES", 0)
    with pytest.raises(UserError, match="did not answer"):
        load_vqa(f"http://127.0.0.1:{free_port()}/v1#x").answer(IMAGE, QUESTION)


def test_a_server_that_hangs_is_given_up_on(chat, monkeypatch):
    monkeypatch.setattr(endpoint, "RETRIES", 0)
    monkeypatch.setenv("CFVQA_MODEL_TIMEOUT", "0.1")
    chat.reply = lambda body: time.sleep(0.3) or completion(body)
    with pytest.raises(UserError, match="CFVQA_MODEL_TIMEOUT"):
        ask(chat)


@pytest.fixture
def cached(chat, workspace, workers):
    """Asks through a new CachedModel each time, as a new command or a page's rerun does."""

    def answer(**options):
        model = CachedModel(workspace, workers, describe_model(chat.name), **options)
        return model.answer(encode(IMAGE), QUESTION).answer

    return answer


def test_an_empty_answer_is_not_cached(chat, cached):
    chat.first_replies.append(message(content=""))
    with pytest.raises(UserError, match="empty answer"):
        cached(viewer="a")
    assert cached(viewer="a") == "Yellow"


def test_new_weights_behind_an_endpoint_are_noticed(chat, cached):
    assert cached() == "Yellow"
    chat.reply = lambda body: completion(body, ["Red"])
    assert cached() == "Red"


def test_a_page_reuses_an_endpoints_answer_only_for_one_viewer(chat, cached, monkeypatch):
    monkeypatch.setattr("cfvqa_core.models.vqa.cached.TRUST_SECONDS", 1e12)
    cached(viewer="a")
    chat.reply = lambda body: completion(body, ["Red"])
    assert (cached(viewer="a"), cached(viewer="b")) == ("Yellow", "Red")
    assert len(chat.seen) == 2
