"""`lutlock unseal` and `lutlock seal`. Each acts on the one replica at its URL."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli import material
from lutlock.cli.connection import connected
from lutlock.cli.exits import Exit
from lutlock.client.errors import InvalidRequestError
from lutlock_service.errors import SetupError

if TYPE_CHECKING:
    from lutlock import Client


@connected
def unseal(
    client: Client,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...", help="The unseal key, or shares. Without it, they are asked for."
        ),
    ] = None,
) -> None:
    """Give a server its unseal key or shares. Exits with 3 if it needs more."""
    client.settings.check_fit_to_unseal()  # Before anyone types a share.
    status = client.read_seal()
    threshold = status.threshold

    def send(text: str) -> bool | None:
        nonlocal status
        try:
            status = client.unseal(text)
        except InvalidRequestError as refusal:  # Another try may follow.
            raise SetupError(refusal.detail) from None
        return True if status.state == "unsealed" else None

    def prompt() -> str:
        return f"Share {status.entered + 1} of {threshold}" if threshold else "Unseal key"

    if status.state == "unsealed":
        print("Already unsealed.")
    elif material.offer(send, files, prompt, in_words=threshold is not None):
        print("Unsealed.")
    else:
        progress = f", with {status.entered} of {threshold} shares" if threshold else ""
        print(f"Still sealed{progress}.")
        raise typer.Exit(Exit.STILL_SEALED)


@connected
def seal(client: Client) -> None:
    """Make a server let go of its keys until it is unsealed. Needs an admin's token."""
    client.seal()
    print(f"Sealed {client.url}. Each other replica has a seal of its own.")
