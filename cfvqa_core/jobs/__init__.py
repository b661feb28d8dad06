"""Long work started from a page."""
