import pytest
from harness import cfvqa

from cfvqa_core.counterfactuals.retrieval.question_index import QuestionIndex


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


def test_on_first_use_retrieve_finds_a_paraphrase_with_another_answer(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    found = cfvqa(workspace, "retrieve", "sample", "What colour is this cup?", "--unlike", "Red")
    assert {each["question"] for each in found} == {"What color is the cup?"}
    assert all(each["answer"] != "red" and 0.8 < each["similarity"] < 1 for each in found)
