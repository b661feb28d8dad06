"""One file for each format and layout that data comes in, and what they share."""
