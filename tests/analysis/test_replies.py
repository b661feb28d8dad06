from hypothesis import given
from hypothesis import strategies as st

from cfvqa_core.analysis.replies import large_enough, scale_mean


@given(st.dictionaries(st.sampled_from(["a", "b", "c", "d", None]), st.integers(0, 12)))
def test_neither_a_reply_that_is_shown_nor_the_rest_is_about_few_people(counts):
    shown = large_enough(counts, 5)
    rest = sum(people for reply, people in counts.items() if reply not in shown)
    assert all(counts[reply] >= 5 for reply in shown)
    assert not shown or rest == 0 or rest >= 5


def test_a_rare_reply_takes_only_the_next_rarest_with_it():
    assert large_enough({"a": 9, "b": 6, "c": 1}, 5) == {"a"}


def test_a_scales_mean_counts_places_not_labels():
    assert (
        scale_mean({"Never": 1, "Always": 3, None: 5}, ["Never", "At times", "Always"]).value == 2.5
    )
