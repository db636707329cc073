"""`lutlock serve`."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from lutlock import dev_server
from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir, UnsealKey, locate
from lutlock.server import logs
from lutlock_service.errors import SetupError
from lutlock_service.keys.protection import ProtectionRule

_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
DEFAULT_WORKERS = min(_CORES, 4)
"""More would only wait for the log's one writer."""


def _pem_file(variable: str, purpose: str) -> Any:
    return typer.Option(envvar=variable, metavar="FILE", readable=False, help=purpose)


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
    host: Annotated[
        str,
        typer.Option(
            envvar="LUTLOCK_HOST",
            metavar="ADDRESS",
            help="Beyond loopback, it needs --tls-cert or --behind-proxy.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(envvar="LUTLOCK_PORT", min=0, max=65535, help="0 picks one.")
    ] = 8400,
    tls_cert: Annotated[
        Path | None,
        _pem_file("LUTLOCK_TLS_CERT_FILE", "Serve HTTPS, with this certificate and its chain."),
    ] = None,
    tls_key: Annotated[
        Path | None,
        _pem_file("LUTLOCK_TLS_KEY_FILE", "The certificate's key, if it is in a file of its own."),
    ] = None,
    tls_client_ca: Annotated[
        Path | None,
        _pem_file("LUTLOCK_TLS_CLIENT_CA_FILE", "Admit only clients that this CA has certified."),
    ] = None,
    behind_proxy: Annotated[
        bool,
        typer.Option(
            "--behind-proxy",
            envvar="LUTLOCK_BEHIND_PROXY",
            help="Declare that only a proxy that ends TLS can reach the port.",
        ),
    ] = False,
    device: Annotated[
        list[str] | None,
        typer.Option(
            envvar="LUTLOCK_DEVICE",
            metavar="URL",
            help="sim, sim:multi (6 curves), sim:nodsp, none, serial:///dev/ttyUSB0?baud=3000000, "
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
    log_format: Annotated[
        logs.Format | None,
        typer.Option(
            envvar="LUTLOCK_LOG_FORMAT",
            case_sensitive=False,
            help="Of the server's own log, on standard error.",
            show_default="json; on a terminal or with --dev, text",
        ),
    ] = None,
) -> None:
    """Run the service."""
    import uvloop

    from lutlock.server import launching, listening, parent
    from lutlock.server.tls import Tls
    from lutlock_service.devices.doorkeeper import Simulators
    from lutlock_service.devices.slot import Slot
    from lutlock_service.metrics.custodian import MeteredCustodian

    is_read_by_eye = dev or sys.stderr.isatty()
    log_format = log_format or (logs.Format.TEXT if is_read_by_eye else logs.Format.JSON)
    logs.start(log_format)
    tls = None
    if tls_cert:
        client_ca = str(tls_client_ca.expanduser()) if tls_client_ca else None
        tls = Tls(str(tls_cert.expanduser()), str((tls_key or tls_cert).expanduser()), client_ca)
        tls.check()
    elif tls_key or tls_client_ca:
        raise SetupError("--tls-key and --tls-client-ca need --tls-cert.")
    address = listening.choose_address(host, tls, dev=dev, behind_proxy=behind_proxy)
    directory = locate(data_dir, database, unseal_key)
    listeners = listening.listen(address, port, workers, tls)
    urls = dict.fromkeys(url.strip() for url in device or ["sim" if dev else "none"])
    slots = [Slot(url) for url in urls if url != "none"]
    children = launching.fork_workers(listeners, log_format)
    if dev and directory.set_up(adopt_key=unseal_key is not None):
        parent.logger.info("Made a new store. Keep a copy of %s", directory.unseal_key)
    if dev:
        parent.logger.info("The admin token is in %s", directory.admin_token)
    simulators = Simulators.ALLOW if allow_simulator else Simulators.REFUSE

    async def run() -> None:
        custodian = MeteredCustodian(
            directory,
            slots,
            simulators=Simulators.ENROL if dev else simulators,
            allow_p192=allow_p192,
            protection_rule=protection,
        )
        await parent.Parent(custodian, listeners, children, log_format).serve(announcement.close)

    with ExitStack() as announcement:
        if dev:
            announcement.enter_context(dev_server.announced(directory.path, listeners.url))
        uvloop.run(run())
