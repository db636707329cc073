"""The seal's row, and what a sealed server does with what it is offered."""

import asyncio

import pytest

from lutlock.cli import backup, set_up
from lutlock_service import keyhole
from lutlock_service.audit.walk import Tampered
from lutlock_service.custodian import Custodian
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import Code, SetupError
from lutlock_service.store import database
from lutlock_service.unsealing import Material
from tests.service.harness import refusal_of, running, sql, verified
from tests.service.test_audit import put_back


@pytest.fixture
def shared(tmp_path):
    directory, material = DataDirectory.at(tmp_path), Material.shared(threshold=2, count=3)
    directory.set_up(lambda: material)
    return directory, material.mnemonics


async def test_an_edit_to_the_seal_stops_the_server_and_fails_the_backup(
    any_directory, database_url, tmp_path
):
    async with running(any_directory) as service:
        await service.create("alice")
        [genuine] = sql(any_directory, "SELECT * FROM seal")
        sql(any_directory, "UPDATE seal SET backup_key = ?", "09" + "00" * 31)
        assert (await refusal_of(service.create("bob"))).code is Code.AUDIT_UNAVAILABLE
        with pytest.raises(SystemExit, match="seal's row was edited"):
            backup.backup(tmp_path / "backup", any_directory.path, database_url)
        put_back(any_directory, "seal", genuine)
        await service.create("carol")


async def test_a_retired_seal_that_is_put_back_is_found_and_opens_nothing(directory, tmp_path):
    [old] = sql(directory, "SELECT * FROM seal")
    set_up.rekey(directory.path, new_key=tmp_path / "new.key")
    put_back(directory, "seal", old)
    with pytest.raises(Tampered, match="seal's row was edited or put back"):
        verified(directory)
    with pytest.raises(SetupError, match="seal's row is not the one"):
        await running(directory).__aenter__()


async def test_wrong_material_takes_no_lock_and_is_counted(shared, caplog):
    directory, held = shared
    async with Custodian(directory, ()).running() as custodian:
        with database.transaction(directory.database, writable=True):
            for _ in range(3):
                refusal = await refusal_of(custodian.unseal("wrong"))
                assert refusal.code is Code.WRONG_UNSEAL_MATERIAL
        await custodian.unseal("\n".join(held))
    assert caplog.text.count("Wrong unseal material") == 1
    assert sql(directory, "SELECT detail FROM audit WHERE action = 'unseal'") == [("refused=3",)]


async def test_entered_shares_expire(shared, monkeypatch):
    directory, held = shared
    monkeypatch.setattr(keyhole, "SHARES_LIFETIME", 0.01)
    async with Custodian(directory, ()).running() as custodian:
        for share in held:
            status = await custodian.unseal(share)
            assert (status.state, status.entered) == ("sealed", 1)
            await asyncio.sleep(0.02)
