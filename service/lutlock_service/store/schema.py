"""The tables. A change here needs a migration."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

REVISION = "0001"
"""The newest migration."""

metadata = MetaData()

# SQLite stores a table in the order of its primary key only if the type is spelt INTEGER.
_Seq = BigInteger().with_variant(Integer, "sqlite")

seal = Table("seal", metadata, Column("wrapped_master_key", LargeBinary, nullable=False))

keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, unique=True),
    Column("curve", Text, nullable=False),
    Column("usage", Text, nullable=False),
    Column("protection", Text, nullable=False),
    Column("exportable", Boolean, nullable=False),
    Column("origin", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("public_key", Text, nullable=False),
    Column("wrapped_scalar", Text, nullable=False),
    Column("twin_mark", Text),
    Column("random_nonces", Boolean, nullable=False),
    Column("seq", _Seq, nullable=False),
    Column("version", Integer, nullable=False),
    Column("mac", LargeBinary, nullable=False),
    Index("keys_twin_mark", "twin_mark", sqlite_where=text("twin_mark IS NOT NULL")),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("seq", _Seq, nullable=False),
    Column("version", Integer, nullable=False),
    Column("mac", LargeBinary, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("version", Integer, nullable=False),
    Column("seq", _Seq, primary_key=True, autoincrement=False),
    Column("time", Text, nullable=False),
    Column("principal", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("key_id", Text),
    Column("outcome", Text, nullable=False),
    Column("backend", Text),
    Column("request_id", Text),
    Column("input", Text),
    Column("detail", Text),
    Column("changed", Text),
    Column("hash", LargeBinary, nullable=False),
    Column("tag", LargeBinary, nullable=False),
    # Few records change a row, so the others pay nothing for this index.
    Index("audit_changed", "changed", "seq", sqlite_where=text("changed IS NOT NULL")),
)

head = Table(
    "head",
    metadata,
    Column("version", Integer, nullable=False),
    Column("seq", _Seq, nullable=False),
    Column("hash", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("epoch", _Seq, nullable=False),
    Column("public_key", Text, nullable=False),
    Column("signature", Text, nullable=False),
)
