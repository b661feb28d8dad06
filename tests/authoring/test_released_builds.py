"""Settings of the first release still build the episodes and images that they built then."""

import hashlib
import json

import pytest
from blocks import CHANGE, GROUPS

# From commit 0d1a1fa. An image goes by the hash of its bytes.
BUILT_THEN = {
    "8bd2166d6aa12137": {"groups": [*GROUPS, "CF-HAT"]},
    "10584d3993b8a1ae": CHANGE | {"pool": 6},
    "a2edbb51ff5d5aa0": CHANGE | {"pool": 12, "attention": "random", "screening": 20, "seed": 1},
}


def fingerprint(study):
    def shown(panel):
        return [
            panel.image,
            panel.question,
            panel.answer,
            panel.confidence,
            panel.source,
            panel.box,
        ]

    rows = [
        [
            e.id,
            e.outcome,
            e.truth,
            e.tested_box,
            e.question_type,
            e.original_correct,
            list(map(shown, e.panels)),
        ]
        for e in study.by_id.values()
    ]
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]


@pytest.mark.parametrize("then", BUILT_THEN)
def test_released_settings_build_the_same_study(build, then):
    study = build(**BUILT_THEN[then])
    assert fingerprint(study) == then
    assert not any(panel.edit for each in study.by_id.values() for panel in each.panels)
