"""`lutlock tokens`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli import inputs, output
from lutlock.cli.connection import connected
from lutlock.cli.output import AsJson, Limit

if TYPE_CHECKING:
    from lutlock import Client

app = typer.Typer(help="Make, list and revoke tokens.", no_args_is_help=True)

TokenId = Annotated[str, typer.Argument(metavar="ID", help="As `lutlock tokens list` shows it.")]

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_AWS_PROFILE = """\
[default]
aws_access_key_id = {access_key_id}
aws_secret_access_key = {secret_access_key}
"""


@app.command()
@connected
def create(
    client: Client,
    name: Annotated[str, typer.Argument(metavar="NAME", help="For people.")],
    role: Annotated[str, typer.Option(metavar="NAME", help="admin, user or auditor.")],
    keys: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Only these keys: names, or prefixes that end in *."),
    ] = None,
    actions: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Only these, such as sign,get_key.")
    ] = None,
    ttl: Annotated[
        str | None, typer.Option(metavar="TIME", help="Its lifetime, such as 90s, 15m, 8h or 30d.")
    ] = None,
    kms: Annotated[bool, typer.Option("--kms", help="With credentials for AWS clients.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Print no secret. Write the token to this new file; with --kms, an AWS profile.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a token. Its secret is shown only now."""
    with output.saving(out) as file:
        token = client.create_token(
            name,
            role=role,
            keys=inputs.words(keys),
            actions=inputs.words(actions),
            ttl_seconds=None if ttl is None else _seconds(ttl),
            kms=kms,
        )
        if file:
            file.write((_AWS_PROFILE if kms else "{token}\n").format_map(token.json).encode())
    if str(out) != "-":
        output.show(token, as_json, without=["token", "secret_access_key"] if out else [])


@app.command("list")
@connected
def list_(client: Client, limit: Limit = None, as_json: AsJson = False) -> None:
    """List tokens, without their secrets."""
    output.table(client.list_tokens(limit=limit), "id name role state keys expires_at", as_json)


@app.command()
@connected
def revoke(client: Client, token_id: TokenId, as_json: AsJson = False) -> None:
    """Revoke a token for good."""
    output.show(client.revoke_token(token_id), as_json)


@app.command()
@connected
def resume(client: Client, token_id: TokenId, as_json: AsJson = False) -> None:
    """Let a token work again that a restore suspended."""
    output.show(client.resume_token(token_id), as_json)


def _seconds(ttl: str) -> int:
    if match := re.fullmatch(r"([0-9]{1,12}) ?([smhd]?)", ttl.strip()):
        return int(match[1]) * _SECONDS[match[2]]
    raise typer.BadParameter("must be a whole number of s, m, h or d", param_hint="--ttl")
