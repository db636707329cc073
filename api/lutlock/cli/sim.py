"""`lutlock sim`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lutlock_driver.commands import Profile

_PROFILES = {profile.name.lower(): profile for profile in Profile}

ProfileName = Annotated[
    str,
    typer.Option("--profile", metavar="NAME", help=f"The simulator's: {' or '.join(_PROFILES)}."),
]


def profile_named(name: str) -> Profile:
    if name not in _PROFILES:
        raise typer.BadParameter(f"choose from {', '.join(_PROFILES)}", param_hint="--profile")
    return _PROFILES[name]


def sim(
    link: Annotated[Path, typer.Option(metavar="PATH", help="Where to link its serial port.")],
    profile: ProfileName = "fast",
) -> None:
    """Run the simulated device alone, on a pseudo-terminal."""
    from lutlock_fpga.simulator import launcher

    try:
        program = launcher.build(profile_named(profile))
        print(f"Starting the simulated device at serial://{link.absolute()}", flush=True)
        launcher.become(program, link)
    except launcher.SimulatorError as error:
        sys.exit(str(error))
