"""The seal, keys, tokens and the audit log."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Text, text

revision = "0001"
down_revision = None


def upgrade() -> None:
    seq = BigInteger().with_variant(Integer, "sqlite")
    op.create_table("seal", Column("wrapped_master_key", LargeBinary, nullable=False))
    op.create_table(
        "keys",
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
        Column("seq", seq, nullable=False),
        Column("version", Integer, nullable=False),
        Column("mac", LargeBinary, nullable=False),
    )
    op.create_index(
        "keys_twin_mark", "keys", ["twin_mark"], sqlite_where=text("twin_mark IS NOT NULL")
    )
    op.create_table(
        "tokens",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("created_at", Text, nullable=False),
        Column("digest", Text, nullable=False, unique=True),
        Column("seq", seq, nullable=False),
        Column("version", Integer, nullable=False),
        Column("mac", LargeBinary, nullable=False),
    )
    op.create_table(
        "audit",
        Column("version", Integer, nullable=False),
        Column("seq", seq, primary_key=True, autoincrement=False),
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
    )
    op.create_table(
        "head",
        Column("version", Integer, nullable=False),
        Column("seq", seq, nullable=False),
        Column("hash", Text, nullable=False),
        Column("time", Text, nullable=False),
        Column("epoch", seq, nullable=False),
        Column("public_key", Text, nullable=False),
        Column("signature", Text, nullable=False),
    )
    op.create_index(
        "audit_changed", "audit", ["changed", "seq"], sqlite_where=text("changed IS NOT NULL")
    )
