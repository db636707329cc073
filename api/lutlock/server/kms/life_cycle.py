"""Disabling and deleting keys. Unlike the native API, AWS lets no deletion be asked for twice."""

from pydantic import Field

from lutlock.server.kms import metadata
from lutlock.server.kms.fields import Call, KeyId, Reply, Request, write_time
from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.operations import life_cycle
from lutlock_service.operations.life_cycle import LONGEST_WAIT_DAYS, SHORTEST_WAIT_DAYS


class _Schedule(life_cycle.DeleteKey):
    def _applied_to(self, key: Key) -> Key:
        if key.state == KeyState.PENDING_DELETION:
            raise policy.not_active(key.state)
        return super()._applied_to(key)


class _Cancel(life_cycle.RestoreKey):
    def _applied_to(self, key: Key) -> Key:
        if key.state != KeyState.PENDING_DELETION:
            raise Refusal(Code.KEY_NOT_ACTIVE, "The key is not pending deletion.")
        return super()._applied_to(key)._replace(state=KeyState.DISABLED)


class _Change(Request):
    key_id: KeyId


class DisableKey(_Change):
    action = Action.DISABLE_KEY

    async def answer(self, call: Call) -> Reply:
        await call.hsm.pipeline.run(call.caller, life_cycle.DisableKey(self.key_id))
        return {}


class EnableKey(_Change):
    action = Action.ENABLE_KEY

    async def answer(self, call: Call) -> Reply:
        await call.hsm.pipeline.run(call.caller, life_cycle.EnableKey(self.key_id))
        return {}


class ScheduleKeyDeletion(_Change):
    action = Action.DELETE_KEY

    pending_window_in_days: int = Field(
        default=LONGEST_WAIT_DAYS, ge=SHORTEST_WAIT_DAYS, le=LONGEST_WAIT_DAYS
    )

    async def answer(self, call: Call) -> Reply:
        operation = _Schedule(self.key_id, self.pending_window_in_days)
        key = (await call.hsm.pipeline.run(call.caller, operation)).result
        assert key.delete_at is not None
        return {
            "KeyId": call.key_arn(key.id),
            "KeyState": metadata.STATES[key.state],
            "DeletionDate": write_time(key.delete_at),
            "PendingWindowInDays": self.pending_window_in_days,
        }


class CancelKeyDeletion(_Change):
    action = Action.RESTORE_KEY

    async def answer(self, call: Call) -> Reply:
        released = await call.hsm.pipeline.run(call.caller, _Cancel(self.key_id))
        return {"KeyId": call.key_arn(released.key_id)}
