"""`lutlock keys`."""

import json
import sys
from functools import partial
from getpass import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli import inputs, output
from lutlock.cli.connection import connected
from lutlock.cli.inputs import Backend, Curve, IsTaproot, KeyName, MerkleRoot
from lutlock.cli.output import AsJson, Limit
from lutlock.client import files
from lutlock.client.errors import RefusedError
from lutlock_service.errors import SetupError

if TYPE_CHECKING:
    from lutlock import Client
    from lutlock.client.fields import NewKeyFields

app = typer.Typer(help="Make, list and retire keys.", no_args_is_help=True)

Usage = Annotated[
    list[str] | None,
    typer.Option(metavar="USE", help="ecdh (the default), sign or decrypt. It never changes."),
]
Protection = Annotated[str | None, typer.Option(metavar="LEVEL", help="host or device.")]
Exportable = Annotated[bool, typer.Option("--exportable", help="Let an admin export it.")]
Description = Annotated[str | None, typer.Option(metavar="TEXT", help="For people.")]
Tags = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="May be repeated.")]


@app.command()
@connected
def create(
    client: Client,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Never reused.")] = None,
    curve: Curve = None,
    usage: Usage = None,
    protection: Protection = None,
    exportable: Exportable = False,
    description: Description = None,
    tag: Tags = None,
    backend: Backend = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, on secp256k1 by default."""
    fields = _fields(curve, usage, protection, exportable, description, tag, backend)
    output.show(client.create_key(name, **fields), as_json, without=[] if as_json else ["key_id"])


@app.command("import")
@connected
def import_(
    client: Client,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The private key, or - for standard input.")
    ],
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Never reused.")] = None,
    passphrase_file: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Its first line. Without it, a terminal is asked."),
    ] = None,
    curve: Curve = None,
    usage: Usage = None,
    protection: Protection = None,
    exportable: Exportable = False,
    description: Description = None,
    tag: Tags = None,
    backend: Backend = None,
    as_json: AsJson = False,
) -> None:
    """Store a key from PEM, DER, a JWK, hex, an Ethereum keystore, WIF or nsec."""
    inputs.check_stdin(file, passphrase_file)
    fields = _fields(curve, usage, protection, exportable, description, tag, backend)
    with inputs.unechoed(file == "-" and sys.stdin.isatty()):
        send = partial(client.import_key, inputs.read(file), name=name, **fields)
    passphrase = None
    if passphrase_file is not None:
        lines = files.text(inputs.read(passphrase_file), "strict")
        passphrase = lines.partition("\n")[0].rstrip("\r")
    try:
        key = send(passphrase=passphrase)
    except RefusedError as refusal:
        if refusal.code != "wrong_passphrase" or passphrase is not None:
            raise
        if not sys.stdin.isatty():
            raise SetupError("The key is encrypted. Give --passphrase-file.") from None
        key = send(passphrase=getpass("Passphrase: "))
    output.show(key, as_json, without=[] if as_json else ["key_id"])


@app.command("list")
@connected
def list_(client: Client, limit: Limit = None, as_json: AsJson = False) -> None:
    """List the keys that the token can see."""
    columns = "id name curve usage protection state created_at"
    output.table(client.list_keys(limit=limit), columns, as_json)


@app.command()
@connected
def show(client: Client, key: KeyName, as_json: AsJson = False) -> None:
    """Describe a key."""
    output.show(client.get_key(key), as_json)


@app.command()
@connected
def public(
    client: Client,
    key: KeyName,
    form: Annotated[
        str,
        typer.Option(
            "--format", metavar="NAME", help="pem, der, jwk, sec1, compressed, xonly or ethereum."
        ),
    ] = "pem",
    taproot: IsTaproot = False,
    merkle_root: MerkleRoot = None,
    as_json: AsJson = False,
) -> None:
    """Print a key's public half. Binary forms are in hex."""
    reply = client.get_public_key(key, form, taproot=inputs.tweak(taproot, merkle_root))
    shown = reply.json if as_json else reply.public_key
    print(shown.rstrip() if isinstance(shown, str) else json.dumps(shown))


@app.command()
@connected
def disable(client: Client, key: KeyName, as_json: AsJson = False) -> None:
    """Stop every use of a key."""
    output.show(client.disable_key(key), as_json)


@app.command()
@connected
def enable(client: Client, key: KeyName, as_json: AsJson = False) -> None:
    """Let a disabled key be used again."""
    output.show(client.enable_key(key), as_json)


@app.command()
@connected
def delete(
    client: Client,
    key: KeyName,
    days: Annotated[int | None, typer.Option(metavar="N", help="7 (the default) to 30.")] = None,
    as_json: AsJson = False,
) -> None:
    """Stop every use of a key, and destroy it after some days. Until then it can be restored."""
    output.show(client.delete_key(key, days=days), as_json)


@app.command()
@connected
def restore(client: Client, key: KeyName, as_json: AsJson = False) -> None:
    """Undo a deletion that is pending."""
    output.show(client.restore_key(key), as_json)


@app.command()
@connected
def move(
    client: Client,
    key: KeyName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a host key a device key, and erase the host's copy. This cannot be undone."""
    if not yes:
        warning = "From then on, only the device or its shares can open the key. Move it?"
        typer.confirm(warning, abort=True, err=True)
    output.show(client.move_key(key), as_json)


@app.command()
@connected
def export(
    client: Client,
    key: KeyName,
    recipient: Annotated[
        str, typer.Argument(metavar="RECIPIENT", help="A public key on P-256, P-384 or P-521.")
    ],
    curve: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only for a compressed P-256 recipient.")
    ] = None,
    backend: Backend = None,
    as_json: AsJson = False,
) -> None:
    """Print an exportable key's private half, encrypted to a recipient with HPKE."""
    public_key = inputs.file_or_value(recipient)
    output.show(client.export_key(key, public_key, recipient_curve=curve, backend=backend), as_json)


def _fields(
    curve: str | None,
    usage: list[str] | None,
    protection: str | None,
    exportable: bool,
    description: str | None,
    tags: list[str] | None,
    backend: str | None,
) -> NewKeyFields:
    if any("=" not in tag for tag in tags or ()):
        raise typer.BadParameter("must be NAME=VALUE", param_hint="--tag")
    return {
        "curve": curve,
        "usage": inputs.words(usage),
        "protection": protection,
        "exportable": exportable,
        "description": description,
        "tags": dict(tag.split("=", 1) for tag in tags or ()),
        "backend": backend,
    }
