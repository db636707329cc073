"""The `lutlock` command. Each subcommand imports what it needs only when it runs."""

import sys

import typer

from lutlock.cli import audit, backup, device, seal, serve, set_up, sim
from lutlock_service import core_dumps
from lutlock_service.errors import SetupError

app = typer.Typer(
    help="Lutlock, a hardware security module with a REST API.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so secrets.
)
app.command()(serve.serve)
app.command()(set_up.init)
app.command()(seal.unseal)
app.command()(seal.seal)
app.command()(set_up.rekey)
app.command()(set_up.admin_token)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(sim.sim)
app.add_typer(device.app, name="device")
app.add_typer(audit.app, name="audit")


def main() -> None:
    core_dumps.forbid()
    try:
        app()
    except (SetupError, OSError) as error:
        sys.exit(str(error))
