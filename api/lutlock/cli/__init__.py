"""The `lutlock` command. Each subcommand imports what it needs only when it runs."""

import sys

import typer

from lutlock.cli import audit, device, serve, sim
from lutlock_service.errors import SetupError

app = typer.Typer(
    help="Lutlock, a hardware security module with a REST API.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so secrets.
)
app.command()(serve.serve)
app.command()(sim.sim)
app.add_typer(device.app, name="device")
app.add_typer(audit.app, name="audit")


def main() -> None:
    try:
        app()
    except (SetupError, OSError) as error:
        sys.exit(str(error))
