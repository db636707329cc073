"""The one form in which a time is stored and shown."""

from datetime import UTC, datetime


def now() -> str:
    """RFC 3339 in UTC, of fixed width, so that times sort as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
