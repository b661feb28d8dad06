"""A kept answer is used only for the model, or the piece of work, that it belongs to."""

import pytest
from blocks import BASE
from fakes import block_image, block_model

from cfvqa_core import UserError, evaluate
from cfvqa_core.api.builds import run_build
from cfvqa_core.datasets.images import encode
from cfvqa_core.models.vqa.cached import RESUMED_NOTE, CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.study.settings import parse_settings

IMAGE = encode(block_image(0)[0])


class Checkpoint:
    def __init__(self, breaks_at=None):
        self.calls, self.breaks_at = 0, breaks_at

    def __call__(self, image, question):
        self.calls += 1
        if self.calls == self.breaks_at:
            raise ConnectionError
        return block_model(image, question)


@pytest.fixture
def says(workspace, workers):
    def ask(colour, revision="", **options):
        spec = describe_model(lambda *_: colour, revision)
        return CachedModel(workspace, workers, spec, **options).answer(IMAGE, "Which?").answer

    return ask


def test_a_stated_revision_is_believed(says):
    assert [says("red", "1"), says("blue", "1"), says("blue", "2")] == ["red", "red", "blue"]


def test_a_fresh_answer_takes_the_place_of_a_kept_one(says):
    says("red", "1")
    assert [says("blue", "1", fresh=True), says("green", "1")] == ["blue", "blue"]


def test_with_no_revision_and_no_work_nothing_is_kept(says, workspace):
    assert [says("red"), says("blue")] == ["red", "blue"]
    assert not workspace.cache.exists()


def test_one_lambda_does_not_resume_anothers_work(says):
    assert [says("red", work="w"), says("blue", work="w")] == ["red", "blue"]


def test_two_callables_of_one_name_cannot_share_a_revision(blocks):
    with pytest.raises(UserError, match="Give each its own"):
        evaluate("blocks", [Checkpoint(), Checkpoint()], revision="1", workspace=blocks.root)


@pytest.mark.parametrize("fresh", [False, True])
def test_a_stopped_report_resumes_and_a_finished_one_serves_no_other(blocks, fresh):
    model = Checkpoint(breaks_at=7)

    def report(**options):
        before = model.calls
        said = str(evaluate("blocks", model, questions=9, workspace=blocks.root, **options))
        return model.calls - before, RESUMED_NOTE in said

    with pytest.raises(UserError, match="ConnectionError"):
        report()
    (calls, resumed), (whole, resumed_again) = report(fresh=fresh), report()
    assert (calls == whole, resumed, resumed_again) == (fresh, not fresh, False)


def test_a_builds_answers_serve_its_own_resumption_and_its_drafts_review(blocks, workers):
    model = Checkpoint(breaks_at=7)

    def build(fresh=False, **given):
        before, settings = model.calls, parse_settings(BASE | given)
        built = run_build(blocks, settings, workers, model=describe_model(model), fresh=fresh)
        return built, model.calls - before

    with pytest.raises(UserError, match="ConnectionError"):
        build()
    (resumed, rest), (again, whole) = build(), build()
    replaced, few = build(dropped=[again.study.episodes.pool[0].id])
    assert rest < whole and few < whole / 2
    assert [RESUMED_NOTE in each.note for each in (resumed, again, replaced)] == [True, False, True]
