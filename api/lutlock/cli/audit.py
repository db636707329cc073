"""`lutlock audit`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir

if TYPE_CHECKING:
    from lutlock_service.audit.chain import Head

app = typer.Typer(help="Check the audit log.", no_args_is_help=True)


@app.command()
def verify(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    head: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A saved reply of GET /v1/audit/head that the log must contain."
        ),
    ] = None,
) -> None:
    """Check the log, and the keys and tokens against it. Exits with 1 at the first fault."""
    from lutlock_service.audit import verify as verification
    from lutlock_service.data_directory import DataDirectory
    from lutlock_service.store.database import transaction

    saved = _read_head(head) if head else None
    directory = DataDirectory.at(data_dir, database)
    # With --database alone, the default directory's unseal key may be another store's.
    may_unseal = database is None or data_dir != DEFAULT_DATA_DIR
    with transaction(directory.database, writable=False) as connection:
        unsealed = may_unseal and directory.unseal_key.exists()
        master = directory.unseal(connection) if unsealed else None
        try:
            verified = verification.verify(connection, master=master, saved=saved)
        except verification.Tampered as fault:
            sys.exit(f"FAILED: {fault}")
    print(f"OK: {verified.seq} records up to {verified.time}, signed by {verified.public_key}.")
    if not (master or saved):
        print("That key was read from the store itself. To fix it, give --data-dir or --head.")
    elif not saved:
        print("Only a saved head (--head) can show that the whole store was not rolled back.")


def _read_head(path: Path) -> "Head":
    from pydantic import TypeAdapter

    from lutlock_service.audit.chain import Head

    try:
        return TypeAdapter(Head).validate_python(json.loads(path.read_bytes()))
    except ValueError:
        sys.exit(f"{path} is not a saved reply of GET /v1/audit/head.")
