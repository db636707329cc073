"""`init`, `rekey` and `admin-token`, run in this process."""

import asyncio
import os
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lutlock.cli import app, material, set_up
from lutlock_service import maintenance, private_files
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import SetupError
from lutlock_service.store import database
from tests.service.harness import running, sql, verified

TWO_OF_THREE = ("--shares", 3, "--threshold", 2)


def run(directory, *arguments, typed=""):
    arguments = [*map(str, arguments), "--data-dir", str(directory.admin_token.parent)]
    return CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False).stdout


def test_init_again_changes_nothing(tmp_path, database_url):
    directory = DataDirectory.at(tmp_path / "data", database_url)
    assert "Made a store" in run(directory, "init", "--database", database_url)

    def state():
        files = [directory.unseal_key.read_text(), directory.admin_token.read_text()]
        return files, sql(directory, "SELECT * FROM seal, head")

    before = state()
    for options in ((), TWO_OF_THREE):
        said = run(directory, "init", "--database", database_url, *options)
        assert ("Nothing changed" in said, "Share" in said) == (True, False)
    assert state() == before


def test_an_interrupted_set_up_is_finished_with_the_same_key(tmp_path, database_url, monkeypatch):
    directory = DataDirectory.at(tmp_path / "data", database_url)
    with monkeypatch.context() as patch:
        patch.delattr(maintenance, "record")
        with pytest.raises(NameError):
            directory.set_up()
    key = directory.unseal_key.read_text()
    assert directory.set_up()
    assert (directory.unseal_key.read_text(), verified(directory).seq) == (key, 1)

    directory.admin_token.rename(directory.admin_token.with_suffix(".new"))
    assert not directory.set_up()
    assert directory.admin_token.exists()


def test_a_key_that_cannot_be_looked_at_is_not_taken_for_absent(directory):
    """A loop of links stands for a closed folder or a failing disk, and stops root too."""
    key = directory.unseal_key.rename(directory.path / "moved")
    directory.unseal_key.symlink_to(directory.unseal_key)
    with pytest.raises(OSError, match="symbolic links"):
        run(directory, "audit", "verify")

    elsewhere = DataDirectory.at(directory.path / "new", unseal_key=directory.unseal_key)
    with pytest.raises(OSError, match="symbolic links"):
        elsewhere.set_up()
    key.replace(directory.unseal_key)
    with pytest.raises(SetupError, match="there was one"):
        elsewhere.set_up()


def test_a_lost_store_is_not_quietly_replaced(directory):
    directory.database.unlink()
    for adopt_key in (False, True):
        with pytest.raises(SetupError, match=r"admin\.token shows that there was one"):
            directory.set_up(adopt_key=adopt_key)
    directory.admin_token.unlink()
    with pytest.raises(SetupError, match=r"unseal\.key shows that there was one"):
        directory.set_up()
    assert directory.set_up(adopt_key=True)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_init_takes_a_key_that_the_operator_made(tmp_path, encoding):
    (key := tmp_path / "secret").write_text("Ab" * 32 + "\r\n", encoding)
    directory = DataDirectory.at(tmp_path / "data", unseal_key=key)
    run(directory, "init", "--unseal-key", key)
    assert verified(directory).seq == 1


async def test_rekey_from_a_file_to_shares_and_back_beside_a_server(directory, tmp_path):
    async with running(directory) as service:
        key = await service.create("alice")
        run(directory, "rekey", *TWO_OF_THREE, "--share-dir", tmp_path / "shares")
        await service.create("bob")
    with pytest.raises(SetupError, match="does not open"):
        verified(directory)
    one, two, _ = sorted((tmp_path / "shares").iterdir())
    with pytest.raises(SetupError, match="2 different shares are needed, not 1"):
        run(directory, "rekey", "--new-key", tmp_path / "new.key", "--share", one, "--share", one)
    run(directory, "rekey", "--new-key", tmp_path / "new.key", "--share", one, "--share", two)
    (tmp_path / "new.key").replace(directory.unseal_key)
    async with running(directory) as service:
        assert (await service.key("alice")).public_key == key.public_key
    details = sql(directory, "SELECT detail FROM audit WHERE action = 'rekey' ORDER BY seq")
    assert details == [("threshold=2 shares=3",), ("key_file",)]


def test_the_old_material_is_kept_until_the_new_is_proven(directory, monkeypatch):
    with pytest.raises(SetupError, match="Nothing was changed"):
        run(directory, "rekey", *TWO_OF_THREE)
    with pytest.raises(SetupError, match="has now"):
        run(directory, "rekey", "--new-key", directory.unseal_key)
    assert verified(directory).seq == 1

    def copied_from_the_screen(*_):
        yield from re.findall("Share .*", sys.stdout.buffer.getvalue().decode())[1:]

    monkeypatch.setattr(material, "_typed", copied_from_the_screen)
    assert "Only the new material" in run(directory, "rekey", *TWO_OF_THREE)


