from pathlib import Path

import pytest

from cfvqa_core.authoring.feasibility import largest_pool
from cfvqa_core.authoring.tasks import real_tests
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item


@pytest.mark.parametrize(("unusual", "pool"), [(0, 0), (1, 200)])
def test_one_answer_on_nearly_every_image_is_not_compared_over_and_over(monkeypatch, unusual, pool):
    answers = ["no"] * unusual + ["yes"] * 400
    items = tuple(
        Item(str(n), f"{n}.jpg", "Is it day?", each, (each,)) for n, each in enumerate(answers)
    )
    compared = []
    monkeypatch.setattr(
        real_tests, "_differ", lambda _judge, _question, a, b: compared.append(a) or a != b
    )
    assert largest_pool(Dataset(items, "human", (), (), "d", Path(), Path()), "correctness") == pool
    assert len(compared) <= 3
