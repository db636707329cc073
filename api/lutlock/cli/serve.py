"""`lutlock serve`."""

import os
from typing import Annotated

import typer

from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir, UnsealKey, locate
from lutlock_service.keys.protection import ProtectionRule

DEFAULT_WORKERS = min(os.cpu_count() or 1, 4)


def serve(
    dev: Annotated[
        bool,
        typer.Option(
            "--dev",
            envvar="LUTLOCK_DEV",
            help="Set up a store if there is none, and use the simulated device by default.",
        ),
    ] = False,
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    port: Annotated[
        int,
        typer.Option(envvar="LUTLOCK_PORT", min=0, max=65535, help="On 127.0.0.1; 0 picks one."),
    ] = 8400,
    device: Annotated[
        list[str] | None,
        typer.Option(
            envvar="LUTLOCK_DEVICE",
            metavar="URL",
            help="sim, sim:multi (all six curves), none, serial:///dev/ttyUSB0?baud=3000000, "
            "pcie://0000:03:00.0, xdma:///dev/xdma0_user or pcie+sim://PATH. May be repeated.",
            show_default="none; with --dev, sim",
        ),
    ] = None,
    allow_simulator: Annotated[
        bool,
        typer.Option(
            "--allow-simulator",
            envvar="LUTLOCK_ALLOW_SIMULATOR",
            help="Give keys to a simulated device without --dev.",
        ),
    ] = False,
    protection: Annotated[
        ProtectionRule,
        typer.Option(
            envvar="LUTLOCK_PROTECTION",
            case_sensitive=False,
            help="Of a new key that names none. device-only also refuses new host keys.",
        ),
    ] = ProtectionRule.HOST,
    allow_p192: Annotated[
        bool,
        typer.Option(
            "--allow-p192",
            envvar="LUTLOCK_ALLOW_P192",
            help="Make and import keys on P-192, which is below 112 bits of strength.",
        ),
    ] = False,
    workers: Annotated[
        int, typer.Option(envvar="LUTLOCK_WORKERS", min=1, help="Processes that answer HTTP.")
    ] = DEFAULT_WORKERS,
) -> None:
    """Run the service."""
    import uvloop

    from lutlock.server import logs, parent
    from lutlock_service.custodian import Custodian
    from lutlock_service.devices.doorkeeper import Simulators
    from lutlock_service.devices.slot import Slot

    logs.start()
    directory = locate(data_dir, database, unseal_key)
    listeners = parent.listen(port, workers)
    urls = dict.fromkeys(url.strip() for url in device or ["sim" if dev else "none"])
    slots = [Slot(url) for url in urls if url != "none"]
    if dev and directory.set_up(adopt_key=unseal_key is not None):
        parent.logger.info("Made a new store. Keep a copy of %s", directory.unseal_key)
    if dev:
        parent.logger.info("The admin token is in %s", directory.admin_token)
    simulators = Simulators.ALLOW if allow_simulator else Simulators.REFUSE

    async def run() -> None:
        custodian = Custodian(
            directory,
            slots,
            simulators=Simulators.ENROL if dev else simulators,
            allow_p192=allow_p192,
            protection_rule=protection,
        )
        await parent.serve(custodian, listeners)

    uvloop.run(run())
