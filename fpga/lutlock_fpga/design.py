"""Gathers a build of the device: the RTL, its generated packages, and its memories' contents."""

from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_fpga import core_package, link_package, pcie_package, profiles, root_store
from lutlock_fpga.bounds.limbs import LIMB_BITS
from lutlock_fpga.microcode import isa
from lutlock_fpga.microcode.assembler import Image
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.warden import package as warden_package

_PACKAGE = Path(__file__).parent
RTL = _PACKAGE / "rtl" if (_PACKAGE / "rtl").is_dir() else _PACKAGE.parent / "rtl"
"""Inside the package once installed; beside it in a checkout."""


def emit(directory: Path, profile: Profile = Profile.FAST) -> list[Path]:
    """Writes what is generated into `directory`, and returns every source in compile order."""
    core = emit_core(directory, profile)
    image = profiles.warden_image(profile)
    warden_package.write_memories(directory, image)
    (directory / root_store.FILE).write_text(root_store.contents(None))
    packages = {
        directory / "warden_pkg.sv": warden_package.render(image),
        directory / "link_pkg.sv": link_package.render(),
        directory / "pcie_pkg.sv": pcie_package.render(),
    }
    for path, text in packages.items():
        path.write_text(text)
    folders = (RTL / name for name in ("warden", "link", "noise", "pcie", ""))
    return [*core, *packages, *(path for folder in folders for path in sources(folder))]


def emit_core(directory: Path, profile: Profile) -> list[Path]:
    """The same for the core alone."""
    build = profiles.BUILDS[profile]
    directory.mkdir(parents=True, exist_ok=True)
    write_memories(directory, profiles.image(profile))
    package = directory / "core_pkg.sv"
    package.write_text(core_package.render(build))
    datapath = (RTL / "field" / f"{path}.sv" for path in build.datapath)
    return [package, *datapath, *sources(RTL / "field"), *sources(RTL / "core")]


def sources(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.sv"), key=compile_order)


def compile_order(path: Path) -> tuple[bool, str]:
    return not path.stem.endswith("_pkg"), path.name


def write_memories(directory: Path, image: Image) -> None:
    """The files that the RTL's $readmemh expects in the working directory."""
    padding = [isa.Instruction()] * ((1 << image.units.rom_bits) - len(image.instructions))
    program = [each.encode(address) for address, each in enumerate(image.instructions + padding)]
    values = [_in_limbs(image.constants.get(address, 0)) for address in range(isa.ROWS.stop)]
    for name, words in (
        ("program.hex", program),
        ("values_a.hex", values),
        ("values_b.hex", values[: isa.CONSTANTS.stop]),
    ):
        (directory / name).write_text("".join(f"{word:x}\n" for word in words))


def _in_limbs(value: int) -> int:
    """A negative value has every limb negated."""
    sign, shifts = -1 if value < 0 else 1, range(0, value.bit_length(), WORD_BITS)
    words = (sign * ((abs(value) >> shift) % (1 << WORD_BITS)) for shift in shifts)
    return sum(word % (1 << LIMB_BITS) << LIMB_BITS * index for index, word in enumerate(words))
