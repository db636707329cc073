"""Gathers a build of the device: the RTL, its generated packages, and its memories' contents."""

from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_fpga import core_package, limbs, link_package, profiles
from lutlock_fpga.microcode import isa
from lutlock_fpga.microcode.assembler import Image
from lutlock_fpga.microcode.units import WORD_BITS

_PACKAGE = Path(__file__).parent
RTL = _PACKAGE / "rtl" if (_PACKAGE / "rtl").is_dir() else _PACKAGE.parent / "rtl"
"""Inside the package once installed; beside it in a checkout."""


def emit(directory: Path, profile: Profile = Profile.FAST) -> list[Path]:
    """Writes what is generated into `directory`, and returns every source in compile order."""
    packages = emit_core(directory, profile), directory / "link_pkg.sv"
    packages[1].write_text(link_package.render())
    return [*packages, *sorted(RTL.rglob("*.sv"))]


def emit_core(directory: Path, profile: Profile) -> Path:
    """Writes the core's share of what is generated, and returns its package."""
    directory.mkdir(parents=True, exist_ok=True)
    write_memories(directory, profiles.image(profile))
    package = directory / "core_pkg.sv"
    package.write_text(core_package.render())
    return package


def write_memories(directory: Path, image: Image) -> None:
    """The files that the RTL's $readmemh expects in the working directory."""
    padding = [isa.Instruction()] * (isa.ROM_DEPTH - len(image.instructions))
    program = [each.encode(address) for address, each in enumerate(image.instructions + padding)]
    values = [_in_limbs(image.constants.get(address, 0)) for address in range(isa.ROWS.stop)]
    for name, words in (
        ("program.hex", program),
        ("values_a.hex", values),
        ("values_b.hex", values[: isa.CONSTANTS.stop]),
    ):
        (directory / name).write_text("".join(f"{word:x}\n" for word in words))


def _in_limbs(value: int) -> int:
    words = ((value >> WORD_BITS * index) % (1 << WORD_BITS) for index in range(limbs.LIMBS))
    return sum(word << limbs.LIMB_BITS * index for index, word in enumerate(words))
