"""`lutlock sign` and `lutlock verify`. A file is hashed here, so it may be of any size."""

import hashlib
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lutlock.cli import inputs, output
from lutlock.cli.connection import connected
from lutlock.cli.exits import Exit
from lutlock.cli.inputs import Backend, IsTaproot, KeyName, MerkleRoot
from lutlock.cli.output import AsJson, Out

if TYPE_CHECKING:
    from lutlock import Client
    from lutlock.client.fields import SigningFields

_SHA2 = ("sha224", "sha256", "sha384", "sha512", "sha512_224", "sha512_256")
_HASHES = "sha256 (the default), sha224, sha384, sha512, sha512-224, sha512-256 or keccak256"
_CHUNK = 1024 * 1024

Message = Annotated[
    str | None,
    typer.Argument(metavar="FILE", help="The message. By default, standard input."),
]
Digest = Annotated[
    str | None, typer.Option(metavar="HEX", help="In place of a message. It is not hashed again.")
]
Hash = Annotated[
    str | None,
    typer.Option(
        "--hash", metavar="NAME", help=f"{_HASHES}. With none, Schnorr takes the message itself."
    ),
]
Scheme = Annotated[str | None, typer.Option(metavar="NAME", help="ecdsa (the default) or schnorr.")]
Format = Annotated[
    str | None, typer.Option("--format", metavar="NAME", help="For ECDSA, der or raw.")
]


@connected
def sign(
    client: Client,
    key: KeyName,
    file: Message = None,
    digest: Digest = None,
    hash_name: Hash = None,
    scheme: Scheme = None,
    form: Format = None,
    taproot: IsTaproot = False,
    merkle_root: MerkleRoot = None,
    backend: Backend = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Sign a file or a digest, and print the signature in hex."""
    with output.saving(out) as sink:
        fields = _signed(file, digest, hash_name)
        fields |= {"scheme": scheme, "format": form, "backend": backend}
        fields["taproot"] = inputs.tweak(taproot, merkle_root)
        output.result(client.sign(key, **fields), "signature", sink, as_json)


@connected
def verify(
    client: Client,
    signature: Annotated[
        str, typer.Option(metavar="FILE", help="As bytes or in hex; or the hex itself.")
    ],
    file: Message = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="A stored key's id, name or alias.")
    ] = None,
    public_key: Annotated[
        str | None, typer.Option(metavar="FILE", help="In place of --key; or the key itself.")
    ] = None,
    curve: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only for a compressed P-256 point.")
    ] = None,
    digest: Digest = None,
    hash_name: Hash = None,
    scheme: Scheme = None,
    form: Format = None,
    taproot: IsTaproot = False,
    merkle_root: MerkleRoot = None,
    backend: Backend = None,
    as_json: AsJson = False,
) -> None:
    """Check a signature. Exits with 5 if it is not valid."""
    if (key is None) == (public_key is None):
        raise typer.BadParameter("give either that or --public-key", param_hint="--key")
    inputs.check_stdin(signature, public_key, (file or "-") if digest is None else None)
    encoded, signer = (
        inputs.file_or_value(signature),
        public_key and inputs.file_or_value(public_key),
    )
    fields = _signed(file, digest, hash_name)
    fields |= {"scheme": scheme, "format": form, "backend": backend}
    fields["taproot"] = inputs.tweak(taproot, merkle_root)
    verdict = client.verify(encoded, key=key, public_key=signer, curve=curve, **fields)
    if as_json:
        output.show(verdict, as_json)
    else:
        print("Valid." if verdict else f"Not valid. {verdict.reason}")
    if not verdict:
        raise typer.Exit(Exit.NOT_VALID)


def _signed(file: str | None, digest: str | None, hash_name: str | None) -> SigningFields:
    if digest is not None:
        if file is not None:
            raise typer.BadParameter("give either that or a file", param_hint="--digest")
        return {"digest": digest, "hash": hash_name}
    file, hash_name = "-" if file is None else file, "sha256" if hash_name is None else hash_name
    if hash_name.lower() == "none":
        return {"message": inputs.read(file)}
    hasher = _hasher(hash_name)
    with inputs.opened(file) as message:
        total = None if file == "-" else Path(file).stat().st_size
        chunks = iter(partial(message.read, _CHUNK), b"")
        for chunk in output.progress(chunks, "Bytes hashed:", total, size=len):
            hasher.update(chunk)
    return {"digest": hasher.digest(), "hash": hash_name}


def _hasher(name: str) -> Any:
    spelt = re.sub(r"[\s_/-]", "", name).lower()
    if spelt == "keccak256":
        from Crypto.Hash import keccak

        return keccak.new(digest_bits=256)
    for known in _SHA2:
        if spelt == known.replace("_", ""):
            return hashlib.new(known)
    raise typer.BadParameter(f"choose {_HASHES}", param_hint="--hash")
