"""Pages of the log, each in bounded time however long the log is."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, literal, select, tuple_

from lutlock_service.audit.chain import Record
from lutlock_service.store import schema

SCAN_LIMIT = 20_000
"""Records that a page examines, when its filters are more than one index can answer."""

_GREATEST_SEQ = 2**63 - 1
_audit = schema.audit.c


@dataclass(frozen=True, kw_only=True)
class Search:
    after: int = 0
    limit: int = 100
    digest: str | None = None
    key_id: str | None = None
    principal: str | None = None
    action: str | None = None
    since: str | None = None
    until: str | None = None
    """Times as `clock` writes them. `since` is included, and `until` is not."""


class Page(NamedTuple):
    records: list[tuple[Record, bytes]]
    """Each with its hash."""
    next: int | None


def page(connection: Connection, search: Search) -> Page:
    after = max(search.after, last_before(connection, search.since) if search.since else 0)
    last = last_before(connection, search.until) if search.until else _GREATEST_SEQ
    # From the likeliest to be rare. The first is looked up, and the others sift what it finds.
    wanted = {
        "input": search.digest,
        "key_id": search.key_id,
        "principal": search.principal,
        "action": search.action,
    }
    filters = [(name, value) for name, value in wanted.items() if value is not None]
    found = _look_up(connection, filters[0] if filters else None, after, last)
    edge = None
    if sifting := filters[1:]:
        edge = connection.scalar(
            found.with_only_columns(_audit.seq).offset(SCAN_LIMIT - 1).limit(1)
        )
        scanned = found.limit(SCAN_LIMIT).subquery()
        found = select(scanned).order_by(scanned.c[filters[0][0]], scanned.c.seq)
        found = found.where(*(scanned.c[name] == value for name, value in sifting))
    stored = connection.execute(found.limit(search.limit + 1)).all()
    records = [(Record(*fields), digest) for *fields, digest, _tag in stored[: search.limit]]
    return Page(records, records[-1][0].seq if len(stored) > search.limit else edge)


def last_before(connection: Connection, time: str) -> int:
    """The greatest `seq` that is earlier, or 0. Times rise with `seq`, so they need no index."""
    low, high = 0, connection.scalar(select(func.max(_audit.seq))) or 0
    while low < high:
        middle = (low + high + 1) // 2
        probe = select(_audit.time).where(_audit.seq >= middle).order_by(_audit.seq).limit(1)
        low, high = (middle, high) if connection.scalar(probe) < time else (low, middle - 1)
    return low


def _look_up(
    connection: Connection, by: tuple[str, str] | None, after: int, last: int
) -> Select[*tuple[Any, ...]]:
    seq, found = _audit.seq, select(schema.audit)
    if by is None:
        return found.where(seq > after, seq <= last).order_by(seq)
    column, value = _audit[by[0]], by[1]
    found = found.order_by(column, seq)
    if column is _audit.input:
        found = found.where(schema.IS_SIGNING)
    if connection.dialect.name == "sqlite":
        return found.where(column == value, seq > after, seq <= last)
    # Given that equality, PostgreSQL may guess that matches are near, and read the whole log in
    # order. A range of pairs leaves it only the column's own index.
    low, high = (tuple_(literal(value), literal(end, seq.type)) for end in (after, last))
    return found.where(tuple_(column, seq) > low, tuple_(column, seq) <= high)
