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
)

REVISION = "0001"
"""The newest migration."""

metadata = MetaData()

# SQLite stores a table in the order of its primary key only if the type is spelt INTEGER.
_Seq = BigInteger().with_variant(Integer, "sqlite")
# Ranges and pages rely on the order of bytes, which is SQLite's but no locale's.
_Ordered = Text().with_variant(Text(collation="C"), "postgresql")


_SparseIndex = Index
"""Of the few rows in which its first column is set, so that the others pay nothing for it.

Only the migration states that condition, which would load PostgreSQL's dialect.
"""


seal = Table(
    "seal",
    metadata,
    Column("threshold", Integer),
    Column("share_digests", Text, nullable=False),
    Column("backup_key", Text, nullable=False),
    Column("wrapped_master_key", Text, nullable=False),
)

keys = Table(
    "keys",
    metadata,
    Column("id", _Ordered, primary_key=True),
    Column("name", _Ordered, unique=True),
    Column("curve", Text, nullable=False),
    Column("usage", Text, nullable=False),
    Column("protection", Text, nullable=False),
    Column("exportable", Boolean, nullable=False),
    Column("origin", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("public_key", Text, nullable=False),
    Column("wrapped_scalar", Text, nullable=False),
    Column("device", Text),
    Column("twin_mark", Text),
    Column("random_nonces", Boolean, nullable=False),
    Column("description", Text, nullable=False),
    Column("tags", Text, nullable=False),
    Column("delete_at", _Ordered),
    Column("restores_to", Text),
    Column("seq", _Seq, nullable=False),
    Column("version", Integer, nullable=False),
    Column("mac", LargeBinary, nullable=False),
    _SparseIndex("keys_twin_mark", "twin_mark"),
    _SparseIndex("keys_delete_at", "delete_at"),
)

aliases = Table(
    "aliases",
    metadata,
    Column("id", _Ordered, primary_key=True),
    Column("name", _Ordered, nullable=False, unique=True),
    Column("key_id", _Ordered),
    Column("key_name", _Ordered),
    Column("created_at", Text, nullable=False),
    Column("updated_at", Text, nullable=False),
    Column("seq", _Seq, nullable=False),
    Column("version", Integer, nullable=False),
    Column("mac", LargeBinary, nullable=False),
    _SparseIndex("aliases_key_name", "key_name", "name"),
    _SparseIndex("aliases_key_id", "key_id", "name"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", _Ordered, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("scope", Text, nullable=False),
    Column("actions", Text),
    Column("expires_at", Text),
    Column("created_by", Text),
    Column("wrapped_kms_secret", Text),
    Column("seq", _Seq, nullable=False),
    Column("version", Integer, nullable=False),
    Column("mac", LargeBinary, nullable=False),
    Index("tokens_role", "role", "state", "expires_at"),
)

enrolments = Table(
    "enrolments",
    metadata,
    Column("id", _Ordered, primary_key=True),
    Column("identity", Text, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("check_value", Text, nullable=False),
    Column("enrolled_at", Text, nullable=False),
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
    Column("key_id", _Ordered),
    Column("outcome", Text, nullable=False),
    Column("backend", Text),
    Column("request_id", Text),
    Column("input", Text),
    Column("detail", Text),
    Column("changed", _Ordered),
    Column("hash", LargeBinary, nullable=False),
    Column("tag", LargeBinary, nullable=False),
    _SparseIndex("audit_changed", "changed", "seq"),
)

audit_index = Table(
    "audit_index",
    metadata,
    Column("term", BigInteger, primary_key=True, autoincrement=False),
    Column("seq", _Seq, primary_key=True, autoincrement=False),
    Column("traits", BigInteger, nullable=False),
    Column("records", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)
"""Worked out from `audit`, as `audit.postings` describes."""

head = Table(
    "head",
    metadata,
    Column("version", Integer, nullable=False),
    Column("seq", _Seq, nullable=False),
    Column("hash", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("epoch", _Seq, nullable=False),
    Column("generation", Integer, nullable=False),
    Column("pruned_seq", _Seq, nullable=False),
    Column("pruned_hash", Text, nullable=False),
    Column("kept_hash", Text, nullable=False),
    Column("seal_hash", Text, nullable=False),
    Column("public_key", Text, nullable=False),
    Column("signature", Text, nullable=False),
)
