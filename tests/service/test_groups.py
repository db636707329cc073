"""What shares a query or a commit, when that goes wrong."""

import asyncio
import socket
from time import monotonic

import pytest

from lutlock_service.audit import desk
from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.audit.group_commit import GroupCommit
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import Code
from lutlock_service.store.rows import Rows
from tests.service.harness import refusal_of, running


async def test_a_crash_fails_its_own_group_and_not_the_next():
    async def invert(numbers):
        return [1 / number for number in numbers]

    group = GroupCommit(invert)
    async with asyncio.timeout(20):
        with pytest.raises(ZeroDivisionError):
            await group.submit([0])
        assert await group.submit([2]) == [0.5]


async def test_lookups_go_on_after_a_new_connection_is_lost_too(
    tmp_path, new_database, monkeypatch
):
    def hang_up(_rows, connection, _names):
        connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    directory = DataDirectory.at(tmp_path / "data", new_database("postgres"))
    directory.set_up()
    async with running(directory) as service:
        alice = await service.create("alice")
        with monkeypatch.context() as outage:
            outage.setattr(Rows, "named_keys", hang_up)
            assert (await refusal_of(service.key("alice"))).code is Code.STORE_UNAVAILABLE
        assert (await service.key("alice")).id == alice.id


async def test_in_a_stall_what_is_refused_is_not_written_later(monkeypatch):
    written, skipped = [], 0.0

    def write(entries, _sent):
        written.extend(entry.action for entry in entries)
        return [Receipt(1, 0, None)] * len(entries)

    async def report_stall():
        pass

    monkeypatch.setattr(desk, "monotonic", lambda: monotonic() + skipped)
    monkeypatch.setattr(desk, "PATIENCE", 100)
    ours, theirs = socket.socketpair()
    await (courier := desk.Courier()).pipe.open(ours)
    early = courier.submit([Entry("early")])
    await asyncio.sleep(0)
    skipped = 101
    late = courier.submit([Entry("late")])
    watching = asyncio.create_task(courier.watch(report_stall))
    assert (await refusal_of(early)).code is Code.AUDIT_UNAVAILABLE

    attending = asyncio.create_task(desk.Desk(write).attend(theirs))
    assert await late == [Receipt(1, 0, None)]
    assert written == ["late"]
    watching.cancel()
    courier.pipe.close()
    await attending
