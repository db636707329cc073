"""`lutlock status`."""

from typing import TYPE_CHECKING

from lutlock.cli import output
from lutlock.cli.connection import connected
from lutlock.cli.output import AsJson

if TYPE_CHECKING:
    from lutlock import Client


@connected
def status(client: Client, as_json: AsJson = False) -> None:
    """Show a server's seal, audit log and devices."""
    reply = client.read_status()
    if as_json:
        output.show(reply, as_json)
        return
    log = "writable" if reply.audit.writable else "NOT WRITABLE"
    output.pairs(
        {
            "server": client.url,
            "version": reply.version,
            "seal": reply.seal.state,
            "audit": f"{log}, at record {reply.audit.head.seq}",
            "devices": len(reply.devices) or "none, so everything runs in software",
        }
    )
    if reply.devices:
        print()
        columns = "url state backend profile curves queued counters reason"
        output.table(reply.devices, columns, as_json)