async def test_the_unseal_material_gives_a_new_admin_token(directory):
    directory.admin_token.unlink()
    run(directory, "admin-token")
    async with running(directory) as service:
        await service.create("alice")
    directory.unseal_key.write_text("00" * 32)
    with pytest.raises(SetupError, match="does not open"):
        run(directory, "admin-token")


@pytest.mark.parametrize("column", ["share_digests", "backup_key", "wrapped_master_key"])
def test_the_seal_is_authenticated(directory, column):
    sql(directory, f"UPDATE seal SET {column} = '00'")
    with pytest.raises(SetupError, match="does not open"):
        verified(directory)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hunter2@localhost/db",
        "postgresql://me:hunter2@/db?host=/absent",
        "postgresql://me@/db?host=/absent&password=hunter2",
        "postgresql://me:a@hunter2@%2Fabsent/db",
        "postgresql://%2Fabsent:hunter2/a@%2Fabsent/db",
        "postgresql://%2Fabsent:1/hunter2@%2Fabsent/db",
        "postgresql://me:hunter2%zz@%2Fabsent/db",
    ],
)
def test_no_error_quotes_a_password(url):
    with pytest.raises(SetupError) as error, database.connect(database.locate(url), writable=False):
        pass
    assert "hunter2" not in str(error.value)


def test_a_key_from_a_pipe_retires_nothing(directory):
    reading, writing = os.pipe()
    os.write(writing, b"ab" * 32)
    os.close(writing)
    with pytest.raises(SetupError, match="kept nowhere"):
        run(directory, "rekey", "--new-key", f"/dev/fd/{reading}")
    os.close(reading)
    assert verified(directory).seq == 1


def test_the_operators_own_key_file_is_synced(tmp_path, monkeypatch):
    (key := tmp_path / "secret").write_text("ab" * 32)
    synced = []
    monkeypatch.setattr(private_files, "sync", synced.append)
    DataDirectory.at(tmp_path / "data", unseal_key=key).set_up(adopt_key=True)
    assert key in synced


@pytest.mark.parametrize("leave_empty_file", [False, True])
async def test_a_wal_whose_store_was_moved_aside_is_not_lost(directory, tmp_path, leave_empty_file):
    async with running(directory) as service:
        await service.create("alice")
        newest = directory.database.with_name("lutlock.db-wal").read_bytes()
    crashed = DataDirectory.at(tmp_path / "crashed")
    crashed.path.mkdir()
    (wal := crashed.path / "lutlock.db-wal").write_bytes(newest)
    if leave_empty_file:
        crashed.database.touch()
    for command in (crashed.set_up, crashed.read_seal):
        with pytest.raises(SetupError, match=r"newest changes|no store"):
            command()
    assert wal.read_bytes() == newest


def test_shares_are_not_printed_to_nowhere(tmp_path):
    nowhere = Path(os.devnull).open("w")  # noqa: SIM115
    with nowhere, redirect_stdout(nowhere), pytest.raises(SetupError, match="thrown away"):
        set_up.init(tmp_path, shares=3, threshold=2)
    with (tmp_path / "printed").open("w") as kept, redirect_stdout(kept):
        set_up.init(tmp_path, shares=3, threshold=2)
    assert "Share 3 of 3" in (tmp_path / "printed").read_text()


def test_an_interrupted_init_replaces_its_own_shares_and_no_others(tmp_path, monkeypatch):
    directory, other = DataDirectory.at(tmp_path / "data"), DataDirectory.at(tmp_path / "other")
    init = ("init", *TWO_OF_THREE, "--share-dir", folder := tmp_path / "shares")
    with monkeypatch.context() as patch:
        patch.delattr(maintenance, "record")
        with pytest.raises(NameError):
            run(directory, *init)
    assert "Made a store" in run(directory, *init)
    for _ in range(2):
        with pytest.raises(SetupError, match="already holds shares"):
            run(other, *init)
    assert material.open_store(directory, sorted(folder.iterdir()))


async def test_a_rekey_beside_a_server_leaves_no_old_wrapping(directory, tmp_path):
    old = directory.read_seal().wrapped_master_key
    async with running(directory):
        run(directory, "rekey", "--new-key", tmp_path / "new.key")
        # By another process, since closing the file here would drop SQLite's locks on it.
        files = directory.path.glob("lutlock.db*")
        search = await asyncio.create_subprocess_exec("grep", "-q", old, *files)
        assert await search.wait() == 1


def test_the_first_admins_record_gives_its_reach(directory):
    assert sql(directory, "SELECT detail FROM audit") == [('name="admin" role=admin keys=*',)]
