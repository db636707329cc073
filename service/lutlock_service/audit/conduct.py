"""Whether a genuine log records something that its earlier records forbid.

Someone who puts an old row back, hides the record that replaced it, uses the row and undoes both
edits leaves a whole chain. What they did is in it, though.
"""

from lutlock_service.access.actions import Action
from lutlock_service.audit.barred import Bar, Barred
from lutlock_service.audit.chain import Record
from lutlock_service.audit.entry import OK, Event
from lutlock_service.audit.walk import Tampered
from lutlock_service.keys.key import KeyState

_BARRING = {
    Action.REVOKE_TOKEN,
    Event.SUSPEND_TOKEN,
    Action.DISABLE_KEY,
    Action.DELETE_KEY,
    Event.SUSPEND_DELETION,
    Event.DESTROY_KEY,
}
_USES = {Action.ECDH, Action.SIGN, Action.DECRYPT, Action.EXPORT_KEY}
_FINAL = {Action.REVOKE_TOKEN, Event.DESTROY_KEY}
_ACTIVE_AGAIN = f"state={KeyState.ACTIVE}"


class Conduct:
    def __init__(self) -> None:
        self._barred = Barred()

    def close(self) -> None:
        self._barred.close()

    def step(self, record: Record) -> None:
        """Takes the records in order."""
        if record.outcome != OK:
            return
        if bar := self._barred.find(record.principal):
            raise _revived(record, record.principal, bar)
        if record.action in _USES and (bar := self._barred.find(record.key_id)):
            raise _revived(record, record.key_id, bar)
        if record.changed is None:
            return
        if (bar := self._barred.find(record.changed)) and bar.action in _FINAL:
            raise _revived(record, record.changed, bar)
        is_back = record.action == Action.RESUME_TOKEN or record.detail == _ACTIVE_AGAIN
        if record.action in _BARRING:
            self._barred.add(record.changed, Bar(record.seq, record.action))
        elif bar and is_back:
            self._barred.remove(record.changed)


def _revived(record: Record, row_id: str | None, bar: Bar) -> Tampered:
    return Tampered(
        f"Record {record.seq} succeeded with {row_id} in spite of record {bar.seq}, {bar.action}: "
        "an older row was put back for a time."
    )
