"""Counterfactuals: edits of a photo's objects and boxes, and real alternatives from an index."""
