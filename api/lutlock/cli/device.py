"""`lutlock device`."""

import contextlib
import dataclasses
import json
import sys
from typing import Annotated, Any

import typer

from lutlock.cli import enrol, provision, zeroise

app = typer.Typer(help="Provision, enrol, test and wipe devices.", no_args_is_help=True)
app.command()(provision.provision)
app.command()(enrol.enrol)
app.command()(zeroise.zeroise)


@app.command("test")
def check(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="Like serial:///dev/ttyUSB0, sim or sim:PROFILE.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check a device against OpenSSL, and time it. Exits with 1 if it fails."""
    import asyncio

    from lutlock_driver.errors import DeviceFailure, Refused
    from lutlock_fpga.simulator import launcher

    try:
        with contextlib.ExitStack() as stack:
            if url in launcher.URLS:
                url = stack.enter_context(launcher.child(launcher.URLS[url])).url
            report = asyncio.run(_report(url))
    except (DeviceFailure, Refused, launcher.SimulatorError) as error:
        if as_json:
            print(json.dumps({"passed": False, "error": str(error)}))
        sys.exit(f"Failed: {error}")
    if as_json:
        print(json.dumps(report))
        return
    cycles = report.pop("cycles")
    for name, value in report.items():
        print(f"{name:<16} {', '.join(value) if isinstance(value, list) else value}")
    for curve, counts in cycles.items():
        print(f"{curve:<16} {counts['keygen']} cycles a key, {counts['ecdh']} an ECDH")


async def _report(url: str) -> dict[str, Any]:
    from lutlock_driver.device import Device
    from lutlock_driver.examination import examine

    try:
        device = await Device.open(url)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="URL") from error
    try:
        findings = await examine(device)
    finally:
        await device.close()
    return {
        "passed": True,
        "profile": device.info.profile.label,
        "curves": [curve.name for curve in device.info.curves],
        "simulated": device.info.simulated,
        **dataclasses.asdict(findings),
    }
