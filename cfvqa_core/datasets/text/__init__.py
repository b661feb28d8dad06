"""Compare answers, and compare questions."""
