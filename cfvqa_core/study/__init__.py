"""What was built: a study's settings, its groups and its frozen episodes."""
