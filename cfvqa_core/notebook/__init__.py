"""Studies from Python: what the commands do, with objects that show well in a notebook."""
