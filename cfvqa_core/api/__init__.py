"""Each thing that a user can do, written once for commands, pages, jobs and Python."""
