"""The command's exit statuses. Typer gives 2 for a wrong command line."""

from enum import IntEnum


class Exit(IntEnum):
    FAILED = 1
    STILL_SEALED = 3
    UNAVAILABLE = 4
    """No reply, or a 503: worth trying again."""
    NOT_VALID = 5
    """Of a signature. An error is never taken for a verdict."""
