"""Moves a key between its states.

    active <──> disabled
       └─────┬─────┘
      pending_deletion ── when due, by the `Reaper` ──> destroyed

Asking for what already holds succeeds and changes nothing, so any request may be repeated.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import timedelta

from lutlock_service import clock
from lutlock_service.access.actions import Action
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.operations.attempt import Attempt

SHORTEST_WAIT_DAYS = 7
LONGEST_WAIT_DAYS = 30


@dataclass
class _Transition(ABC):
    key: str

    async def perform(self, attempt: Attempt) -> Key:
        before = await attempt.use_current_key(self.key)
        await self._check_reference(attempt, before)
        self.key = before.id  # A second try must not follow an alias to another key.
        after = self._applied_to(before)
        attempt.detail = f"state={after.state}"
        if after.delete_at:
            attempt.add_detail(f"delete_at={after.delete_at}")
        if after != before:
            attempt.row = after
        return after

    async def _check_reference(self, attempt: Attempt, key: Key) -> None:  # noqa: B027
        """Raises a `Refusal` if the caller may have meant another key."""

    @abstractmethod
    def _applied_to(self, key: Key) -> Key: ...


class DisableKey(_Transition):
    action = Action.DISABLE_KEY

    def _applied_to(self, key: Key) -> Key:
        return key._replace(state=KeyState.DISABLED)


class EnableKey(_Transition):
    action = Action.ENABLE_KEY

    def _applied_to(self, key: Key) -> Key:
        return key._replace(state=KeyState.ACTIVE)


@dataclass
class DeleteKey(_Transition):
    """A deletion that is already pending keeps its date."""

    days: int = SHORTEST_WAIT_DAYS
    action = Action.DELETE_KEY

    async def _check_reference(self, attempt: Attempt, key: Key) -> None:
        if key.state == KeyState.PENDING_DELETION:
            return
        if await attempt.reader.has_led_to_deleted_key(names.read_reference(self.key)):
            raise Refusal(
                Code.INVALID_REQUEST,
                "That alias has been moved from a key that was deleted, so this may be a repeat "
                "of that request. To delete its present key, give the key's id or own name.",
            )

    def _applied_to(self, key: Key) -> Key:
        if not SHORTEST_WAIT_DAYS <= self.days <= LONGEST_WAIT_DAYS:
            raise Refusal(
                Code.INVALID_REQUEST,
                f"A deletion waits from {SHORTEST_WAIT_DAYS} to {LONGEST_WAIT_DAYS} days.",
            )
        if key.state == KeyState.PENDING_DELETION:
            return key
        due = clock.after(timedelta(days=self.days))
        return key._replace(state=KeyState.PENDING_DELETION, delete_at=due, restores_to=key.state)


class RestoreKey(_Transition):
    """Undoes a deletion and no more: a key that was disabled before it stays disabled."""

    action = Action.RESTORE_KEY

    def _applied_to(self, key: Key) -> Key:
        return key._replace(state=key.restores_to or key.state, delete_at=None, restores_to=None)
