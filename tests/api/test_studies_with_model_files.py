"""Model files in studies, packs and reports."""

import subprocess
import sys
import tomllib

import pytest
from fakes import fake_study

from cfvqa_core import UserError, evaluate
from cfvqa_core.api import models
from cfvqa_core.api.builds import run_build
from cfvqa_core.api.packs import pack_study, unpack_study
from cfvqa_core.api.reports import start_report
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.evaluation.store import open_report
from cfvqa_core.jobs.builds import start_build
from cfvqa_core.models.vqa.spec import ModelFile, declared
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.settings import parse_settings, read_settings

ENDPOINT = "http://127.0.0.1:9/v1#name"
STUDY = {"name": "s", "dataset": "sample"}


def test_a_studys_settings_hold_its_model_file_and_need_it_no_more(tmp_path):
    (tmp_path / "ours.toml").write_text(f'model = "{ENDPOINT}"\nsystem = "A"\n[request]\nseed = 1')
    (tmp_path / "study.toml").write_text('name = "s"\ndataset = "sample"\nmodel = "ours.toml"')
    settings = read_settings(tmp_path / "study.toml")
    (tmp_path / "ours.toml").unlink()
    assert settings.model == ModelFile(model=ENDPOINT, system="A", request={"seed": 1})
    assert parse_settings(tomllib.loads(settings.to_toml())).chosen() == settings.chosen()


@pytest.mark.parametrize("role", ["model", "judge"])
def test_no_page_builds_with_code_that_a_model_file_names(workspace, tmp_path, role):
    (tmp_path / "ours.toml").write_text('model = "fakes:block_model"')
    with pytest.raises(UserError, match="command line"):
        start_build(workspace, parse_settings(STUDY | {role: str(tmp_path / "ours.toml")}))


@pytest.mark.parametrize(
    "stated",
    [{"model": ENDPOINT}, {"judge": {"model": ENDPOINT, "key_variable": "OTHER_KEY"}}],
    ids=["address", "judge's file"],
)
def test_an_endpoint_from_a_pack_is_not_asked_until_it_is_accepted(workspace, tmp_path, stated):
    sender = Workspace(tmp_path / "sender")
    open_log(sender)
    sent = fake_study(sender, pool=4, **stated)
    pack_study(sent, tmp_path / "pack.zip")
    settings = unpack_study(workspace, tmp_path / "pack.zip").settings
    changed = settings.model_copy(update={"name": "mine", "seed": 1})
    for build in (start_build, lambda *given: run_build(*given, workers=None)):
        with pytest.raises(UserError, match=r"_KEY would go to http://127\.0\.0\.1:9/v1\."):
            build(workspace, changed)
    assert not models.unaccepted(sender, changed.named_models)
    models.accept(workspace, changed.named_models)
    assert not models.unaccepted(workspace, changed.named_models)


def test_a_saved_model_file_is_offered_and_never_overwritten_unasked(workspace):
    file = ModelFile(model=ENDPOINT, label="../Ours, long", prompt='Say "{question}"\n')
    name = models.save_model(workspace, file)
    assert [name] == models.saved_models(workspace) == ["data/models/ours-long.toml"]
    assert declared(name, workspace.root) == file
    with pytest.raises(UserError, match="already"):
        models.save_model(workspace, file)


def test_two_files_that_differ_only_in_their_prompt_are_compared(blocks, tmp_path):
    files = [tmp_path / "plain.toml", tmp_path / "toy.toml"]
    for file, prompt in zip(files, ["{question}", "toy {question}"], strict=True):
        model = "fakes:sometimes_blind_model@1"
        file.write_text(f'model = "{model}"\nlabel = "{file.stem}"\nprompt = "{prompt}"')
    made = evaluate("blocks", files, questions=18, workspace=blocks.root, workers=1)
    accuracy = made.answers.groupby("model").correct.mean()
    assert accuracy["plain"] != accuracy["toy"]
    assert list(made.models.label) == ["plain", "toy"]
    request = open_report(blocks, made.report.name).request
    assert request.models == tuple(declared(str(file)) for file in files)
    with pytest.raises(UserError, match="command line"):
        start_report(blocks, request)


def test_a_callables_process_holds_no_faiss():
    code = "from cfvqa_core import evaluate, build_study; import sys; print('faiss' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
