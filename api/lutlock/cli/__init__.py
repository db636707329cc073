"""The `lutlock` command. To start quickly, it loads only the subcommand that is asked for."""

import pkgutil
import sys
from typing import Annotated

import typer

from lutlock_service import core_dumps
from lutlock_service.errors import SetupError

_PANELS = {
    "Using a server": {
        "status": "status:status",
        "ecdh": "agreement:ecdh",
        "one-time-ecdh": "agreement:one_time_ecdh",
        "sign": "signatures:sign",
        "verify": "signatures:verify",
        "decrypt": "agreement:decrypt",
        "batch": "batch:batch",
        "keys": "keys:app",
        "aliases": "aliases:app",
        "tokens": "tokens:app",
        "audit": "audit:app",
    },
    "Running one": {
        "serve": "serve:serve",
        "init": "set_up:init",
        "unseal": "seal:unseal",
        "seal": "seal:seal",
        "rekey": "set_up:rekey",
        "admin-token": "set_up:admin_token",
        "backup": "backup:backup",
        "restore": "backup:restore",
        "sim": "sim:sim",
        "device": "device:app",
    },
}


def main() -> None:
    core_dumps.forbid()
    # Otherwise httpx imports its own command line, with click, rich and Pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Ends by raising `SystemExit`."""
    app = typer.Typer(
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so secrets.
    )
    app.callback()(_lutlock)
    commands = [(panel, *command) for panel, each in _PANELS.items() for command in each.items()]
    for panel, name, place in [each for each in commands if [each[1]] == arguments[:1]] or commands:
        command = pkgutil.resolve_name(f"{__name__}.{place}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    try:
        app(arguments, prog_name="lutlock")
    except (SetupError, OSError) as error:
        sys.exit(str(error))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print("lutlock", version("lutlock"))
        raise typer.Exit


def _lutlock(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Lutlock, a hardware security module with a REST API."""
