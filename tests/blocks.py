"""Real builds that are quick: a data set of coloured blocks, and a function for a model."""

from fakes import block_table

from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace

GROUPS = ["CG-NoExp", "CG-RandIQ", "CF-AltImg", "CG-RandBox"]
BASE = {
    "name": "s",
    "dataset": "blocks",
    "model": "fakes:block_model",
    "inpainter": "telea",
    "groups": GROUPS,
    "pool": 10,
}
CHANGE = {"task": "answer-change", "groups": ["Baseline", "Counterfactual"]}


def with_blocks(root):
    workspace = Workspace(root)
    add_dataset(workspace, "blocks", block_table(root / "in", maps=16))
    return workspace
