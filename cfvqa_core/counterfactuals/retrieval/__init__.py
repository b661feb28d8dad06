"""Find real images that were asked the same question."""
