from cfvqa_core.datasets.items import About
from cfvqa_core.evaluation.records import Question, Reply
from cfvqa_core.evaluation.scores import answered_pairs, score_pairs

TRUTHS = {"original": "yes", "removed": "no", "sham": "yes"}


def rows(pair, failing=()):
    """Of a model that says yes to everything that it answers."""
    for role, truth in TRUTHS.items():
        about = About("kite", pair=pair, role=role)
        asked = Question(
            pair + role, pair + role, "Is there a kite?", truth, "yes/no", 0, True, about=about
        )
        missing = Reply("", None, False, failure="missing")
        yield asked, missing if role in failing else Reply("yes", None, truth == "yes")


def test_a_missing_reply_is_not_taken_for_noticing():
    found = score_pairs(answered_pairs([*rows("a"), *rows("b", failing=("removed", "sham"))]))
    assert (len(found.pairs), found.still_sees.value, found.sham_changes.value) == (1, 1, 0)
