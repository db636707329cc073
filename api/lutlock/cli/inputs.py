"""Arguments that several commands share, and the files that they name. `-` is standard input."""

import re
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from lutlock.client import files
from lutlock_service.errors import SetupError

LARGEST = 1024 * 1024
"""Bytes in a file that is sent. No request can hold more."""

KeyName = Annotated[str, typer.Argument(metavar="KEY", help="The key's id, name or alias.")]
Backend = Annotated[
    str | None, typer.Option(metavar="NAME", help="device or software, with no fallback.")
]
Curve = Annotated[
    str | None, typer.Option(metavar="NAME", help="secp256k1, P-256, P-384, P-521 or P-224.")
]
Info = Annotated[str | None, typer.Option(metavar="DATA", help="Hex, utf8:TEXT or base64:TEXT.")]
IsTaproot = Annotated[
    bool, typer.Option("--taproot", help="Tweak the key as in BIP-341, for no scripts.")
]
MerkleRoot = Annotated[
    str | None, typer.Option(metavar="HEX", help="Tweak the key as in BIP-341, for these scripts.")
]

_VALUE = re.compile(r"\s*((xonly|base64):|\{|-----BEGIN|[\w\s:+/=-]{44,}$)", re.ASCII)
_MAY_BE_SECRET = re.compile(r"[A-Za-z0-9+]{32}|-----BEGIN|\{")


@contextmanager
def opened(name: str) -> Iterator[IO[bytes]]:
    if name == "-":
        if sys.stdin.isatty():
            print("Reading standard input. End it with Ctrl-D on a new line.", file=sys.stderr)
        yield sys.stdin.buffer
        return
    try:
        file = Path(name).open("rb")  # noqa: SIM115
    except OSError as error:
        if _MAY_BE_SECRET.search(name):
            raise SetupError(
                f"Cannot open that file: {error.strerror}. A secret goes in a file or on standard "
                "input, since every user of this machine can read a command line."
            ) from None
        raise SetupError(f"Cannot open {name}: {error.strerror}.") from None
    with file:
        yield file


def read(name: str) -> bytes:
    with opened(name) as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise SetupError(f"{name} is over the limit of {LARGEST:,} bytes.")
    return data


def file_or_value(argument: str) -> str:
    """For what is no secret, and so may stand on the command line itself."""
    if _VALUE.match(argument) and not Path(argument).exists():
        return argument
    return files.text_or_hex(read(argument))


def check_stdin(*names: str | None) -> None:
    if names.count("-") > 1:
        raise SetupError("Only one input can come from standard input.")


def words(options: list[str] | None) -> list[str] | None:
    """An option that may be repeated, or hold several values between commas."""
    return None if options is None else " ".join(options).replace(",", " ").split()


def tweak(taproot: bool, merkle_root: str | None) -> bool | str | None:
    """An empty root is passed on to be refused: dropping it would give another key."""
    return (taproot or None) if merkle_root is None else merkle_root


@contextmanager
def unechoed(at_terminal: bool) -> Iterator[None]:
    """`getpass` would show or drop the later lines of a secret that is pasted."""
    if not at_terminal:
        yield
        return
    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[tty.LFLAG] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
        print(file=sys.stderr)
