"""Where a store and its secrets are kept, and how a new one is set up.

The unseal key is on disk before the store that needs it, and a store appears in one transaction.
Set-up can therefore be interrupted at any point and run again, and it never replaces a file.
"""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, insert, select

from lutlock_service import clock
from lutlock_service.access import tokens
from lutlock_service.access.tokens import Role, Token, TokenState
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.audit.writer import Writer
from lutlock_service.errors import SetupError
from lutlock_service.identifiers import new_id
from lutlock_service.seal import KEY_SIZE, MasterKey
from lutlock_service.store import database, schema
from lutlock_service.store.rows import Rows

_UNSEAL_PREFIX = "lutlock-unseal1_"


@dataclass(frozen=True)
class DataDirectory:
    database: Path
    unseal_key: Path
    admin_token: Path

    @classmethod
    def at(cls, path: Path, database_url: str | None = None) -> "DataDirectory":
        path = path.expanduser().absolute()
        return cls(
            database=database.path_of(database_url) if database_url else path / "lutlock.db",
            unseal_key=path / "unseal.key",
            admin_token=path / "admin.token",
        )

    def set_up(self) -> bool:
        """Makes a store with one admin token, unless there is a store. True if it made one."""
        for path in (self.unseal_key, self.database):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _create(self.database, "")
        with database.transaction(self.database, writable=True) as connection:
            if not database.is_blank(connection):
                return False
            _create(self.unseal_key, f"{_UNSEAL_PREFIX}{os.urandom(KEY_SIZE).hex()}\n")
            _create(self.admin_token, f"{tokens.new_secret()}\n")
            admin_secret = _read_secret(self.admin_token, tokens.PREFIX).hex()
            _fill(connection, self._read_unseal_key(), tokens.PREFIX + admin_secret)
        return True

    def unseal(self, connection: Connection) -> MasterKey:
        sealed = connection.scalar(select(schema.seal))
        if not isinstance(sealed, bytes):
            raise SetupError(f"The store at {self.database} has lost its master key.")
        return MasterKey.unseal(sealed, self._read_unseal_key())

    def _read_unseal_key(self) -> bytes:
        if not self.unseal_key.exists():
            raise SetupError(
                f"{self.unseal_key} is missing, and the store's keys cannot be opened without "
                "it. Put it back from your copy."
            )
        return _read_secret(self.unseal_key, _UNSEAL_PREFIX)


def _fill(connection: Connection, unseal_key: bytes, admin_secret: str) -> None:
    master = MasterKey()
    database.migrate(connection)
    connection.execute(insert(schema.seal).values(wrapped_master_key=master.seal(unseal_key)))
    admin = Token(
        id=new_id(),
        name="admin",
        role=Role.ADMIN,
        state=TokenState.ACTIVE,
        created_at=clock.now(),
        digest=tokens.digest_of(admin_secret),
    )
    writer = Writer(master.audit_keys(), Rows(master.store_keys().rows))
    entry = Entry(Event.CREATE_TOKEN, detail=f"name={admin.name}", row=admin)
    writer.append(connection, [entry], writer.begin_log(connection))


def _read_secret(path: Path, prefix: str) -> bytes:
    try:
        secret = bytes.fromhex(path.read_text("utf-8-sig").strip().removeprefix(prefix))
    except ValueError:
        secret = b""
    if len(secret) != KEY_SIZE:
        raise SetupError(f"{path} is damaged: it should hold {prefix} and 64 hex digits.")
    return secret


def _create(path: Path, content: str) -> None:
    """Unless the file exists, makes it whole, synced and readable by its owner alone."""
    if path.exists():
        return
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)  # Unlike a rename, this fails rather than replace a file.
    for folder in path.absolute().parents[:2]:  # The directory may be as new as the file.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
