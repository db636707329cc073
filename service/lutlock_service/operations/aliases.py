"""Points an alias at a key, or deletes it. Moving an alias is how a key is rotated.

An alias is seen by whoever can see its key. To change one takes its own name in scope as well.
"""

from dataclasses import dataclass
from typing import TypeGuard

from lutlock_service import clock
from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.errors import Code, Refusal
from lutlock_service.identifiers import new_id
from lutlock_service.keys import names
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key
from lutlock_service.operations.attempt import Attempt


@dataclass(kw_only=True)
class SetAlias:
    name: str
    key: str
    exists: bool | None = None
    """If it is given, the alias is only moved, or only made."""
    action = Action.SET_ALIAS

    async def perform(self, attempt: Attempt) -> Alias:
        name = names.read_name(self.name)
        policy.check_new_name(attempt.token, name)
        key = await attempt.use_current_key(self.key)
        alias, now = await attempt.reader.find(Alias, "name", name), clock.now()
        if self.exists and not _is_seen(alias, attempt):
            raise _not_found()
        if self.exists is False and alias and alias.key_id:
            raise Refusal(Code.NAME_TAKEN, "An alias has that name.")
        if alias is None:
            if await attempt.reader.find(Key, "name", name):
                raise names.taken()
            alias = Alias(new_id(), name, None, None, created_at=now, updated_at=now)
        elif alias.key_id and not policy.can_see(attempt.token, alias.key_name):
            raise names.taken()

        attempt.detail = f"alias={name}"
        if alias.key_id == key.id:
            return alias
        if alias.key_id:
            attempt.add_detail(f"from={alias.key_id}")
        attempt.row = moved = alias._replace(key_id=key.id, key_name=key.name, updated_at=now)
        return moved


@dataclass
class DeleteAlias:
    """The result is the alias as it was."""

    name: str
    action = Action.DELETE_ALIAS

    async def perform(self, attempt: Attempt) -> Alias:
        name = names.read_name(self.name)
        policy.check_new_name(attempt.token, name)
        alias = await attempt.reader.find(Alias, "name", name)
        if not _is_seen(alias, attempt):
            raise _not_found()
        attempt.key_id, attempt.detail = alias.key_id, f"alias={name}"
        attempt.row = alias._replace(key_id=None, key_name=None, updated_at=clock.now())
        return alias


def _is_seen(alias: Alias | None, attempt: Attempt) -> TypeGuard[Alias]:
    return bool(alias and alias.key_id and policy.can_see(attempt.token, alias.key_name))


def _not_found() -> Refusal:
    return Refusal(Code.ALIAS_NOT_FOUND, "No alias has that name. GET /v1/aliases lists them.")
