"""A name that can be moved from key to key."""

from typing import NamedTuple


class Alias(NamedTuple):
    """A row of `aliases`, exactly as it is stored and authenticated."""

    id: str
    name: str
    key_id: str | None
    """None once it is deleted. The row stays, so that the log accounts for every row."""
    key_name: str | None
    """A copy, by which a scope finds its aliases. A key's name never changes."""
    created_at: str
    updated_at: str
    seq: int = 0
    """The audit record of its last change; 0 until it has been committed."""
    version: int = 1
