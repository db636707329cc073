"""`lutlock backup` and `lutlock restore`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from lutlock.cli import material
from lutlock.cli.material import ShareFiles
from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir, UnsealKey, locate
from lutlock_service.errors import SetupError


def backup(
    file: Annotated[Path, typer.Argument(help="The file to make.")],
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
) -> None:
    """Write the store to one encrypted file. It needs no secret, and servers may be running."""
    from lutlock_service import private_files
    from lutlock_service.audit.verify import verify
    from lutlock_service.audit.walk import Tampered
    from lutlock_service.backup.file import write
    from lutlock_service.store.database import transaction

    directory, master = locate(data_dir, database, unseal_key), None
    with transaction(directory.database, writable=False) as connection:
        with private_files.creating(file) as draft:
            seal = write(connection, draft)
        with suppress(SetupError, OSError):
            master = directory.unseal(seal)
        try:
            head = verify(connection, master=master)
        except Tampered as fault:
            sys.exit(f"FAILED: {fault} {file} was written, but at best --salvage can restore it.")
    print(f"Wrote {file}, up to record {head.seq}. It opens with the store's unseal material.")
    if master is None:
        print("Without that material, edits to rows cannot be seen. `audit verify` finds them.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `lutlock backup` wrote.")],
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    share: ShareFiles = None,
    salvage: Annotated[
        bool,
        typer.Option(
            "--salvage",
            help="If the log is damaged, keep what is genuine and start a new log.",
        ),
    ] = False,
) -> None:
    """Make a store from a backup, in an empty SQLite file or PostgreSQL database."""
    from lutlock_service.audit.walk import Tampered
    from lutlock_service.backup.file import Backup
    from lutlock_service.backup.restore import restore

    directory = locate(data_dir, database, unseal_key)
    with file.open("rb") as opened:
        source = Backup(opened)
        master = material.master_key(directory, source.header.seal, share)
        try:
            done = restore(source, master, directory, salvage=salvage)
        except Tampered as fault:
            sys.exit(f"FAILED: {fault} Nothing was restored. Use another backup, or --salvage.")
    if done.fault:
        print(f"Salvaged. The old log is only in the backup, since it fails: {done.fault}")
    for loss in done.losses:
        print(loss)
    print(
        f"Restored the backup of {source.header.time} to {directory.database}, as generation "
        f"{done.head.generation} of its log.\n"
        f"Tokens suspended: {done.tokens}. Deletions called off, with their keys disabled: "
        f"{done.deletions}.\nA new admin token is in {done.admin_token}."
    )
