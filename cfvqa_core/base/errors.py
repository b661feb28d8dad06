"""The one error that users are meant to read."""


class UserError(Exception):
    """Says what is wrong, where, and how to fix it. Shown as it is, without a traceback."""
