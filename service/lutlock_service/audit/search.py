"""Pages of the log, each in bounded time however long the log is."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, select, text

from lutlock_service.access.actions import Action
from lutlock_service.audit import index
from lutlock_service.audit.chain import Record
from lutlock_service.store import database, schema

_audit = schema.audit.c
_ENDS = select(schema.head.c.seq, schema.head.c.pruned_seq)
_BISECTION = text("""
    WITH RECURSIVE bisection (found, stride) AS (
        SELECT CAST(0 AS BIGINT), CAST(:stride AS BIGINT)
        UNION ALL
        SELECT CASE
            WHEN (SELECT time FROM audit WHERE seq >= found + stride ORDER BY seq LIMIT 1) < :time
            THEN found + stride ELSE found END, stride / 2
        FROM bisection WHERE stride > 0
    )
    SELECT max(found) FROM bisection
""")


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

    def filters(self) -> dict[str, str]:
        """By their columns."""
        wanted = {
            "input": self.digest,
            "key_id": self.key_id,
            "principal": self.principal,
            "action": self.action,
        }
        return {name: value for name, value in wanted.items() if value is not None}


class Page(NamedTuple):
    records: list[tuple[Record, bytes]]
    """Each with its hash."""
    next: int | None


def page(connection: Connection, search: Search) -> Page:
    newest, pruned = connection.execute(_ENDS).first() or (0, 0)
    after = max(search.after, last_before(connection, search.since, newest) if search.since else 0)
    last = last_before(connection, search.until, newest) if search.until else newest
    if after >= last:
        return Page([], None)
    filters, count = search.filters(), search.limit + 1
    names, edge = tuple(filters), None
    stored: list[Any] = []
    if filters:
        within = range(after + 1, last + 1)
        found = index.look_up(connection, filters, within, count, newest=newest, pruned=pruned)
        if found.candidates:
            chosen = {"chosen": database.listed(found.candidates), **filters}
            stored += connection.execute(_chosen(connection.dialect.name, names), chosen).all()
        after, edge = found.through, found.through if found.is_cut_short else None
    if edge is None and after < last:
        rest = {"after": after, "last": last, "limit": count - len(stored), **filters}
        stored += connection.execute(_scanned(names), rest).all()
    records = [(Record._make(row[:-1]), row[-1]) for row in stored[: search.limit]]
    return Page(records, records[-1][0].seq if len(stored) > search.limit else edge)


def last_before(connection: Connection, time: str, newest: int) -> int:
    """The greatest `seq` that is earlier, or 0. Times rise with `seq`, so they need no index."""
    stride = 1 << newest.bit_length()
    return int(connection.execute(_BISECTION, {"time": time, "stride": stride}).scalar_one())


def _passing(names: Iterable[str]) -> Select[*tuple[Any, ...]]:
    fields = select(*(_audit[name] for name in Record._fields), _audit.hash).order_by(_audit.seq)
    signing = [_audit.action == Action.SIGN.value] if "input" in names else []
    return fields.where(*(_audit[name] == bindparam(name) for name in names), *signing)


@cache
def _chosen(dialect: str, names: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    return _passing(names).where(database.among(dialect, _audit.seq, "chosen"))


@cache
def _scanned(names: tuple[str, ...]) -> Select[*tuple[Any, ...]]:
    within = _audit.seq > bindparam("after"), _audit.seq <= bindparam("last")
    return _passing(names).where(*within).limit(bindparam("limit"))
