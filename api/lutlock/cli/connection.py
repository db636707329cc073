"""Gives a command a client, the options that set it up, and an exit status for each error."""

import inspect
import json
import sys
from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Concatenate

import typer

import lutlock
from lutlock.cli import output
from lutlock.cli.exits import Exit
from lutlock.client.errors import LutlockError, RefusedError, TransportError, UnavailableError

if TYPE_CHECKING:
    from lutlock import Client

Connect = Callable[[], "Client"]


def _option(name: str, kind: Any, metavar: str | None, text: str) -> inspect.Parameter:
    """The client reads the variable, so that both agree on which setting wins."""
    option = typer.Option(
        "--" + name.replace("_", "-"),
        metavar=metavar,
        help=f"{text} Or LUTLOCK_{name.upper()}.",
        rich_help_panel="Connection",
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


_OPTIONS = [
    _option("url", str | None, "URL", "The server."),
    _option("token_file", str | None, "FILE", "Holds the token, in place of LUTLOCK_TOKEN."),
    _option("ca_file", str | None, "FILE", "The only CAs to trust."),
    _option("client_cert_file", str | None, "FILE", "A client certificate."),
    _option("client_key_file", str | None, "FILE", "Its key, if that is apart."),
    _option("timeout", float | None, "SECONDS", "For each request; 30 by default."),
]


def connected(command: Callable[Concatenate[Client, ...], None]) -> Callable[..., None]:
    @wraps(command)
    def run(connect: Connect, /, **arguments: Any) -> None:
        with connect() as client:
            command(client, **arguments)

    return connecting(run)


def connecting(command: Callable[Concatenate[Connect, ...], None]) -> Callable[..., None]:
    """For a command that may do without a server, and so whatever the settings are."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        options = {option.name: arguments.pop(option.name) for option in _OPTIONS}
        try:
            command(lambda: lutlock.Client(**options), **arguments)
        except LutlockError as error:
            as_json = isinstance(error, RefusedError) and arguments.get("as_json") and error.json
            print(json.dumps(as_json) if as_json else output.plain(str(error)), file=sys.stderr)
            may_pass = isinstance(error, TransportError | UnavailableError)
            raise typer.Exit(Exit.UNAVAILABLE if may_pass else Exit.FAILED) from None

    _, *own = inspect.signature(command, annotation_format=Format.FORWARDREF).parameters.values()
    vars(run)["__signature__"] = inspect.Signature([*own, *_OPTIONS])
    run.__annotations__ = {each.name: each.annotation for each in (*own, *_OPTIONS)}
    return run
