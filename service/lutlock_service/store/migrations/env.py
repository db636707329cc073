"""Alembic's entry point. Migrations run in the caller's transaction: all of them, or none."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
