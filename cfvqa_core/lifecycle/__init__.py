"""A study's life in a workspace, where its folder and its responses meet."""
