"""Data sets: reading, storing and fetching images, questions, answers and attention maps."""
