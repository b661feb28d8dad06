"""People taking part: their steps, who gets which, and the log of what they answered."""
