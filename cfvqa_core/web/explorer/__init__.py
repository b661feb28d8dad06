"""The parts of the generator, retrieval and attention pages."""
