import pytest

from cfvqa_core import UserError
from cfvqa_core.study.settings import read_settings


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("particpants = 3", "Did you mean 'participants'"),
        ('groups = ["cf-grad"]', "Did you mean 'CF-Grad'"),
        ("episodes = 30\npool = 20", "more than the pool"),
        ('task = "change"', "'correctness' or 'answer-change'"),
        ('design = "within"\nepisodes = 10', "Try 8"),
        ('return_url = "javascript:alert(1)"', "https://"),
        ("seed = zero", "line 3"),
        ('attention = "gradiant"', "Did you mean 'gradient'"),
        ('recruitment = "mturk"\nshared_computer = true', "own link"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, line, message):
    (tmp_path / "study.toml").write_text(f'name = "a"\ndataset = "b"\n{line}', encoding="utf-8-sig")
    with pytest.raises(UserError, match=message):
        read_settings(tmp_path / "study.toml")
