"""`lutlock aliases`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lutlock.cli import output
from lutlock.cli.connection import connected
from lutlock.cli.inputs import KeyName
from lutlock.cli.output import AsJson, Limit

if TYPE_CHECKING:
    from lutlock import Client

app = typer.Typer(help="Give keys second names that can be moved.", no_args_is_help=True)

Alias = Annotated[str, typer.Argument(metavar="ALIAS")]


@app.command("set")
@connected
def set_(client: Client, alias: Alias, key: KeyName, as_json: AsJson = False) -> None:
    """Make an alias, or move it to another key."""
    output.show(client.set_alias(alias, key), as_json)


@app.command("list")
@connected
def list_(client: Client, limit: Limit = None, as_json: AsJson = False) -> None:
    """List aliases and their keys."""
    output.table(client.list_aliases(limit=limit), "name key_name key_id updated_at", as_json)


@app.command()
@connected
def delete(client: Client, alias: Alias, as_json: AsJson = False) -> None:
    """Delete an alias. Its key is not affected."""
    output.show(client.delete_alias(alias), as_json)
