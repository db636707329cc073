"""Whether a genuine log records something that its earlier records forbid. No I/O.

Someone who puts an old row back, hides the record that replaced it, uses the row and undoes both
edits leaves a whole chain. What they did is in it, though.
"""

from lutlock_service.access.actions import Action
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


class Conduct:
    def __init__(self) -> None:
        self._barred: dict[str | None, tuple[int, str]] = {}
        """Tokens and keys, each with the record that took it out of use."""

    def step(self, record: Record) -> None:
        """Takes the records in order."""
        if record.outcome != OK:
            return
        if record.principal in self._barred:
            raise self._revived(record, record.principal)
        if record.key_id in self._barred and record.action in _USES:
            raise self._revived(record, record.key_id)
        if record.changed is None:
            return
        if record.changed in self._barred and self._barred[record.changed][1] in _FINAL:
            raise self._revived(record, record.changed)
        if record.action in _BARRING:
            self._barred[record.changed] = record.seq, record.action
        elif record.action == Action.RESUME_TOKEN or record.detail == f"state={KeyState.ACTIVE}":
            self._barred.pop(record.changed, None)

    def _revived(self, record: Record, row_id: str | None) -> Tampered:
        seq, action = self._barred[row_id]
        return Tampered(
            f"Record {record.seq} succeeded with {row_id} in spite of record {seq}, {action}: an "
            "older row was put back for a time."
        )
