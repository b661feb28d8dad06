"""The edits that can be made. A new one is a file here, and a place in this table."""

from dataclasses import replace

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.edits.edit import Edit
from cfvqa_core.counterfactuals.edits.recolour import Recolour
from cfvqa_core.counterfactuals.edits.remove import Remove

EDITS: dict[str, Edit] = {edit.name: edit for edit in (Remove(), Recolour())}
REMOVE = EDITS["remove"]


def edit_named(name: str) -> Edit:
    """Such as "remove", "recolour" or "recolour-blue"."""
    kind, _, variant = str(name).partition("-")
    if not (edit := EDITS.get(kind)):
        raise UserError(f"{name!r} is not one of the edits. Choose from {', '.join(EDITS)}.")
    if variant and variant not in edit.variants:
        known = ", ".join([kind, *(f"{kind}-{each}" for each in edit.variants)])
        raise UserError(f"{name!r} is not one of the edits. Choose from {known}.")
    return replace(edit, variant=variant)
