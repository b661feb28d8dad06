"""The response log: its tables, its migrations, and reading and writing it."""
