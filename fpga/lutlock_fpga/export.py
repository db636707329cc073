"""Writes the core alone, for use in another design."""

import shutil
from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_fpga import design

EXAMPLE = design.RTL.parent / "examples" / "core_example.sv"
FILE_LIST = "core.f"

RUN_EXAMPLE = f"verilator --binary -o example -f {FILE_LIST} {EXAMPLE.name} && obj_dir/example"


def export(directory: Path, profile: Profile = Profile.FAST) -> None:
    """The RTL, the memories' contents, a list of the RTL in compile order, and an example bench."""
    sources = design.emit_core(directory, profile)
    for path in (*sources, EXAMPLE):
        if path.parent != directory:
            shutil.copy(path, directory)
    (directory / FILE_LIST).write_text("".join(f"{path.name}\n" for path in sources))
