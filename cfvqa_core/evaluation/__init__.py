"""A model over a data set: scores, slices and lessons. Numbers and facts, with no words."""
