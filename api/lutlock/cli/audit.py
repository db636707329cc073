"""`lutlock audit`."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lutlock.cli import material, remote
from lutlock.cli.material import ShareFiles
from lutlock.cli.remote import DEFAULT_URL, Url
from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir, UnsealKey, locate
from lutlock_service import clock, encoding

if TYPE_CHECKING:
    from lutlock_service.audit.chain import Head

app = typer.Typer(help="Check, export and prune the audit log.", no_args_is_help=True)


@app.command()
def verify(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    share: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Holds a share; may be repeated.")
    ] = None,
    file: Annotated[
        list[Path] | None,
        typer.Option(
            "--file", metavar="FILE", help="An export, in place of a store. Repeat it for archives."
        ),
    ] = None,
    after: Annotated[
        int, typer.Option(metavar="SEQ", min=0, help="The files need only the records after this.")
    ] = 0,
    head: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A saved reply of GET /v1/audit/head that the log must contain."
        ),
    ] = None,
    public_key: Annotated[
        str | None, typer.Option(metavar="HEX", help="The key that must have signed the log.")
    ] = None,
) -> None:
    """Check an export, or a store's log and its rows. Exits with 1 at the first fault."""
    saved = _read_head(head) if head else None
    signer = None if public_key is None else _read_public_key(public_key)
    master = None
    with _failing():
        if file:
            from lutlock_service.audit import export

            after, verified = export.verify(file, public_key=signer, saved=saved, after=after)
        else:
            from lutlock_service.audit import verify as store
            from lutlock_service.store.database import transaction
            from lutlock_service.unsealing import Seal

            directory = locate(data_dir, database, unseal_key)
            # With --database alone, the default directory's unseal key may be another store's.
            is_its_own = database is None or data_dir != DEFAULT_DATA_DIR
            with transaction(directory.database, writable=False) as connection:
                seal = Seal.read(connection)
                has_key = unseal_key or (is_its_own and directory.unseal_key.exists())
                if share or (has_key and seal.threshold is None):
                    master = material.master_key(directory, seal, share)
                verified = store.verify(connection, master=master, saved=saved, public_key=signer)
            after = verified.pruned_seq
    print(
        f"OK: records {after + 1} to {verified.seq}, up to {verified.time}, in generation "
        f"{verified.generation}, signed by {verified.public_key}."
    )
    if not (master or saved or signer):
        source = "file" if file else "store"
        print(f"That key was read from the {source} itself. Pin it with --public-key or --head.")
    elif not saved:
        print("Only a saved head (--head) can show that the whole log was not rolled back.")


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="The file to make, or - for standard output.")],
    after: Annotated[
        int, typer.Option(metavar="SEQ", min=0, help="Only the records after this one.")
    ] = 0,
    url: Url = DEFAULT_URL,
) -> None:
    """Save a server's log as JSON Lines. Needs an auditor's or an admin's LUTLOCK_TOKEN."""
    from lutlock_service import private_files
    from lutlock_service.audit.chain import Head
    from lutlock_service.audit.export import write
    from lutlock_service.audit.walk import Mark

    def records(after: int, last: int) -> Iterator[dict[str, Any]]:
        while after < last:
            page = ask(
                "GET", "/v1/audit", params={"after": after, "limit": min(1000, last - after)}
            )
            yield from page["records"]
            after = page["next"] or last

    with remote.server(url) as ask, _failing():
        head = Head(**ask("GET", "/v1/audit/head"))
        if after > head.seq:
            sys.exit(f"The log ends at record {head.seq}, before --after.")
        if 0 < after < head.pruned_seq:
            sys.exit(f"The records up to {head.pruned_seq} were pruned, and are in an archive.")
        start = Mark(head.pruned_seq, head.pruned_hash, url)
        if after > start.seq:
            start = Mark(after, next(records(after - 1, after))["hash"], url)
        to_screen = str(file) == "-"
        with nullcontext(sys.stdout.buffer) if to_screen else private_files.creating(file) as sink:
            write(sink, start, records(start.seq, head.seq), head)
    print(f"Exported {head.seq - start.seq} records, up to record {head.seq}.", file=sys.stderr)


@app.command()
def prune(
    archive: Annotated[Path, typer.Argument(help="An export, of which you have a safe copy.")],
    before: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Keep the records from this date or RFC 3339 time on."),
    ] = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    share: ShareFiles = None,
) -> None:
    """Verify an archive, and then remove its records from the store. Servers may be running."""
    from lutlock_service.audit.prune import prune
    from lutlock_service.store.database import transaction
    from lutlock_service.unsealing import Seal

    try:
        time = None if before is None else clock.read(before)
    except ValueError as error:
        sys.exit(f"--before {error}.")
    directory = locate(data_dir, database, unseal_key)
    with transaction(directory.database, writable=False) as connection:
        seal = Seal.read(connection)
    with _failing():
        gone = prune(directory.database, material.master_key(directory, seal, share), archive, time)
    print(
        f"Pruned records {gone[0]} to {gone[-1]}. Keep {archive}." if gone else "Nothing to prune."
    )


@contextmanager
def _failing() -> Iterator[None]:
    from lutlock_service.audit.walk import Tampered

    try:
        yield
    except Tampered as fault:
        sys.exit(f"FAILED: {fault}")


def _read_head(path: Path) -> "Head":
    from pydantic import TypeAdapter

    from lutlock_service.audit.chain import Head

    try:
        head = TypeAdapter(Head).validate_python(json.loads(path.read_bytes()))
    except ValueError:
        head = Head()
    if not head.signature:
        sys.exit(f"{path} is not a saved reply of GET /v1/audit/head.")
    return head


def _read_public_key(text: str) -> str:
    digits = encoding.hex_digits(text).lower()
    if not re.fullmatch("[0-9a-f]{64}", digits):
        sys.exit("--public-key must be the 64 hex digits of public_key in GET /v1/audit/head.")
    return digits
