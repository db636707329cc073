"""Pages of what a scope can see. Each costs the same however many keys the store holds.

The scope `*` walks one index from its cursor. Any other walks the index of names once for each
prefix or run of exact names, so its pages are in the order of the keys' names.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, tuple_

from lutlock_service.access import scope
from lutlock_service.access.scope import Scope
from lutlock_service.access.tokens import Token
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key
from lutlock_service.store import schema
from lutlock_service.store.rows import SELECT, Row, Rows


class Page[R](NamedTuple):
    rows: list[R]
    next: str | None


class Listing:
    """`after` is empty, or the `next` of the page before."""

    def __init__(self, rows: Rows, within: Scope, *, after: str, limit: int) -> None:
        self._rows = rows
        self._within = within
        self._after = after
        self._limit = limit

    def keys(self, connection: Connection) -> Page[Key]:
        table = schema.keys
        if self._within.is_everything:
            query = SELECT[Key].where(table.c.id > self._after).order_by(table.c.id)
            found = connection.execute(query.limit(self._limit + 1)).all()
        else:
            last = self._rows.find(connection, Key, "id", self._after)
            if self._after and not (last and self._within.covers(last.name)):
                raise Refusal(Code.INVALID_REQUEST, "after must be the next of the page before.")
            found = self._by_name(connection, Key, [table.c.name], [(last and last.name) or ""])
        return self._page(Key, found, "id")

    def aliases(self, connection: Connection) -> Page[Alias]:
        table = schema.aliases
        key_name, _, name = self._after.rpartition("/")
        if self._within.is_everything:
            query = SELECT[Alias].where(table.c.name > name, table.c.key_id.is_not(None))
            found = connection.execute(query.order_by(table.c.name).limit(self._limit + 1)).all()
            return self._page(Alias, found, "name")
        found = self._by_name(connection, Alias, [table.c.key_name, table.c.name], [key_name, name])
        return self._page(Alias, found, "key_name", "name")

    def aliases_of(self, connection: Connection, key_id: str) -> Page[Alias]:
        """For a key that is known to be within the scope."""
        table = schema.aliases
        query = SELECT[Alias].where(table.c.key_id == key_id, table.c.name > self._after)
        found = connection.execute(query.order_by(table.c.name).limit(self._limit + 1)).all()
        return self._page(Alias, found, "name")

    def tokens(self, connection: Connection) -> Page[Token]:
        """Those whose scope is within this one, since any other would show keys outside it."""
        table = schema.tokens
        query = SELECT[Token].where(table.c.id > self._after).order_by(table.c.id)
        with connection.execute(query.execution_options(yield_per=1000)) as stored:
            seen = (row for row in stored if self._within.includes(scope.stored(str(row.scope))))
            return self._page(Token, list(islice(seen, self._limit + 1)), "id")

    def _by_name(
        self,
        connection: Connection,
        kind: type[Row],
        order: Sequence[Column[str]],
        last: Sequence[str],
    ) -> list[Any]:
        """The rows after `last` in `order`, whose first column is a key's name."""
        found: list[Any] = []
        for stretch in _stretches(self._within, order, last):
            query = SELECT[kind].where(stretch).order_by(*order)
            found += connection.execute(query.limit(self._limit + 1 - len(found))).all()
            if len(found) > self._limit:
                break
        return found

    def _page[R: Row](self, kind: type[R], found: Sequence[Any], *cursor: str) -> Page[R]:
        rows = [self._rows.newest(kind, stored) for stored in found[: self._limit]]
        if len(found) <= self._limit:
            return Page(rows, None)
        return Page(rows, "/".join(getattr(rows[-1], field) for field in cursor))


def _stretches(
    within: Scope, order: Sequence[Column[str]], last: Sequence[str]
) -> Iterator[ColumnElement[bool]]:
    """Each has one lower bound, since SQLite would seek by either of two and scan to the other."""
    following = (*last[:-1], last[-1] + "!")  # Every character of a name lies between ! and ~.
    for is_prefix, patterns in groupby(within.patterns, lambda each: each.endswith("*")):
        if not is_prefix:
            yield order[0].in_(list(patterns)) & (tuple_(*order) >= following)
            continue
        for prefix in (pattern.removesuffix("*") for pattern in patterns):
            start = max((prefix, "")[: len(order)], following)
            if start[0] < f"{prefix}~":
                yield (tuple_(*order) >= start) & (order[0] < f"{prefix}~")
