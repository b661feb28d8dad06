"""Choose what to edit. Each kind of region is a file here, with a function `choose`."""

REGIONS = {
    "objects": "Objects",
    "boxes": "Boxes (the paper's method)",
}
"""Each kind's label, by the name of its file."""
RANKS = ("max", "mid", "min")
