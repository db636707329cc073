"""The one form in which a time is stored and shown."""

from datetime import UTC, datetime, timedelta


def now() -> str:
    """RFC 3339 in UTC, of fixed width, so that times sort as text."""
    return _text(datetime.now(UTC))


def after(wait: timedelta) -> str:
    return _text(datetime.fromisoformat(now()) + wait)


def _text(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")
