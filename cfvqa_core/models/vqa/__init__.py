"""VQA models: what they offer, how they are named and loaded, and their cached answers."""
