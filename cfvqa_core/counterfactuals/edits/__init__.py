"""Change a region. Each edit is a file here, with a function `apply`."""

EDITS = {
    "remove": "Remove",
}
"""Each edit's label, by the name of its file."""
