import hmac
import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from cryptography.exceptions import InvalidTag

from lutlock_service.access import tokens
from lutlock_service.audit.walk import Tampered
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import Code, Refusal, SetupError
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key
from lutlock_service.operations.aliases import SetAlias
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.life_cycle import DisableKey
from lutlock_service.seal import Wrapper
from lutlock_service.store import database, schema
from lutlock_service.store.rows import Rows
from tests.service.harness import refusal_of, running, sql, verified
from tests.service.peer import Peer


@pytest.fixture
def on_postgres(tmp_path, new_database):
    directory = DataDirectory.at(tmp_path, new_database("postgres"))
    directory.set_up()
    return directory


def test_the_migrations_make_the_schema(any_directory):
    with database.transaction(any_directory.database, writable=True) as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_postgresql_is_made_to_wait_for_its_disk(new_database):
    url = new_database("postgres") + "&options=-csynchronous_commit%3Doff"
    with database.connect(database.locate(url), writable=True) as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


def test_sqlite_is_made_to_wait_for_its_disk(directory):
    with database.transaction(directory.database, writable=True) as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_setting_up_makes_private_files_and_never_replaces_them(directory):
    files = list(directory.database.parent.iterdir())
    assert {file.name: stat.S_IMODE(file.stat().st_mode) for file in files} == dict.fromkeys(
        ["lutlock.db", "unseal.key", "admin.token"], 0o600
    )
    before = [file.read_bytes() for file in files]
    assert not directory.set_up()
    assert [file.read_bytes() for file in files] == before


@pytest.mark.parametrize(
    ("content", "advice"),
    [(None, "is missing"), ("", "is damaged"), ("lutlock-unseal1_" + "0" * 64, "does not open")],
)
async def test_a_store_never_gets_a_new_unseal_key(directory, content, advice):
    directory.unseal_key.unlink()
    if content is not None:
        directory.unseal_key.write_text(content)
    assert not directory.set_up()
    with pytest.raises(SetupError, match=advice):
        await running(directory).__aenter__()
    assert directory.unseal_key.exists() == (content is not None)


async def test_a_store_from_a_newer_release_is_refused(any_directory):
    directory = any_directory
    sql(directory, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="newer"):
        await running(directory).__aenter__()


def test_every_bit_of_a_wrapped_secret_and_its_context_counts():
    wrapper = Wrapper(bytes(32))
    blob = wrapper.wrap(b"secret", b"context")
    assert wrapper.unwrap(blob, b"context") == b"secret"
    with pytest.raises(InvalidTag):
        wrapper.unwrap(blob, b"another")
    for bit in range(8 * len(blob)):
        with pytest.raises(InvalidTag):
            wrapper.unwrap((int.from_bytes(blob) ^ 1 << bit).to_bytes(len(blob)), b"context")


@pytest.mark.parametrize("column", [*Key._fields, "mac"])
async def test_every_column_of_a_key_is_authenticated(directory, column):
    async with running(directory) as service:
        key = await service.create("alice")
        sql(directory, f"UPDATE keys SET {column} = 77")
        with pytest.raises(Refusal) as error:
            await service.key(key.id if column == "name" else "alice")
    assert error.value.code is Code.STORE_TAMPERED


async def test_bytes_do_not_pass_for_the_same_text(directory):
    async with running(directory) as service:
        await service.create("alice")
        sql(directory, "UPDATE keys SET state = CAST(state AS BLOB)")
        assert (await refusal_of(service.key("alice"))).code is Code.STORE_TAMPERED


def test_the_mac_of_a_row_is_that_of_this_revision():
    """If this fails, no existing store could use its keys."""
    row = Alias("id", 'é\n\x1f"\u2028😀', None, None, "made", "changed", 7)
    message = '["aliases","id","é\\n\\u001f\\"\u2028😀",null,null,"made","changed",7,1]'
    mac = hmac.digest(b"key", message.encode(), "sha256")
    assert (schema.REVISION, Rows(b"key").authenticate(Alias, (*row, mac))) == ("0001", row)


async def test_a_genuine_row_cannot_answer_for_another(directory):
    async with running(directory) as service:
        await service.create("ALICE")
        sql(directory, "ALTER TABLE keys RENAME TO moved")
        columns = ", ".join(schema.keys.columns.keys()).replace("name", "name COLLATE NOCASE name")
        sql(directory, f"CREATE VIEW keys AS SELECT {columns} FROM moved")
        with pytest.raises(Refusal) as error:
            await service.key("alice")
    assert error.value.code is Code.STORE_TAMPERED


async def test_writing_to_the_database_mints_no_token(directory):
    forged = tokens.new_secret()
    sql(directory, "UPDATE tokens SET digest = ?", tokens.digest_of(forged))
    async with running(directory) as service:
        with pytest.raises(Refusal) as error:
            await service.hsm.authenticate(forged, "request")
    assert error.value.code is Code.UNAUTHENTICATED


async def test_a_bad_row_fails_only_its_own_lookup_among_those_that_share_a_query(any_directory):
    async with running(any_directory) as service:
        alice, _, carol = [await service.create(name) for name in ("alice", "bob", "carol")]
        await service.run(SetAlias(name="signer", key="carol"))
        sql(any_directory, "UPDATE keys SET usage = 'sign' WHERE name = 'bob'")
        references = ["alice", "bob", "signer", carol.id, "nobody", "no name"]
        found = await service.hsm._reader.keys(references)
        assert (await refusal_of(service.key("bob"))).code is Code.STORE_TAMPERED
    ids = {reference: key.id for reference, key in found.items()}
    assert ids == {"alice": alice.id, "signer": carol.id, carol.id: carol.id}


async def test_lookups_keep_no_snapshot_after_two_connections_were_lost(on_postgres):
    async with running(on_postgres) as service:
        await service.create("alice")
        sql(on_postgres, "ALTER TABLE keys RENAME TO moved")
        fatal = "pg_terminate_backend(pg_backend_pid())"
        sql(on_postgres, f"CREATE VIEW keys AS SELECT * FROM moved WHERE {fatal}")
        assert (await refusal_of(service.key("alice"))).code is Code.STORE_UNAVAILABLE
        sql(on_postgres, "DROP VIEW keys; ALTER TABLE moved RENAME TO keys")
        await service.run(DisableKey(key="alice"))
        refusal = await refusal_of(service.run(Ecdh("alice", Peer().public_key)))
    assert refusal.code is Code.KEY_NOT_ACTIVE


async def test_no_other_type_of_postgresql_passes_for_text(on_postgres):
    async with running(on_postgres) as service:
        await service.create("alice")
    changes = (
        "created_at TYPE timestamptz USING created_at::timestamptz",
        "tags TYPE int4range USING '(,)'",
    )
    for change in changes:
        sql(on_postgres, f"ALTER TABLE keys ALTER {change}")
        with pytest.raises(Tampered, match="edited outside"):
            verified(on_postgres)
