"""The tasks' searches for tests of each outcome."""
