"""VQA models, the question embedder and inpainters: the only importers of torch."""
