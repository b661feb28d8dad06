"""Real builds that are quick: a data set of coloured blocks, and a function for a model."""

import tempfile
from pathlib import Path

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
_SHARED = tempfile.TemporaryDirectory()


def with_blocks(root, images=48):
    """Every such workspace shares the judge's verdicts and the index, whose models are slow to load."""
    workspace = Workspace(root)
    for folder in (workspace.cache / "verdicts", workspace.index):
        (shared := Path(_SHARED.name, folder.name)).mkdir(exist_ok=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.symlink_to(shared)
    add_dataset(workspace, "blocks", block_table(root / "in", images, maps=16))
    return workspace
