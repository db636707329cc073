"""`lutlock sim`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lutlock_driver.commands import Profile

_PROFILES = {profile.label: profile for profile in Profile}


def sim(
    link: Annotated[Path, typer.Option(metavar="PATH", help="Where to link its serial port.")],
    profile: Annotated[str, typer.Option(metavar="NAME", help=" or ".join(_PROFILES))] = "fast",
) -> None:
    """Run the simulated device alone, on a pseudo-terminal."""
    from lutlock_fpga.simulator import launcher

    if profile not in _PROFILES:
        raise typer.BadParameter(f"choose from {', '.join(_PROFILES)}", param_hint="--profile")
    try:
        program = launcher.build(_PROFILES[profile])
        print(f"Starting the simulated device at serial://{link.absolute()}", flush=True)
        launcher.become(program, link)
    except launcher.SimulatorError as error:
        sys.exit(str(error))
