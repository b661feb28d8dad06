"""What a reply says, and whether that is right or has changed. Nothing else compares answers."""
