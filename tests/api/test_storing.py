import shutil

import pytest
from blocks import BASE
from fakes import block_model, fake_study
from pilots import SMALL, run
from visiting import take

from cfvqa_core.api.builds import forecast, run_build
from cfvqa_core.api.studies import holdings, revise_draft
from cfvqa_core.base.errors import UserError
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.simulation import simulate
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.lesson import Card, Lesson, Rule
from cfvqa_core.study.settings import parse_settings


def test_a_study_with_responses_never_changes(build, blocks):
    first, log = build(), open_log(blocks)
    log.set_state(first, "open")
    take(Visits(first, log))
    log.set_state(first, "closed")
    lost, written = first.image_path(min(first.images)), (first.folder / "manifest.json").stat()
    lost.unlink()
    assert build().name == "s" and lost.exists()
    assert (first.folder / "manifest.json").stat().st_mtime_ns == written.st_mtime_ns
    assert [build(seed=seed).name for seed in (5, 6, 5)] == ["s-2", "s-3", "s-2"]
    assert open_study(blocks, "s").key == first.key


def rebuild(workspace, workers, **given):
    return run_build(workspace, parse_settings(BASE | given), workers)


def test_a_draft_that_is_built_again_keeps_its_link_and_loses_its_rehearsal(build, blocks, workers):
    first, log = build(), open_log(blocks)
    token = log.share(first)
    simulate(first, log, 1)
    built = rebuild(blocks, workers, seed=5)
    assert (built.action, built.study.name) == ("replaced", "s")
    assert built.study.episodes != first.episodes
    assert log.shared_key(token) == built.study.key
    assert holdings(log).simulated == 0


@pytest.fixture
def checkpoint(tmp_path):
    """A model whose answers depend on a file. Writing "green" there is a new checkpoint."""
    weights = tmp_path / "weights.txt"
    weights.write_text("blue")

    def model(image, question):
        answer, confidence = block_model(image, question)
        return (weights.read_text() if answer == "blue" else answer), confidence

    def build(workspace, workers, **given):
        settings = parse_settings(BASE | given)
        return run_build(workspace, settings, workers, model=describe_model(model))

    return weights, build


def test_a_new_checkpoint_under_an_open_studys_name_gives_a_copy_and_says_why(
    blocks, workers, checkpoint
):
    weights, build = checkpoint
    first = build(blocks, workers).study
    open_log(blocks).set_state(first, "open")
    weights.write_text("green")
    built = build(blocks, workers)
    assert (built.action, built.study.name) == ("copied", "s-2")
    assert "The model or the data have changed" in built.note
    assert "green" in {episode.test.answer for episode in built.study.episodes.pool}


@pytest.fixture
def draft(workspace):
    """Its model and its data set are nowhere to be had."""
    return fake_study(workspace, name="s", dataset="gone", model="gone/model", **SMALL)


def changed(study, **changes):
    return parse_settings(study.settings.chosen() | changes)


def test_a_drafts_visit_changes_with_no_model(workspace, workers, draft):
    token = open_log(workspace).share(draft)
    built = run_build(workspace, changed(draft, confidence=True, participants=8), workers)
    assert built.study.settings.confidence and built.study.episodes == draft.episodes
    assert "the model was not asked" in built.note
    assert open_log(workspace).shared_key(token) == built.study.key


def test_an_open_studys_visit_changes_in_a_copy(workspace, workers, draft):
    open_log(workspace).set_state(draft, "open")
    names = [
        run_build(workspace, changed(draft, confidence=True), workers).study.name for _ in "12"
    ]
    assert names == ["s-2", "s-2"]
    assert not open_study(workspace, "s").settings.confidence


def test_a_function_that_is_gone_does_not_stop_a_change_of_wording(build, blocks, workers):
    first = build()
    shutil.rmtree(blocks.datasets / "blocks")
    built = rebuild(blocks, workers, consent="May we?")
    assert (built.study.settings.consent, built.study.episodes) == ("May we?", first.episodes)
    assert "could not be checked against the model" in built.note


def test_build_prints_the_drafts_lesson_and_reference_lines(workspace, draft, tmp_path):
    lesson = Lesson((Card(Rule("answer", "green"), False, ()),), True)
    revise_draft(workspace, draft, lesson=lesson, references={"lesson": 0.75})
    (tmp_path / "study.toml").write_text(changed(draft, confidence=True).to_toml())
    printed = run(workspace, "build", tmp_path / "study.toml")
    (card,) = printed["lesson"]
    assert "green" in card["text"] and card["expect"] is False
    assert printed["references"] == {"test_alone": None, "lesson": 0.75}


def test_a_language_that_has_no_file_is_refused_before_anything_changes(workspace, workers, draft):
    with pytest.raises(UserError, match="there is no 'fr'"):
        run_build(workspace, changed(draft, languages=["fr"]), workers)
    assert open_study(workspace, "s").settings == draft.settings


def test_revising_refuses_a_study_in_use(workspace, draft):
    open_log(workspace).set_state(draft, "open")
    with pytest.raises(UserError, match="cannot change"):
        revise_draft(workspace, draft, changed(draft, confidence=True))


def test_revising_refuses_a_change_that_needs_the_model(workspace, draft):
    with pytest.raises(UserError, match="Changing seed"):
        revise_draft(workspace, draft, changed(draft, seed=1))


@pytest.mark.parametrize(
    ("state", "changes", "expected"),
    [
        ("draft", {"name": "t"}, ("new", "t", False)),
        ("draft", {}, ("unchanged", "s", False)),
        ("draft", {"seed": 1}, ("replaced", "s", False)),
        ("closed", {"confidence": True}, ("replaced", "s", True)),
        ("open", {}, ("unchanged", "s", False)),
        ("open", {"seed": 1}, ("copied", "s-2", False)),
        ("open", {"confidence": True}, ("copied", "s-2", True)),
    ],
)
def test_the_forecast_says_what_a_build_would_do(workspace, draft, state, changes, expected):
    if state != "draft":
        open_log(workspace).set_state(draft, state)
    found = forecast(workspace, changed(draft, **changes))
    assert (found.action, found.name, found.keeps_episodes) == expected
    assert found.name in found.sentence
