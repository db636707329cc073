"""Rows are hashed as JSON, in which bytes, a time or a UUID would pass for text.

SQLite lets any column hold any type, and on PostgreSQL a column's type can be altered.
"""

from collections.abc import Iterable

_PLAIN = frozenset({str, int, bool, type(None)})


def are_plain(fields: Iterable[object]) -> bool:
    """Whether no other values have the same JSON."""
    return _PLAIN.issuperset(map(type, fields))
