"""The Model page: start a model report, follow it, and read it."""
