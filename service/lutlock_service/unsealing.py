"""What opens a store: an unseal key, kept whole in a file or split into shares."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from pydantic_core import to_json
from sqlalchemy import Connection, delete, insert, select

from lutlock_service import shares
from lutlock_service.canonical import are_plain
from lutlock_service.errors import SetupError
from lutlock_service.seal import KEY_SIZE, MasterKey
from lutlock_service.store import schema

_KEY_PREFIX = "lutlock-unseal1_"


@dataclass(frozen=True, repr=False)
class Material:
    key: bytes = field(default_factory=lambda: os.urandom(KEY_SIZE))
    threshold: int | None = None
    mnemonics: tuple[str, ...] = ()

    @classmethod
    def shared(cls, *, threshold: int, count: int) -> Material:
        key = os.urandom(KEY_SIZE)
        return cls(key, threshold, tuple(shares.split(key, threshold=threshold, count=count)))

    @classmethod
    def of_key_file(cls, text: str) -> Material:
        try:
            key = bytes.fromhex(text.strip("\ufeff \t\r\n").lower().removeprefix(_KEY_PREFIX))
        except ValueError:
            key = b""
        if len(key) != KEY_SIZE:
            raise SetupError(
                f"The unseal key is damaged: it should be {_KEY_PREFIX} and 64 hex digits."
            )
        return cls(key)

    def key_file(self) -> str:
        return f"{_KEY_PREFIX}{self.key.hex()}\n"


class Seal(NamedTuple):
    """The row of `seal`. The wrapping of the master key authenticates its other fields."""

    threshold: int | None
    """None for a key file."""
    share_digests: str
    """They let each share be judged alone, so a stranger's cannot spoil the holders' set."""
    backup_key: str
    wrapped_master_key: str = ""

    @classmethod
    def around(cls, master: MasterKey, material: Material) -> Seal:
        backup_key = master.backup_key().public_key().public_bytes_raw().hex()
        seal = cls(material.threshold, " ".join(map(_digest, material.mnemonics)), backup_key)
        return seal._replace(wrapped_master_key=master.wrap(material.key, seal._context()).hex())

    @classmethod
    def read(cls, connection: Connection) -> Seal:
        stored = connection.execute(select(schema.seal)).first()
        if stored is None:
            raise SetupError("The store has lost its master key. Restore it from a backup.")
        return cls(*stored)

    def write(self, connection: Connection) -> None:
        connection.execute(delete(schema.seal))
        connection.execute(insert(schema.seal), self._asdict())

    @property
    def share_count(self) -> int | None:
        return len(self.share_digests.split()) or None

    def digest(self) -> str:
        return hashlib.sha256(to_json(self if are_plain(self) else None)).hexdigest()

    def open(self, unseal_key: bytes) -> MasterKey:
        try:
            wrapped = bytes.fromhex(self.wrapped_master_key)
            return MasterKey.unwrap(wrapped, unseal_key, self._context())
        except InvalidTag, TypeError, ValueError:
            raise SetupError(
                "The unseal key does not open this store. It is another store's, or from before "
                "or after a rekey."
            ) from None

    def opens_with(self, unseal_key: bytes) -> bool:
        try:
            self.open(unseal_key)
        except SetupError:
            return False
        return True

    def _context(self) -> bytes:
        return to_json(("lutlock master key", *self[:-1]))


class Unsealing:
    """Gathers material until there is enough to open a seal."""

    def __init__(self, seal: Seal) -> None:
        self.seal = seal
        self._mnemonics: set[str] = set()

    @property
    def entered(self) -> int:
        return len(self._mnemonics)

    def add(self, text: str) -> MasterKey | None:
        """Wrong material raises `SetupError`, and leaves what was entered before."""
        if self.seal.threshold is None:
            return self.seal.open(Material.of_key_file(text).key)
        mnemonics = shares.read(text)
        if not set(map(_digest, mnemonics)) <= set(self.seal.share_digests.split()):
            raise SetupError(
                "The share does not open this store. It is another store's, or from before or "
                "after a rekey."
            )
        self._mnemonics.update(mnemonics)
        if self.entered < self.seal.threshold:
            return None
        return self.seal.open(shares.combine(self._mnemonics))


def _digest(mnemonic: str) -> str:
    return hashlib.sha256(f"lutlock share {mnemonic}".encode()).hexdigest()
