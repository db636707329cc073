"""`lutlock unseal` and `lutlock seal`. Each acts on the one replica at its URL."""

from pathlib import Path
from typing import Annotated

import typer

from lutlock.cli import material, remote
from lutlock.cli.remote import DEFAULT_URL, Url

STILL_SEALED = 3
"""An exit status."""


def unseal(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="The unseal key, or shares. Without it, they are asked for."
        ),
    ] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Give a server its unseal key or shares. Exits with 3 if it needs more."""
    with remote.server(url, with_token=False) as ask:
        status = ask("GET", "/unseal")
        threshold = status["threshold"]

        def send(text: str) -> bool | None:
            status.update(ask("POST", "/unseal", json={"material": text}))
            return True if status["state"] == "unsealed" else None

        def prompt() -> str:
            return f"Share {status['entered'] + 1} of {threshold}" if threshold else "Unseal key"

        if status["state"] == "unsealed":
            print("Already unsealed.")
        elif material.offer(send, files, prompt, in_words=threshold is not None):
            print("Unsealed.")
        else:
            progress = f", with {status['entered']} of {threshold} shares" if threshold else ""
            print(f"Still sealed{progress}.")
            raise typer.Exit(STILL_SEALED)


def seal(url: Url = DEFAULT_URL) -> None:
    """Make a server let go of its keys until it is unsealed. Needs an admin's LUTLOCK_TOKEN."""
    with remote.server(url) as ask:
        ask("POST", "/v1/seal")
    print(f"Sealed {url}. Each other replica has a seal of its own.")
