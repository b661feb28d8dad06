"""The steps of a visit: what one is, their kinds, and their order."""
