"""The seal, keys, aliases, tokens, enrolments and the audit log."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, Text, text

revision = "0001"
down_revision = None


def upgrade() -> None:
    seq = BigInteger().with_variant(Integer, "sqlite")
    ordered = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table(
        "seal",
        Column("threshold", Integer),
        Column("share_digests", Text, nullable=False),
        Column("backup_key", Text, nullable=False),
        Column("wrapped_master_key", Text, nullable=False),
    )
    op.create_table(
        "keys",
        Column("id", ordered, primary_key=True),
        Column("name", ordered, unique=True),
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
        Column("delete_at", ordered),
        Column("restores_to", Text),
        Column("seq", seq, nullable=False),
        Column("version", Integer, nullable=False),
        Column("mac", LargeBinary, nullable=False),
    )
    op.create_table(
        "aliases",
        Column("id", ordered, primary_key=True),
        Column("name", ordered, nullable=False, unique=True),
        Column("key_id", ordered),
        Column("key_name", ordered),
        Column("created_at", Text, nullable=False),
        Column("updated_at", Text, nullable=False),
        Column("seq", seq, nullable=False),
        Column("version", Integer, nullable=False),
        Column("mac", LargeBinary, nullable=False),
    )
    op.create_table(
        "tokens",
        Column("id", ordered, primary_key=True),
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
        Column("seq", seq, nullable=False),
        Column("version", Integer, nullable=False),
        Column("mac", LargeBinary, nullable=False),
    )
    op.create_table(
        "enrolments",
        Column("id", ordered, primary_key=True),
        Column("identity", Text, nullable=False),
        Column("simulated", Boolean, nullable=False),
        Column("check_value", Text, nullable=False),
        Column("enrolled_at", Text, nullable=False),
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
        Column("key_id", ordered),
        Column("outcome", Text, nullable=False),
        Column("backend", Text),
        Column("request_id", Text),
        Column("input", Text),
        Column("detail", Text),
        Column("changed", ordered),
        Column("hash", LargeBinary, nullable=False),
        Column("tag", LargeBinary, nullable=False),
    )
    op.create_table(
        "audit_index",
        Column("term", BigInteger, primary_key=True, autoincrement=False),
        Column("seq", seq, primary_key=True, autoincrement=False),
        Column("traits", BigInteger, nullable=False),
        Column("records", LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "head",
        Column("version", Integer, nullable=False),
        Column("seq", seq, nullable=False),
        Column("hash", Text, nullable=False),
        Column("time", Text, nullable=False),
        Column("epoch", seq, nullable=False),
        Column("generation", Integer, nullable=False),
        Column("pruned_seq", seq, nullable=False),
        Column("pruned_hash", Text, nullable=False),
        Column("kept_hash", Text, nullable=False),
        Column("seal_hash", Text, nullable=False),
        Column("public_key", Text, nullable=False),
        Column("signature", Text, nullable=False),
    )
    op.create_index("tokens_role", "tokens", ["role", "state", "expires_at"])
    for table, columns in (
        ("keys", ["twin_mark"]),
        ("keys", ["delete_at"]),
        ("aliases", ["key_name", "name"]),
        ("aliases", ["key_id", "name"]),
        ("audit", ["changed", "seq"]),
    ):
        is_set = text(f"{columns[0]} IS NOT NULL")
        name = f"{table}_{columns[0]}"
        op.create_index(name, table, columns, sqlite_where=is_set, postgresql_where=is_set)
