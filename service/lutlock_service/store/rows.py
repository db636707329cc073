"""Keys, aliases, tokens and enrolments, authenticated on their way into and out of the database.

A row's MAC covers its table and every column, so whoever can write to the database can destroy a
row but cannot make or alter one. An older one that they put back is refused as long as the log
holds the record of a later change, and `audit verify` finds it either way.
"""

import hmac
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, cast

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC
from pydantic_core import to_json
from sqlalchemy import Boolean, Connection, Table, exists, select, union_all, update

from lutlock_service.access.tokens import Role, Token, TokenState
from lutlock_service.canonical import are_plain
from lutlock_service.devices.enrolment import Enrolment
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.store import database, schema
from lutlock_service.store.prepared import Prepared

Row = Key | Alias | Token | Enrolment

TABLES: dict[type, Table] = {
    Key: schema.keys,
    Alias: schema.aliases,
    Token: schema.tokens,
    Enrolment: schema.enrolments,
}

SELECT = {
    kind: select(
        table,
        exists().where(schema.audit.c.changed == table.c.id, schema.audit.c.seq > table.c.seq),
    )
    for kind, table in TABLES.items()
}
"""Each row, and whether the log knows a newer one."""
_NAMES = {kind: str(table.name) for kind, table in TABLES.items()}
_FLAGS = {
    kind: [place for place, column in enumerate(table.c) if isinstance(column.type, Boolean)]
    for kind, table in TABLES.items()
}


class Rows:
    def __init__(self, mac_key: bytes) -> None:
        self._keyed = HMAC(mac_key, SHA256())

    def find[R: Row](
        self, connection: Connection, kind: type[R], column: str, value: str
    ) -> R | None:
        return self.find_each(connection, kind, column, [value]).get(value)

    def find_each[R: Row](
        self, connection: Connection, kind: type[R], column: str, values: Collection[str]
    ) -> dict[str, R]:
        """By a unique column."""
        lookup, found = _lookup(connection.dialect.name, cast(Any, kind), column), {}
        for stored in lookup.run(connection, [database.listed(values)]):
            fields = list(stored)
            for place in _FLAGS[kind]:
                fields[place] = bool(fields[place])
            row = self.newest(kind, fields)
            # A doctored index or view could answer with a genuine row, but the wrong one.
            if (value := getattr(row, column)) not in values or value in found:
                raise _tampered(kind)
            found[value] = row
        return found

    def named_keys(self, connection: Connection, names: Collection[str]) -> dict[str, Key]:
        """By their own names or aliases. No name changes hands, so this needs no snapshot."""
        keys = self.find_each(connection, Key, "name", names)
        if not (others := {name for name in names if name not in keys}):
            return keys
        aliases = self.find_each(connection, Alias, "name", others)
        if ids := {name: alias.key_id for name, alias in aliases.items() if alias.key_id}:
            found = self.find_each(connection, Key, "id", set(ids.values()))
            keys |= {name: found[key_id] for name, key_id in ids.items() if key_id in found}
        return keys

    def has_led_to_deleted_key(self, connection: Connection, alias_name: str) -> bool:
        alias, record, key = schema.aliases.c, schema.audit.c, schema.keys.c
        past = (alias.name == alias_name, record.changed == alias.id, key.id == record.key_id)
        deleted = key.state.in_([KeyState.PENDING_DELETION, KeyState.DESTROYED])
        return connection.scalar(select(key.id).where(*past, deleted).limit(1)) is not None

    def due_keys(self, connection: Connection, now: str, limit: int) -> list[Key]:
        due = SELECT[Key].where(schema.keys.c.delete_at <= now).order_by("delete_at")
        with connection.execute(due.execution_options(yield_per=limit)) as found:
            return list(islice((k for k in self._genuine(Key, found) if k.is_due(now)), limit))

    def lasting_admins(self, connection: Connection) -> list[Token]:
        token = schema.tokens.c
        admins = SELECT[Token].where(token.role == Role.ADMIN, token.state == TokenState.ACTIVE)
        lasting = connection.execute(admins.where(token.expires_at.is_(None)))
        return list(self._genuine(Token, lasting))

    def marked(self, connection: Connection, twin_mark: str) -> list[Key]:
        found = connection.execute(select(schema.keys).where(schema.keys.c.twin_mark == twin_mark))
        return [self.authenticate(Key, stored) for stored in found.all()]

    def taken_names(self, connection: Connection, names: Collection[str]) -> set[str]:
        if not names:
            return set()
        found = _taken_names(connection.dialect.name).run(connection, [database.listed(names)] * 2)
        return {name for (name,) in found}

    def insert(self, connection: Connection, rows: Sequence[Row]) -> None:
        for kind, table in TABLES.items():
            if values := [(*row, self._mac(row)) for row in rows if type(row) is kind]:
                database.insert_many(connection, table, values)

    def replace(self, connection: Connection, row: Row, *, last_seq: int) -> bool:
        """False if the stored row is no longer the one of `last_seq`."""
        table = TABLES[type(row)]
        unchanged = update(table).where(table.c.id == row.id, table.c.seq == last_seq)
        return connection.execute(unchanged.values(self._values(row))).rowcount == 1

    def authenticate[R: Row](self, kind: type[R], stored: Sequence[Any]) -> R:
        *fields, mac = stored
        row = cast(R, kind._make(fields))
        is_typed = type(mac) is bytes and are_plain(fields)
        if not (is_typed and hmac.compare_digest(mac, self._mac(row))):
            raise _tampered(kind)
        return row

    def newest[R: Row](self, kind: type[R], stored: Sequence[Any]) -> R:
        """Takes a row of `SELECT`."""
        *columns, superseded = stored
        if superseded:
            raise _tampered(kind)
        return self.authenticate(kind, columns)

    def _genuine[R: Row](self, kind: type[R], found: Iterable[Sequence[Any]]) -> Iterator[R]:
        """Passes over bad rows, which must neither count nor hold up the others."""
        for stored in found:
            with suppress(Refusal):
                yield self.newest(kind, stored)

    def _values(self, row: Row) -> dict[str, Any]:
        return {**row._asdict(), "mac": self._mac(row)}

    def _mac(self, row: Row) -> bytes:
        mac = self._keyed.copy()
        mac.update(to_json([_NAMES[type(row)], *row]))
        return mac.finalize()


@cache
def _lookup(dialect: str, kind: Any, column: str) -> Prepared:
    *columns, is_bad = SELECT[kind].selected_columns
    if (kind, column) == (Key, "name"):  # An alias has it too if one was hidden for a time.
        is_bad |= exists().where(schema.aliases.c.name == schema.keys.c.name)
    wanted = database.among(dialect, TABLES[kind].c[column], "values")
    return Prepared(select(*columns, is_bad).where(wanted))


@cache
def _taken_names(dialect: str) -> Prepared:
    columns = (schema.keys.c.name, schema.aliases.c.name)
    taken = (select(each).where(database.among(dialect, each, "names")) for each in columns)
    return Prepared(union_all(*taken))


def _tampered(kind: type) -> Refusal:
    return Refusal(
        Code.STORE_TAMPERED,
        f"A row of {TABLES[kind].name} was changed outside Lutlock, and will not be used. "
        "`lutlock audit verify` names it.",
    )
