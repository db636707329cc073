"""The backup's format. It is written and read as a stream, and knows no table by name.

The first line is a header in JSON, with the store's seal and a key for this file, encrypted with
HPKE (RFC 9180) to the store's backup key. The rest is encrypted under that key with Cobblestone
(C2SP's chunked encryption), with the header as its context, so no byte can be changed or cut off.
Inside are lines of JSON, each `[table, columns, rows]`, with binary values in hex.
"""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NamedTuple

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json
from sqlalchemy import Connection, LargeBinary, Table, select

from lutlock_service import clock
from lutlock_service.errors import SetupError
from lutlock_service.seal import MasterKey
from lutlock_service.store import database, schema
from lutlock_service.unsealing import Seal

FORMAT = "lutlock backup"
VERSION = 1

_SUITE = Suite(KEM.X25519, KDF.HKDF_SHA256, AEAD.AES_256_GCM)
_ROWS_IN_A_LINE = 1000
_READ_SIZE = 1 << 16


class Header(NamedTuple):
    format: str
    version: int
    revision: str
    time: str
    seal: Seal
    file_key: str


def write(connection: Connection, file: IO[bytes]) -> Seal:
    """Every table, as the connection's snapshot has it. Returns the seal that opens the file."""
    database.read_bad_text(connection)
    seal, key = Seal.read(connection), Cobblestone256Encryptor.generate_key()
    try:
        recipient = X25519PublicKey.from_public_bytes(bytes.fromhex(seal.backup_key))
        file_key = _SUITE.encrypt(key, recipient, FORMAT.encode()).hex()
    except TypeError, ValueError:
        raise SetupError("The seal's row is damaged, so no backup could be opened.") from None
    header = Header(FORMAT, VERSION, schema.REVISION, clock.now(), seal, file_key)
    first_line = to_json(header._asdict()) + b"\n"
    file.write(first_line)
    cipher = Cobblestone256Encryptor(key, first_line)
    for table in schema.metadata.sorted_tables:
        if table is schema.audit_index:  # A restore makes it anew.
            continue
        rows = map(tuple, database.stream(connection, select(table).order_by(*table.primary_key)))
        while some := list(islice(rows, _ROWS_IN_A_LINE)):
            line = to_json((table.name, table.c.keys(), some), bytes_mode="hex")
            file.write(cipher.update(line + b"\n"))
    file.write(cipher.finalize())
    return seal


class Backup:
    """A file that is being read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._first_line = file.readline(_READ_SIZE)
        try:
            fields = from_json(self._first_line)
            release = fields["format"], fields["version"], fields["revision"]
            if release[0] == FORMAT and release != (FORMAT, VERSION, schema.REVISION):
                raise SetupError("The backup was written by a newer Lutlock. Upgrade this one.")
            self.header = TypeAdapter(Header).validate_python(fields)
        except KeyError, TypeError, ValueError:
            raise SetupError("The file is not one that `lutlock backup` wrote.") from None

    def rewind(self) -> None:
        self._file.seek(len(self._first_line))

    def rows(self, master: MasterKey) -> Iterator[tuple[Table, list[tuple[Any, ...]]]]:
        """The file is known to be whole only once this has ended."""
        try:
            for line in self._lines(master):
                name, columns, rows = from_json(line)
                table = schema.metadata.tables[name]
                if columns != table.c.keys():
                    raise SetupError("The backup's tables are not those of this Lutlock.")
                for place, column in enumerate(table.c):
                    if isinstance(column.type, LargeBinary):
                        for row in rows:
                            row[place] = _binary(row[place])
                yield table, list(map(tuple, rows))
        except InvalidTag, KeyError, TypeError, ValueError:
            raise SetupError("The backup is damaged or cut short. Try another copy.") from None

    def _lines(self, master: MasterKey) -> Iterator[bytes]:
        file_key = bytes.fromhex(self.header.file_key)
        key = _SUITE.decrypt(file_key, master.backup_key(), FORMAT.encode())
        cipher = Cobblestone256Decryptor(key, self._first_line)
        rest = b""
        while chunk := self._file.read(max(_READ_SIZE, len(rest))):
            *lines, rest = (rest + cipher.update(chunk)).split(b"\n")
            yield from lines
        yield from (rest + cipher.finalize()).splitlines()


def _binary(value: Any) -> bytes:
    """SQLite lets any column hold any type. That is the store's damage, and not the file's."""
    try:
        return bytes.fromhex(value)
    except TypeError, ValueError:
        return b""
