"""Two services share one store. A change through one holds on the other as soon as it returns."""

import asyncio
from datetime import timedelta

import pytest

from lutlock_service.access.actions import Action
from lutlock_service.access.tokens import Role, TokenState
from lutlock_service.audit.search import Search
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import KeyState
from lutlock_service.operations.aliases import DeleteAlias, SetAlias
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.life_cycle import DisableKey
from lutlock_service.operations.tokens import ResumeToken, RevokeToken
from tests.service.harness import refusal_of, running, sql, verified
from tests.service.peer import Peer

EXCHANGE = Ecdh(key="alice", peer_public_key=Peer().public_key)


@pytest.fixture
def directory(any_directory):
    return any_directory


async def warm(service):
    await service.create("alice")
    await service.run(EXCHANGE)


async def test_a_cached_key_stops_when_disabled_and_works_when_enabled(directory):
    async with running(directory) as one, running(directory) as other:
        await warm(one)
        assert (await other.change(await other.key("alice"), state=KeyState.DISABLED)).epoch == 1
        for backend in ("software", None):  # Caught at the commit; then before any work.
            refusal = await refusal_of(one.run(EXCHANGE))
            assert sql(
                directory, "SELECT outcome, backend FROM audit WHERE seq = ?", refusal.audit_seq
            ) == [("key_not_active", backend)]
        await other.change(await other.key("alice"), state=KeyState.ACTIVE)
        assert len((await one.run(EXCHANGE)).result) == 32
    assert verified(directory).epoch == 2


async def test_a_cached_token_stops_for_every_kind_of_request(directory):
    async with running(directory) as one, running(directory) as other:
        await warm(one)
        caller = await one.caller()
        await other.change(caller.token, state=TokenState.REVOKED)
        for request in (
            one.create("bob"),
            one.hsm.pipeline.run(caller, EXCHANGE),
            one.hsm.pipeline.run(caller, Ecdh(key="absent", peer_public_key="")),
            one.hsm.pipeline.run_batch(caller, [EXCHANGE] * 2),
            one.hsm.list_aliases(caller, after="", limit=1),
            one.hsm.list_tokens(caller, after="", limit=1),
            one.hsm.list_keys(caller, after="", limit=1),
            one.hsm.get_key(caller, "alice"),
            one.hsm.read_audit(caller, Search()),
            one.hsm.status(caller),
        ):
            assert (await refusal_of(request)).code is Code.UNAUTHENTICATED
    assert sql(directory, "SELECT name FROM keys") == [("alice",)]


async def test_a_change_holds_for_the_rest_of_its_own_commit(directory):
    async with running(directory) as service:
        await warm(service)
        disable = service.change(await service.key("alice"), state=KeyState.DISABLED)
        before, receipt, after = await asyncio.gather(
            service.run(EXCHANGE), disable, refusal_of(service.run(EXCHANGE))
        )
    assert (before.audit_seq + 1, after.audit_seq - 1) == (receipt.seq, receipt.seq)
    assert after.code is Code.KEY_NOT_ACTIVE


async def test_an_unrelated_change_costs_no_request(directory):
    async with running(directory) as one, running(directory) as other:
        await warm(one)
        await other.create("bob")
        receipt = await other.change(await other.key("bob"), state=KeyState.DISABLED)
        assert (await one.run(EXCHANGE)).audit_seq == receipt.seq + 1


async def test_a_change_to_an_outdated_copy_is_refused(directory):
    async with running(directory) as service:
        await service.create("alice")
        key = await service.key("alice")
        await service.change(key, state=KeyState.DISABLED)
        assert (await service.change(key, exportable=True)).refusal.code is Code.CHANGED_MEANWHILE
        assert (await service.key("alice")).state == KeyState.DISABLED


async def test_lowering_the_stored_epoch_releases_nothing(directory):
    async with running(directory) as one, running(directory) as other:
        await warm(one)
        await other.change(await other.key("alice"), state=KeyState.DISABLED)
        sql(directory, "UPDATE head SET epoch = 0")
        assert (await refusal_of(one.run(EXCHANGE))).code is Code.AUDIT_UNAVAILABLE
        sql(directory, "UPDATE head SET epoch = 1")


async def test_a_miss_is_not_cached(directory):
    async with running(directory) as one, running(directory) as other:
        assert (await refusal_of(one.run(EXCHANGE))).code is Code.KEY_NOT_FOUND
        key = await other.create("alice")
        assert (await one.run(EXCHANGE)).key_id == key.id


async def test_a_cached_alias_follows_a_move_and_a_deletion(directory):
    exchange = Ecdh(key="current", peer_public_key=EXCHANGE.peer_public_key)
    async with running(directory) as one, running(directory) as other:
        for _ in range(2):
            key = await other.create()
            await other.run(SetAlias(name="current", key=key.id))
            assert (await one.run(exchange)).key_id == key.id
        key = await other.create()
        await other.run(SetAlias(name="current", key=key.id))
        outcomes = await one.hsm.pipeline.run_batch(await one.caller(), [exchange] * 3)
        assert [outcome.key_id for outcome in outcomes] == [key.id] * 3
        await other.run(DeleteAlias("current"))
        assert (await refusal_of(one.run(exchange))).code is Code.KEY_NOT_FOUND


async def test_changes_that_race_all_succeed(directory):
    async with running(directory) as one, running(directory) as other:
        await warm(one)
        for change in (SetAlias(name="current", key="alice"), DisableKey("alice")):
            await asyncio.gather(*(service.run(change) for service in (one, other, one, other)))
    assert verified(directory).epoch == 1


async def test_a_suspended_token_works_again_once_resumed(directory):
    async with running(directory) as one, running(directory) as other:
        await warm(one)
        user = await one.token(Role.USER)
        await other.change((await one.caller(user)).token, state=TokenState.SUSPENDED)
        for _ in range(2):
            assert (await refusal_of(one.run(EXCHANGE, user))).code is Code.UNAUTHENTICATED
        resume = ResumeToken(user.token.id)
        lesser = await other.token(Role.ADMIN, actions=[Action.RESUME_TOKEN])
        assert (await refusal_of(other.run(resume, lesser))).code is Code.FORBIDDEN
        await other.run(resume)
        assert len((await one.run(EXCHANGE, user)).result) == 32


async def test_the_last_unlimited_admin_stays_even_when_two_revoke_themselves(directory):
    async with running(directory) as one, running(directory) as other:
        first = RevokeToken((await one.caller()).token.id)
        for limit in ({"keys": ["a*"]}, {"actions": list(Action)}, {"lifetime": timedelta(1)}):
            await one.token(Role.ADMIN, **limit)
        assert (await refusal_of(one.run(first))).code is Code.LAST_ADMIN

        second = await one.token(Role.ADMIN)
        outcomes = await asyncio.gather(
            one.run(first), other.run(RevokeToken(second.token.id), second), return_exceptions=True
        )
    assert [each.code for each in outcomes if isinstance(each, Refusal)] == [Code.LAST_ADMIN]
