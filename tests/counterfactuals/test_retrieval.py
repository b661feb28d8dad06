import pytest
from harness import cfvqa

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.counterfactuals.retrieval import Match, narrow
from cfvqa_core.datasets.items import Item
from cfvqa_core.judging.judge import RULES


def test_the_index_embeds_only_new_questions(workspace, workers):
    totals = []
    for questions in (["is it red", "how many dogs"], ["is it red", "how many dogs", "who won"]):
        index = QuestionIndex(
            workspace, workers, questions, lambda _, done, total: totals.append(total)
        )
    assert totals == [2, 2, 1, 1] and len(list(workspace.index.glob("*.faiss"))) == 1
    assert index.nearest("number of puppies", 1)[0][0] == "how many dogs"
    assert index.nearest("who won", 1) == [("who won", pytest.approx(1))]


def test_the_index_gives_unit_vectors_in_the_order_asked(workspace, workers):
    index = QuestionIndex(workspace, workers, ["is it red", "how many dogs", "how many cats"])
    dogs, red, cats = index.vectors(["how many dogs", "is it red", "how many cats"])
    assert dogs @ dogs == pytest.approx(1) and dogs @ cats > dogs @ red


def kept(answers, unlike):
    items = [Item(answer, "a.jpg", "What is it?", answer, (answer,)) for answer in answers]
    return [
        match.item.answer for match in narrow(RULES, [Match(i, 1, True) for i in items], unlike)
    ]


def test_retrieval_hides_the_same_answer_however_it_is_written():
    assert kept(["2", "two", "2.0", "3"], unlike="2") == ["3"]


def test_retrieval_keeps_answers_that_only_share_a_word():
    assert kept(["living room", "bathroom"], unlike="bathroom") == ["living room"]


def test_retrieval_keeps_an_answer_that_may_or_may_not_be_the_same():
    assert kept(["call of duty", "video game"], unlike="video game") == ["call of duty"]


def test_on_first_use_retrieve_finds_a_paraphrase_with_another_answer(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    found = cfvqa(workspace, "retrieve", "sample", "What colour is this cup?", "--unlike", "Red")
    assert {each["question"] for each in found} == {"What color is the cup?"}
    assert all(each["answer"] != "red" and 0.8 < each["similarity"] < 1 for each in found)


def test_the_index_opens_under_a_path_that_is_not_ascii(tmp_path, workers):
    index = QuestionIndex(Workspace(tmp_path / "Übung 写真"), workers, ["is it red", "who won"])
    assert index.nearest("who won", 1)[0][0] == "who won"
