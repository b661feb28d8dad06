"""Change a region. Each edit is a file here, with a function `apply`."""

EDITS = {
    "remove": "Remove",
    "recolour": "Recolour",
}
"""Each edit's label, by the name of its file."""
