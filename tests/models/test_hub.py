"""Finding models, against a stand-in for the hub."""

import json
import shutil
from http.server import BaseHTTPRequestHandler

import pytest
from harness import free_port, serving
from huggingface_hub import constants

from cfvqa_core import UserError
from cfvqa_core.models import hub
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL, SUGGESTED_MODELS

CONFIG = json.dumps({"architectures": ["BlipForQuestionAnswering"]}).encode()
PINNED, NEWEST, TAGGED = hub.PINNED[DEFAULT_MODEL], "a" * 40, "b" * 40
COMMITS = {"main": NEWEST, "v1": TAGGED, PINNED: PINNED, NEWEST: NEWEST, TAGGED: TAGGED}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        revision = self.path.split("/")[4]
        if "gated" in self.path:
            self.reply(401, {"X-Error-Code": "GatedRepo"})
        elif revision not in COMMITS:
            self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        else:
            self.reply(200, {"X-Repo-Commit": COMMITS[revision], "ETag": '"config"'})

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONFIG)

    def reply(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(CONFIG)}).items():
            self.send_header(name, value)
        self.end_headers()


def point_at(monkeypatch, url):
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


@pytest.fixture(autouse=True)
def stand_in(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    with serving(Hub) as url:
        point_at(monkeypatch, url)
        yield


def test_every_suggested_model_is_pinned():
    assert set(SUGGESTED_MODELS) <= set(hub.PINNED)


def test_a_first_download_takes_the_pinned_revision():
    assert describe_model().revision == PINNED


def test_a_model_that_is_not_pinned_takes_the_newest():
    assert describe_model("org/model").revision == NEWEST


def test_a_revision_that_was_downloaded_earlier_keeps_working_offline(monkeypatch):
    describe_model(f"{DEFAULT_MODEL}@main")
    point_at(monkeypatch, f"http://127.0.0.1:{free_port()}")
    assert describe_model().revision == NEWEST


def test_a_revision_is_named_after_an_at_sign_or_apart():
    info = describe_model("org/model@v1")
    assert (info.name, info.revision) == ("org/model", TAGGED)
    assert describe_model("org/model", revision="v1") == info


@pytest.mark.parametrize(
    ("name", "revision", "fix"),
    [
        ("org/model@v9", "", "has no revision 'v9'"),
        ("org/model@v1", "main", "Give only one"),
        ("org/gated", "", r"accept their terms.*huggingface.co/org/gated.*hf auth login"),
    ],
)
def test_a_model_that_cannot_be_had_says_what_to_do(name, revision, fix):
    with pytest.raises(UserError, match=fix):
        describe_model(name, revision)


def test_a_folder_is_known_by_its_files(tmp_path):
    folder = tmp_path / "run@2"
    folder.mkdir()
    (folder / "config.json").write_bytes(CONFIG)
    before = describe_model(folder)
    assert describe_model(str(folder)) == before
    shutil.copy(folder / "config.json", folder / "model.safetensors")
    assert describe_model(folder).key != before.key


def test_gated_weights_say_so_when_they_are_loaded():
    from transformers import AutoConfig

    with pytest.raises(UserError, match="accept their terms"):
        hub.pretrained(AutoConfig, "org/gated", NEWEST)
