"""`lutlock ecdh`, `one-time-ecdh` and `decrypt`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli import inputs, output
from lutlock.cli.connection import connected
from lutlock.cli.inputs import Backend, Curve, Info, KeyName
from lutlock.cli.output import AsJson, Out
from lutlock.client import files

if TYPE_CHECKING:
    from lutlock import Client
    from lutlock.client.fields import Kdf

Peer = Annotated[
    str,
    typer.Argument(metavar="PEER", help="The peer's public key: itself, a file, or - for stdin."),
]
KdfName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="hkdf-sha256 (or 384, 512), x963-sha256, concat-sha256, libsecp256k1, nip44 or point. "
        "Without one, the secret is the shared x, which is not yet a key.",
    ),
]
Length = Annotated[int | None, typer.Option(metavar="BYTES", help="From the KDF; 32 by default.")]


@connected
def ecdh(
    client: Client,
    key: KeyName,
    peer: Peer,
    kdf: KdfName = None,
    salt: Info = None,
    info: Info = None,
    length: Length = None,
    backend: Backend = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Agree a secret with a peer, and print it in hex."""
    derivation = _kdf(kdf, salt, info, length)
    with output.saving(out) as file:
        reply = client.ecdh(key, inputs.file_or_value(peer), kdf=derivation, backend=backend)
        output.result(reply, "shared_secret", file, as_json)


@connected
def one_time_ecdh(
    client: Client,
    peer: Peer,
    curve: Curve = None,
    kdf: KdfName = None,
    salt: Info = None,
    info: Info = None,
    length: Length = None,
    backend: Backend = None,
    as_json: AsJson = False,
) -> None:
    """Agree a secret with a key that is used once, and print it with that key's public half."""
    derivation, public_key = _kdf(kdf, salt, info, length), inputs.file_or_value(peer)
    reply = client.one_time_ecdh(public_key, curve=curve, kdf=derivation, backend=backend)
    output.show(reply, as_json)


@connected
def decrypt(
    client: Client,
    key: KeyName,
    scheme: Annotated[str, typer.Option(metavar="NAME", help="eciespy or hpke.")],
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="The ciphertext, as bytes or in hex.")
    ] = "-",
    suite: Annotated[
        str | None, typer.Option(metavar="KDF/AEAD", help="For HPKE, if not the curve's default.")
    ] = None,
    info: Info = None,
    backend: Backend = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Decrypt a file or standard input, and write the plaintext."""
    ciphertext = files.text_or_hex(inputs.read(file))
    with output.saving(out or (None if as_json else Path("-"))) as sink:
        reply = client.decrypt(
            key, ciphertext, scheme=scheme, suite=suite, info=info, backend=backend
        )
        output.result(reply, "plaintext", sink, as_json)


def _kdf(name: str | None, salt: str | None, info: str | None, length: int | None) -> Kdf | None:
    if name is not None:
        return {"name": name, "salt": salt, "info": info, "length": length}
    if (salt, info, length) != (None, None, None):
        raise typer.BadParameter("--salt, --info and --length need one", param_hint="--kdf")
    return None
