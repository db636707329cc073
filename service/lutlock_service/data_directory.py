"""Where a store and its secrets are kept, and how a new one is set up.

The unseal material is safe before the store that needs it, and a store appears in one transaction.
Set-up can therefore be interrupted at any point and run again, and it never replaces a file. The
admin token waits under another name until its store exists, which is how a set-up that was
interrupted is told from a store that was lost.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from lutlock_service import clock, maintenance, private_files
from lutlock_service.access import tokens
from lutlock_service.errors import SetupError
from lutlock_service.seal import MasterKey
from lutlock_service.store import database, sqlite
from lutlock_service.store.database import Location
from lutlock_service.unsealing import Material, Seal


@dataclass(frozen=True)
class DataDirectory:
    database: Location
    unseal_key: Path
    admin_token: Path

    @classmethod
    def at(
        cls, path: Path, database_url: str | None = None, unseal_key: Path | None = None
    ) -> DataDirectory:
        path = path.expanduser().absolute()
        return cls(
            database=database.locate(database_url) if database_url else path / "lutlock.db",
            unseal_key=(unseal_key or path / "unseal.key").expanduser().absolute(),
            admin_token=path / "admin.token",
        )

    @property
    def path(self) -> Path:
        return self.admin_token.parent

    def set_up(
        self, make_material: Callable[[], Material] | None = None, *, adopt_key: bool = False
    ) -> bool:
        """Makes a store with one admin token, unless there is a store. True if it made one.

        Its material is the unseal key file by default. One that is already there is used only
        with `adopt_key`: it may be all that is left of another store.
        """
        draft = self.admin_token.with_suffix(".new")
        with self.as_it_is() as connection:
            if is_new := database.is_blank(connection):
                if private_files.exists(self.admin_token):
                    raise self._lost(self.admin_token)
                if not private_files.exists(draft):
                    if private_files.exists(self.unseal_key) and not adopt_key:
                        raise self._lost(self.unseal_key)
                    private_files.create(draft, f"{tokens.new_secret()}\n")
                material = make_material() if make_material else key_file(self.unseal_key)
                maintenance.begin_store(connection, material, private_files.read(draft).strip())
        if not private_files.exists(self.admin_token):
            with suppress(FileNotFoundError):
                draft.rename(self.admin_token)
                private_files.sync(self.admin_token)
        return is_new

    @contextmanager
    def as_it_is(self) -> Iterator[Connection]:
        """A transaction in a store that may not exist yet."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if isinstance(self.database, Path):
            sqlite.create(self.database)
        with database.transaction(self.database, writable=True, as_is=True) as connection:
            yield connection

    def unseal(self, seal: Seal) -> MasterKey:
        """With the key file."""
        if not private_files.exists(self.unseal_key):
            raise SetupError(
                f"{self.unseal_key} is missing, and the store's keys cannot be opened without "
                "it. Put it back from your copy, or give --unseal-key."
            )
        try:
            return seal.open(Material.of_key_file(private_files.read(self.unseal_key)).key)
        except SetupError as error:
            raise SetupError(f"{self.unseal_key}: {error}") from None

    def read_seal(self) -> Seal:
        with database.transaction(self.database, writable=False) as connection:
            return Seal.read(connection)

    def keep_restored_token(self, secret: str) -> Path:
        """A restore may be a drill, and the token that is here may be a live store's elsewhere."""
        file = self.admin_token
        if private_files.exists(file):
            file = file.with_stem(f"restored-{clock.now().replace(':', '')}")
        private_files.replace(file, f"{secret}\n")
        return file

    def _lost(self, evidence: Path) -> SetupError:
        return SetupError(
            f"There is no store at {self.database}, but {evidence} shows that there was one. "
            "Check --database, or bring it back with `lutlock restore`. To start afresh, use "
            "another --data-dir."
        )


def key_file(path: Path) -> Material:
    """As it reads back from the disk, having been made if it was not there."""
    if not private_files.exists(path):
        private_files.create(path, Material().key_file())
    elif not path.resolve().is_file():
        raise SetupError(f"{path} is not a file, so the key would be kept nowhere. Save it first.")
    private_files.sync(path.resolve())
    try:
        return Material.of_key_file(private_files.read(path))
    except SetupError as error:
        raise SetupError(f"{path}: {error}") from None
