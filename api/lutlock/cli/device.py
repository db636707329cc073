"""`lutlock device`."""

import contextlib
import dataclasses
import json
import sys
from typing import Annotated

import typer

app = typer.Typer(help="Work with a device directly, without the service.", no_args_is_help=True)


@app.command("test")
def check(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="Like serial:///dev/ttyUSB0?baud=3000000, or sim.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check a device against OpenSSL, and time it. Exits with 1 if it fails."""
    import asyncio

    from lutlock_driver.errors import DeviceFailure, Refused
    from lutlock_fpga.simulator import launcher

    try:
        with contextlib.ExitStack() as stack:
            address = stack.enter_context(launcher.child()).url if url == "sim" else url
            report = asyncio.run(_report(address))
    except (DeviceFailure, Refused, launcher.SimulatorError) as error:
        if as_json:
            print(json.dumps({"passed": False, "error": str(error)}))
        sys.exit(f"Failed: {error}")
    if as_json:
        print(json.dumps(report))
        return
    for name, value in report.items():
        print(f"{name:<16} {', '.join(value) if isinstance(value, list) else value}")


async def _report(url: str) -> dict[str, object]:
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
        "profile": device.info.profile.name.lower(),
        "curves": [curve.name for curve in device.info.curves],
        "simulated": device.info.simulated,
        **dataclasses.asdict(findings),
    }
