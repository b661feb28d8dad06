"""The sections and figures of a study's results."""
