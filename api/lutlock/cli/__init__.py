"""The `lutlock` command. To start quickly, it loads only the subcommand that is asked for."""

import pkgutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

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
        "certificate": "certificate:certificate",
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


class _Subcommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [name for commands in _PANELS.values() for name in commands]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        is_known = cmd_name in self.list_commands(ctx)  # If not, typer suggests one that is.
        loaded = typer.Typer()
        for panel, commands in _PANELS.items():
            for name in commands.keys() & {cmd_name} if is_known else commands:
                command = pkgutil.resolve_name(f"{__name__}.{commands[name]}")
                if isinstance(command, typer.Typer):
                    loaded.add_typer(command, name=name, rich_help_panel=panel)
                else:
                    loaded.command(name, rich_help_panel=panel)(command)
        self.commands.update(typer.main.get_group(loaded).commands)
        return self.commands.get(cmd_name)


app = typer.Typer(
    cls=_Subcommands,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so secrets.
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print("lutlock", version("lutlock"))
        raise typer.Exit


@app.callback()
def _lutlock(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Lutlock, a hardware security module with a REST API."""


def main() -> None:
    core_dumps.forbid()
    # Otherwise httpx imports its own command line, with click, rich and Pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Ends by raising `SystemExit`."""
    try:
        app(arguments, prog_name="lutlock")
    except (SetupError, OSError) as error:
        sys.exit(str(error))
    except UnicodeError:  # Its message would quote the text.
        sys.exit("A file or an argument is not valid text. Save it as UTF-8.")
