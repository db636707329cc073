"""The one form in which a time is stored and shown."""

import re
from datetime import UTC, datetime, timedelta


def now() -> str:
    """RFC 3339 in UTC, of fixed width, so that times sort as text."""
    return _text(datetime.now(UTC))


def after(wait: timedelta, start: str | None = None) -> str:
    return _text(datetime.fromisoformat(start or now()) + wait)


def read(text: str) -> str:
    """A date, or a time, which is UTC unless it says otherwise."""
    # In a query, a plus sign that was not percent-encoded arrives as a blank.
    spelt = re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", text.strip().upper())
    try:
        time = datetime.fromisoformat(spelt)
        return _text(time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC))
    except OverflowError, ValueError:
        raise ValueError("must be a date or an RFC 3339 time, as in 2027-01-31T12:00:00Z") from None


def _text(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")
