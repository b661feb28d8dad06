"""A study as it runs: its frozen episodes, who gets which, and what they answered."""
