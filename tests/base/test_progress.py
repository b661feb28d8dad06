from types import SimpleNamespace

import pytest

from cfvqa_core.base import progress


@pytest.fixture
def left_at(monkeypatch):
    """What is said when so many of 100 steps are done after so many seconds."""
    time_left = progress.TimeLeft()

    def say(seconds, done, doing="Asking"):
        monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: seconds))
        return time_left(doing, done, 100)

    return say


def test_loading_the_model_is_not_taken_for_the_pace(left_at):
    assert [left_at(0, 0), left_at(30, 1), left_at(31, 2)] == ["", "", ""]
    assert left_at(49, 20) == "about 80 s left"


def test_steps_found_in_the_cache_soon_stop_counting(left_at):
    left_at(0, 1)
    left_at(1, 50)
    said = [left_at(1 + 30 * step, 50 + step) for step in range(1, 7)]
    assert said[-1] == "about 22 min left"


def test_other_work_starts_a_new_estimate(left_at):
    left_at(0, 1)
    assert left_at(10, 51) == "about 10 s left"
    assert left_at(20, 60, "Removing") == ""
