"""Has the last word on each entry of one commit, under the write lock, and stores their rows.

- An entry that was authorised under an older epoch is authorised again, by the rows as they are.
- A change stands only if the row is still the one that it was made from. It raises the epoch.
- Nothing is released that was worked out from the host's copy of a key that has been moved.
- Keys and aliases share their names, and none is given twice. Nor is a port.
- The last unlimited admin token is not revoked.
- No deletion is dated by a clock that the log has shown to be slow.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection

from lutlock_service import clock
from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.access.tokens import Token
from lutlock_service.audit.entry import Entry
from lutlock_service.devices.enrolment import Enrolment
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names, twins
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key
from lutlock_service.store.rows import Row, Rows

_GREATEST_LAG = timedelta(hours=1)


class Arbiter:
    def __init__(
        self, connection: Connection, rows: Rows, entries: Sequence[Entry], epoch: int, latest: str
    ) -> None:
        self.epoch = epoch
        self._connection = connection
        self._rows = rows
        self._latest = latest
        named = [entry.row for entry in entries if entry.row and isinstance(entry.row, Key | Alias)]
        self._taken = rows.taken_names(connection, {row.name for row in named if row.name})
        self._new_rows: list[Row] = []
        self._found: dict[tuple[type, str], Any] = {}

    def admit(self, entry: Entry, seq: int) -> None:
        """Raises a `Refusal` to overrule the entry, which then has no effect."""
        if entry.epoch is not None and entry.epoch != self.epoch:
            self._authorise_again(entry)
        if entry.row is None:
            return
        if entry.row.seq == 0:
            self._claim_name(entry.row)
            self._new_rows.append(self._settled(entry.row)._replace(seq=seq))
        else:
            if entry.action == Action.REVOKE_TOKEN:
                self._keep_an_admin(entry.row.id)
            if entry.action == Action.DELETE_KEY:
                self._check_clock()
            changed = entry.row._replace(seq=seq)
            if not self._rows.replace(self._connection, changed, last_seq=entry.row.seq):
                raise _changed_meanwhile()
            self.epoch += 1
            self._found.clear()

    def finish(self) -> None:
        if self._new_rows:
            self._rows.insert(self._connection, self._new_rows)

    def _authorise_again(self, entry: Entry) -> None:
        token = policy.check_token(self._find(Token, "id", entry.principal))
        if entry.alias is not None:
            alias = self._find(Alias, "name", entry.alias)
            if alias is None or alias.key_id != entry.key_id:
                raise _changed_meanwhile()
        if entry.protection is not None and entry.key_id is not None:
            key = policy.check_found(token, self._find(Key, "id", entry.key_id))
            policy.check_use(key, entry.action)
            if key.protection != entry.protection:
                raise _changed_meanwhile()

    def _find[R: Row](self, kind: type[R], column: str, value: str) -> R | None:
        """Once a row, since a batch brings a thousand entries that rest on the same two."""
        if (kind, value) not in self._found:
            self._found[kind, value] = self._rows.find(self._connection, kind, column, value)
        row: R | None = self._found[kind, value]
        return row

    def _claim_name(self, row: Row) -> None:
        if isinstance(row, Enrolment) and self._find(Enrolment, "id", row.id):
            raise _changed_meanwhile()
        if not isinstance(row, Key | Alias) or row.name is None:
            return
        if row.name in self._taken:
            # On a second try, an alias that another request made first is moved instead.
            raise _changed_meanwhile() if isinstance(row, Alias) else names.taken()
        self._taken.add(row.name)

    def _settled(self, row: Row) -> Row:
        if not isinstance(row, Key) or row.twin_mark is None:
            return row
        pending = [each for each in self._new_rows if isinstance(each, Key)]
        return twins.kept_apart(row, pending + self._rows.marked(self._connection, row.twin_mark))

    def _check_clock(self) -> None:
        if clock.after(_GREATEST_LAG) < self._latest:
            raise Refusal(
                Code.INTERNAL_ERROR,
                f"This server's clock is behind the log, which has shown {self._latest}, so the "
                "wait could be cut short. Set the clock; if it is right, restart the server.",
            )

    def _keep_an_admin(self, leaving: str) -> None:
        admins = self._rows.lasting_admins(self._connection)
        if [admin.id for admin in admins if policy.is_unlimited(admin)] == [leaving]:
            raise Refusal(
                Code.LAST_ADMIN,
                "That is the last admin token with no limit on keys, actions or time. Make "
                "another first.",
            )


def _changed_meanwhile() -> Refusal:
    return Refusal(Code.CHANGED_MEANWHILE, "Another request changed it first. Try again.")
