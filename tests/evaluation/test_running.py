import json
import re
from dataclasses import replace

import pytest
from blocks import with_blocks
from fakes import block_model

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import silent
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.text.questions import question_type
from cfvqa_core.evaluation import probing, running, store
from cfvqa_core.evaluation.probing import in_turns, rows_to_probe
from cfvqa_core.evaluation.records import Request, Slice
from cfvqa_core.evaluation.running import make_report
from cfvqa_core.models.vqa.catalogue import describe_model

REQUEST = Request("blocks", ("fakes:block_model",))


class Stop(Exception):
    pass


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return with_blocks(tmp_path_factory.mktemp("reports"))


@pytest.fixture
def run(place, workers, request):
    def make(given=REQUEST, models=None, **more):
        name = re.sub(r"\W", "", request.node.name)[-50:].strip("_")
        return make_report(
            place, workers, given, models or [*map(describe_model, given.models)], name=name, **more
        )

    return make


def stop_at(answers):
    def progress(doing, done, total):
        if done == answers:
            raise Stop

    return progress


def newest(place):
    return store.open_report(place, store.report_names(place)[0])


def test_a_report_finds_the_models_fault_and_is_kept(run, place):
    report = run()
    (weakness,) = report.results[0].findings.weaknesses
    assert (weakness.slice, weakness.accuracy, weakness.elsewhere) == (
        Slice("answer", "green"),
        0,
        1,
    )
    assert {reply.answer for reply in report.results[0].blank_replies} == {"white"}
    assert report.finished and newest(place).results[0].replies == report.results[0].replies
    assert newest(place).results[0].findings == report.results[0].findings


def test_fewer_questions_are_the_first_of_more(run):
    assert run(replace(REQUEST, questions=10)).questions == run().questions[:10]


def test_a_stopped_report_keeps_its_answers_and_resumes(run, place):
    with pytest.raises(Stop):
        run(progress=stop_at(30))
    stopped = newest(place)
    assert not stopped.finished and len(stopped.results[0].replies) == 30
    assert run().results[0].replies[:30] == stopped.results[0].replies


def test_the_stored_report_fills_in_as_answers_arrive(run, place, monkeypatch):
    monkeypatch.setattr(running, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(running, "SAVING_SHARE", 1e9)
    seen = []

    def progress(doing, done, total):
        if done > 1:
            seen.append(len(newest(place).results[0].replies))

    run(replace(REQUEST, questions=6), progress=progress)
    assert seen[:5] == [1, 2, 3, 4, 5]


def test_stopping_a_second_run_leaves_the_whole_report(run, place):
    run()
    with pytest.raises(Stop):
        run(progress=stop_at(3))
    assert newest(place).finished


def test_a_failure_names_the_image_and_keeps_what_came_before(run, place):
    def fails_on_green(image, question):
        if any(green > 180 and red < 60 for _, (red, green, _) in image.getcolors(20_000)):
            raise ValueError("too green")
        return block_model(image, question)

    with pytest.raises(UserError, match="too green") as failure:
        run(models=[describe_model(fails_on_green)])
    questions = run(replace(REQUEST, questions=30)).questions
    assert next(q.image for q in questions if q.truth == "green") in str(failure.value)


def test_a_model_that_refuses_a_blank_image_still_gets_its_report(run):
    def needs_a_block(image, question):
        answer, _ = block_model(image, question)
        return {"red": "red", "blue": "blue"}[answer]

    report = run(replace(REQUEST, questions=9), [describe_model(needs_a_block)])
    assert report.finished and "KeyError" in report.results[0].blank_error


def test_new_weights_get_a_report_of_their_own(place, workers):
    few = replace(REQUEST, questions=3)
    names = [
        make_report(place, workers, few, [describe_model("fakes:block_model", revision)]).name
        for revision in ("run-1", "run-1", "run-2")
    ]
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize(
    "wrong", [{"questions": 0}, {"questions": 2.5}, {"edits": -1}, {"edits": 10**6}, {"models": ()}]
)
def test_a_request_beyond_the_limits_is_refused(run, wrong):
    with pytest.raises(UserError, match=f"A report takes from .* {next(iter(wrong))}"):
        run(replace(REQUEST, **wrong))


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 99}, "Upgrade cfvqa"), ({"questions": 3}, "damaged")]
)
def test_a_report_that_cannot_be_read_says_why(run, place, change, message):
    path = store.own_folder(place, run(replace(REQUEST, questions=3)).name) / "report.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(UserError, match=message):
        newest(place)


def test_the_samples_report_fits_the_sample(workspace):
    report = newest(workspace)
    items = {item.id: item for item in open_dataset(workspace, "sample").items}
    assert report.finished and report.results[0].probes
    assert all(
        (items[q.id].image, items[q.id].answer) == (q.image, q.truth) for q in report.questions
    )
    folder = store.report_folder(workspace, report.name) / "images"
    edits = {each.image for probe in report.results[0].probes for each in (probe.most, probe.least)}
    assert edits == {path.name for path in folder.iterdir()}


def test_edits_go_to_different_images_and_kinds_of_question(workspace):
    items = open_dataset(workspace, "sample").items
    chosen = [items[row] for row in in_turns(items)[:20]]
    assert len({item.image for item in chosen}) == 20
    assert len({question_type(item.question, item.answer) for item in chosen}) >= 3


def test_questions_whose_object_can_go_are_edited_first_and_then_other_photos(place, monkeypatch):
    dataset = open_dataset(place, "blocks")
    items = [each for image in list(dataset.by_image)[:4] for each in dataset.by_image[image]]
    telling, shows = items[4], items[0]
    monkeypatch.setattr(probing, "as_shown", lambda image: image)
    monkeypatch.setattr(
        probing, "can_lose_asked", lambda _, *asked: asked[:2] == (telling.image, telling.question)
    )
    monkeypatch.setattr(probing, "has_natural_edits", lambda _, image: image != shows.image)
    rows, passed_over = rows_to_probe(None, items, lambda item: item.image, 4, silent)
    images = [items[row].image for row in rows]
    assert items[rows[0]] == telling and len(set(images[:3])) == 3 and len(set(rows)) == 4
    assert shows.image not in images and passed_over == 1


def test_a_report_is_known_to_be_under_way_until_it_stops(place, workers):
    def progress(doing, done, total):
        seen.add(store.is_being_written(place, "under-way"))
        stop_at(3)(doing, done, total)

    seen = set()
    with pytest.raises(Stop):
        make_report(
            place, workers, REQUEST, [*map(describe_model, REQUEST.models)], progress, "under-way"
        )
    assert seen == {True}
    assert not store.is_being_written(place, "under-way")
