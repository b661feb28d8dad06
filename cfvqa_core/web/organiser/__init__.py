"""The parts of the studies page."""
