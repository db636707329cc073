"""`lutlock audit`."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli import material, output
from lutlock.cli.connection import connected
from lutlock.cli.material import ShareFiles
from lutlock.cli.output import AsJson, Limit
from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir, UnsealKey, locate
from lutlock_service import clock, encoding

if TYPE_CHECKING:
    from lutlock import Client
    from lutlock_service.audit.chain import Head

app = typer.Typer(help="Search, check, export and prune the audit log.", no_args_is_help=True)

After = Annotated[int, typer.Option(metavar="SEQ", min=0, help="Only the records after this one.")]


@app.command("list")
@connected
def list_(
    client: Client,
    key: Annotated[str | None, typer.Option(metavar="NAME", help="An id, name or alias.")] = None,
    principal: Annotated[
        str | None, typer.Option(metavar="ID", help="A token's id, service or anonymous.")
    ] = None,
    action: Annotated[str | None, typer.Option(metavar="NAME", help="Such as sign.")] = None,
    digest: Annotated[str | None, typer.Option(metavar="HEX", help="What was signed.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="A date or an RFC 3339 time; UTC by default.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Not included.")] = None,
    after: After = 0,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List a server's records that pass every filter, oldest first."""
    records = client.read_audit(
        after=after,
        limit=limit,
        key=key,
        principal=principal,
        action=action,
        digest=digest,
        since=since,
        until=until,
    )
    output.table(records, "seq time action outcome backend key_id principal", as_json)


@app.command("head")
@connected
def read_head(client: Client) -> None:
    """Print the signed head as JSON. Keep it elsewhere, for `verify --head`."""
    output.show(client.read_audit_head(), as_json=True)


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
            metavar="FILE", help="A head saved by `lutlock audit head`, which the log must contain."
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
            from lutlock_service import private_files
            from lutlock_service.audit import index_check
            from lutlock_service.audit import verify as store
            from lutlock_service.store.database import transaction

            directory = locate(data_dir, database, unseal_key)
            # With --database alone, the default directory's unseal key may be another store's.
            is_its_own = database is None or data_dir != DEFAULT_DATA_DIR
            has_key = unseal_key or (is_its_own and private_files.exists(directory.unseal_key))
            with index_check.meanwhile(directory.database):
                if share or (has_key and directory.read_seal().threshold is None):
                    master = material.open_store(directory, share)
                with transaction(directory.database, writable=False) as connection:
                    verified = store.verify(
                        connection, master=master, saved=saved, public_key=signer
                    )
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
@connected
def export(
    client: Client,
    file: Annotated[Path, typer.Argument(help="The file to make, or - for standard output.")],
    after: After = 0,
) -> None:
    """Save a server's log as JSON Lines. Needs an auditor's or an admin's token."""
    from lutlock_service.audit.chain import Head
    from lutlock_service.audit.export import write
    from lutlock_service.audit.walk import Mark

    head = Head(**client.read_audit_head().json)
    if after > head.seq:
        sys.exit(f"The log ends at record {head.seq}, before --after.")
    if 0 < after < head.pruned_seq:
        sys.exit(f"The records up to {head.pruned_seq} were pruned, and are in an archive.")
    start = Mark(head.pruned_seq, head.pruned_hash, client.url)
    if after > start.seq:
        last = next(client.read_audit(after=after - 1, limit=1))
        start = Mark(after, last.hash.hex(), client.url)
    count = head.seq - start.seq
    records = (record.json for record in client.read_audit(after=start.seq, limit=count))
    with _failing(), output.saving(file) as sink:
        assert sink is not None
        write(sink, start, output.progress(records, "Read", count, prints=str(file) == "-"), head)
    print(f"Exported {count} records, up to record {head.seq}.", file=sys.stderr)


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

    try:
        time = None if before is None else clock.read(before)
    except ValueError as error:
        sys.exit(f"--before {error}.")
    directory = locate(data_dir, database, unseal_key)
    with _failing():
        gone = prune(directory.database, material.open_store(directory, share), archive, time)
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


def _read_head(path: Path) -> Head:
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
