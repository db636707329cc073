"""Unseal material on its way from and to people. It is never an argument."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli import inputs
from lutlock_service.errors import SetupError

if TYPE_CHECKING:
    from lutlock_service.data_directory import DataDirectory
    from lutlock_service.seal import MasterKey
    from lutlock_service.unsealing import Material, Seal


ShareFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--share",
        metavar="FILE",
        help="Holds a share; may be repeated. Without it, shares are asked for.",
    ),
]
ShareCount = Annotated[
    int | None,
    typer.Option("--shares", metavar="N", help="Make N SLIP-39 shares in place of a key file."),
]
Threshold = Annotated[int | None, typer.Option(metavar="M", help="The shares needed to unseal.")]
ShareDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Write each new share to a file here, and print none."),
]


def open_store(directory: DataDirectory, files: Sequence[Path] | None) -> MasterKey:
    return master_key(directory, directory.read_seal(), files)


def master_key(directory: DataDirectory, seal: Seal, files: Sequence[Path] | None) -> MasterKey:
    if seal.threshold is not None:
        return from_shares(seal, files)
    if files:
        raise SetupError("This store opens with an unseal key, not shares. Give --unseal-key.")
    return directory.unseal(seal)


def from_shares(seal: Seal, files: Sequence[Path] | None, name: str = "Share") -> MasterKey:
    from lutlock_service.unsealing import Unsealing

    unsealing = Unsealing(seal)
    master = offer(
        unsealing.add, files, lambda: f"{name} {unsealing.entered + 1} of {seal.threshold}"
    )
    if master is None:
        raise SetupError(
            f"{seal.threshold} different shares are needed, not {unsealing.entered}. Nothing "
            "was changed."
        )
    return master


def offer[T](
    take: Callable[[str], T | None],
    files: Sequence[Path] | None,
    prompt: Callable[[], str],
    *,
    in_words: bool = True,
) -> T | None:
    """Gives `take` each file, or else what is typed, until it returns something."""
    from lutlock_service import private_files

    texts = map(private_files.read, files) if files else _typed(prompt, in_words)
    for number, text in enumerate(texts):
        try:
            if (result := take(text)) is not None:
                return result
        except SetupError as error:
            if files:
                raise SetupError(f"{files[number]}: {error}") from None
            if not sys.stdin.isatty():
                raise
            print(error, file=sys.stderr)
    return None


def new_shares(count: int | None, threshold: int | None, folder: Path | None) -> Material | None:
    from lutlock_service.unsealing import Material

    if count is None and threshold is None and folder is None:
        return None
    if count is None or threshold is None:
        raise SetupError("Give both --shares and --threshold.")
    return Material.shared(threshold=threshold, count=count)


def hand_out(material: Material, folder: Path | None, receipt: Path | None = None) -> list[Path]:
    """Prints the shares, or writes them and returns their files.

    The `receipt` lists them until their store exists. Those that it lists thus open nothing, and
    may make way for new ones.
    """
    from lutlock_service import private_files, shares

    texts = [f"{shares.label(each, len(material.mnemonics))}\n" for each in material.mnemonics]
    if folder is None:
        _print_to_be_kept("\n".join(texts))
        return []
    unused = receipt.read_text().split() if receipt and receipt.exists() else []
    for file in list(folder.glob("share-*.txt")):
        if _digest(private_files.read(file)) not in unused:
            raise SetupError(f"{folder} already holds shares. Choose another --share-dir.")
        file.unlink()
    if receipt:
        private_files.replace(receipt, "\n".join(map(_digest, texts)))
    files = [folder / f"share-{number}.txt" for number in range(1, len(texts) + 1)]
    for file, text in zip(files, texts, strict=True):
        private_files.create(file, text)
    return files


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _print_to_be_kept(text: str) -> None:
    with suppress(OSError):
        if not sys.stdout or os.path.samestat(
            os.fstat(sys.stdout.fileno()), Path(os.devnull).stat()
        ):
            raise SetupError("The output is thrown away, as the shares would be. Give --share-dir.")
    print(text, flush=True)
    with suppress(OSError):  # Only a file can be synced.
        os.fsync(sys.stdout.fileno())


def _typed(prompt: Callable[[], str], in_words: bool) -> Iterator[str]:
    """A share may take several lines. An empty line at a terminal, or the end of input, stops."""
    from lutlock_service import shares

    at_terminal = sys.stdin.isatty()
    while True:
        text = ""
        with inputs.unechoed(at_terminal):
            if at_terminal:
                print(f"{prompt()} (not shown): ", end="", file=sys.stderr, flush=True)
            while line := sys.stdin.buffer.readline().decode(errors="ignore"):
                text += line
                if line.isspace() and at_terminal:
                    break
                if text.strip() and not (in_words and shares.is_unfinished(text)):
                    break
        if not text.strip():
            return
        yield text
