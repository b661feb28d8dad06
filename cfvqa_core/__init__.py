"""Find out whether people understand a visual question answering model."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cfvqa_core.api.built_study import build_study
    from cfvqa_core.api.counterfactuals import make_edits
    from cfvqa_core.api.data import add_data
    from cfvqa_core.api.derived_data import export_data, make_pairs
    from cfvqa_core.api.reports import evaluate
    from cfvqa_core.api.results import read_results
    from cfvqa_core.base.errors import UserError
    from cfvqa_core.base.region import Box, Region
    from cfvqa_core.counterfactuals.heatmaps import find_boxes
    from cfvqa_core.models.inpainting.catalogue import load_inpainter
    from cfvqa_core.models.vqa.catalogue import load_vqa

__all__ = [
    "Box",
    "Region",
    "UserError",
    "add_data",
    "build_study",
    "evaluate",
    "export_data",
    "find_boxes",
    "load_inpainter",
    "load_vqa",
    "make_edits",
    "make_pairs",
    "read_results",
]
_MODULES = {
    "Box": "base.region",
    "Region": "base.region",
    "UserError": "base.errors",
    "add_data": "api.data",
    "build_study": "api.built_study",
    "evaluate": "api.reports",
    "export_data": "api.derived_data",
    "find_boxes": "counterfactuals.heatmaps",
    "load_inpainter": "models.inpainting.catalogue",
    "load_vqa": "models.vqa.catalogue",
    "make_edits": "api.counterfactuals",
    "make_pairs": "api.derived_data",
    "read_results": "api.results",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
