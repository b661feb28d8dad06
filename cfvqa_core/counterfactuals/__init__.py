"""Counterfactuals: boxes from heatmaps, edits from boxes, and real alternatives from an index."""
