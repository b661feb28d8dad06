"""The steps of a visit: one file for each kind, and their order in sequence.py."""
