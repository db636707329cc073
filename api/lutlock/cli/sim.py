"""`lutlock sim`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lutlock_driver.commands import Profile
from lutlock_fpga.simulator.ports import Bus

_PROFILES = {profile.label: profile for profile in Profile}


def sim(
    link: Annotated[Path, typer.Option(metavar="PATH", help="Where to link its port.")],
    profile: Annotated[str, typer.Option(metavar="NAME", help=", ".join(_PROFILES))] = "fast",
    bus: Annotated[Bus, typer.Option(help="A serial port, or a PCIe register window.")] = Bus.UART,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Where to keep its root secret, made on first use. Without, it is unprovisioned.",
        ),
    ] = None,
) -> None:
    """Run the simulated device alone. SIGUSR1 presses its tamper button."""
    from lutlock_fpga.simulator import launcher
    from lutlock_service.devices import simulator_state

    if profile not in _PROFILES:
        raise typer.BadParameter(f"choose from {', '.join(_PROFILES)}", param_hint="--profile")
    root = None if state is None else simulator_state.root_in(state)
    try:
        program = launcher.build(_PROFILES[profile], bus=bus)
        print(f"Starting the simulated device at {bus.url(link.absolute())}", flush=True)
        launcher.become(program, link, bus=bus, root=root)
    except launcher.SimulatorError as error:
        sys.exit(str(error))
