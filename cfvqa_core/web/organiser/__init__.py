"""The parts of the Data, Checking and Studies pages."""
