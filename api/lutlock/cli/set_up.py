"""`lutlock init`, `rekey` and `admin-token`. They work on the store, with or without a server."""

from pathlib import Path
from typing import Annotated

import typer

from lutlock.cli import material
from lutlock.cli.material import ShareCount, ShareDir, ShareFiles, Threshold
from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir, UnsealKey, locate
from lutlock_service.errors import SetupError


def init(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    shares: ShareCount = None,
    threshold: Threshold = None,
    share_dir: ShareDir = None,
) -> None:
    """Set up a store with an unseal key file or with shares, unless there is one."""
    from lutlock_service.unsealing import Material

    directory = locate(data_dir, database, unseal_key)
    shared = material.new_shares(shares, threshold, share_dir)
    receipt = directory.path / "shares.unused"

    def hand_out() -> Material:
        assert shared is not None
        material.hand_out(shared, share_dir, receipt)
        return shared

    is_new = directory.set_up(hand_out if shared else None, adopt_key=unseal_key is not None)
    if receipt.exists():
        receipt.unlink()
    if not is_new:
        seal = directory.read_seal()
        if seal.threshold is None and not shared:
            directory.unseal(seal)
        opener = (
            f"{seal.threshold} of {seal.share_count} shares" if seal.threshold else "a key file"
        )
        print(f"{directory.database} is already set up, with {opener}. Nothing changed.")
        return
    print(f"Made a store at {directory.database}. Its admin token is in {directory.admin_token}.")
    if shared:
        where = f" in {share_dir}" if share_dir else ""
        print(f"Give each share{where} to its holder. With fewer than {threshold}, all is lost.")
    else:
        print(f"Keep a copy of {directory.unseal_key}. Without it every key is lost.")


def rekey(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    share: ShareFiles = None,
    new_key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The new unseal key. It is made if it does not exist."),
    ] = None,
    shares: ShareCount = None,
    threshold: Threshold = None,
    share_dir: ShareDir = None,
) -> None:
    """Change the unseal material. The old works until the new has been read back."""
    from lutlock_service import maintenance
    from lutlock_service.data_directory import key_file
    from lutlock_service.store.database import erase_old_rows_at, transaction
    from lutlock_service.unsealing import Seal

    directory = locate(data_dir, database, unseal_key)
    shared = material.new_shares(shares, threshold, share_dir)
    if (shared is None) == (new_key is None):
        raise SetupError("Give either --new-key, or --shares and --threshold.")
    old = directory.read_seal()
    master = material.master_key(directory, old, share)
    if shared:
        new = Seal.around(master, shared)
        if not (files := material.hand_out(shared, share_dir)):
            print(f"Enter {threshold} of these from their holders' own copies.", flush=True)
        material.from_shares(new, files, "New share")
        advice = "Servers will start sealed, and wait for `lutlock unseal`."
    elif new_key:
        written = key_file(new_key)
        if old.opens_with(written.key):
            raise SetupError(f"{new_key} is the unseal key that the store has now.")
        new = Seal.around(master, written)
        advice = f"Before a server next starts, put {new_key} in place of {directory.unseal_key}."
    with transaction(directory.database, writable=True) as connection:
        maintenance.rekey(connection, master, old=old, new=new)
    print(f"Only the new material opens the store now. {advice}")
    print("Earlier backups open only with the old material. Make a new one before destroying it.")
    if not erase_old_rows_at(directory.database):
        print("A long read keeps the old wrapping in the store's file until the next checkpoint.")


def admin_token(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    share: ShareFiles = None,
) -> None:
    """Make a new admin token from the unseal material, and write it to DIR/admin.token."""
    from lutlock_service import maintenance, private_files
    from lutlock_service.access import tokens
    from lutlock_service.store.database import transaction

    directory = locate(data_dir, database, unseal_key)
    master, secret = material.open_store(directory, share), tokens.new_secret()
    with transaction(directory.database, writable=True) as connection:
        maintenance.record(connection, master, [maintenance.new_admin(secret)])
    private_files.replace(directory.admin_token, f"{secret}\n")
    print(f"A new admin token is in {directory.admin_token}. Older ones work until revoked.")
