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
        ("colour = 3", "no setting 'colour'. Choose from dataset, task"),
        ('regions = "box"', "Did you mean 'boxes'"),
        ('exclude = ["failed-understanding"]', "needs understanding_check = true"),
        ("consent = true", r"toml: consent: input should be a valid string, not True.$"),
        ('[[questions]]\nid = "a"\nkind = "txt"\ntext = "?"', "questions, number 1, kind: input"),
        ('[[own_groups]]\ncode = "A"\nlabel = "A"', "own_groups, number 1, explain is required"),
        ('[[own_groups]]\ncode = "A"\nlabel = "A"\nexplian = "a:b"', "Did you mean 'explain'"),
        ('[[own_groups]]\ncode = "CF-Grad"\nlabel = "A"\nexplain = "a:b"', "Choose another code"),
        ('[[own_groups]]\ncode = "A"\npool = 8', r"pool is the study's own.*\[\[own_groups"),
        ('[[questions]]\nid = "a"\nseed = 1', r"Move it above the first \[\[questions"),
        ("seed = zero", "line 3"),
        ('attention = "gradiant"', "Did you mean 'gradient'"),
        ('recruitment = "cloudresearch"\nshared_computer = true', "own link"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, line, message):
    (tmp_path / "study.toml").write_text(f'name = "a"\ndataset = "b"\n{line}', encoding="utf-8-sig")
    with pytest.raises(UserError, match=message):
        read_settings(tmp_path / "study.toml")
