"""Puts a root secret into a routed ULX3S bitstream, by changing the contents of block RAM alone."""

import re
import tempfile
from pathlib import Path

from lutlock_fpga import root_store, synthesis
from lutlock_fpga.synthesis import SynthesisError

WIRING = "wiring.hex"
"""The memory of ulx3s.sv that chooses the serial line."""
_ON_HEADER = b"GP"

_IN_MEMORY = "/dev/shm"
"""The tools work on files, and these hold the secret."""


def provision(bitstream: bytes, root: bytes, *, usb: bool = False) -> bytes:
    """Unless `usb`, the device moves from the board's USB port to the pins of its header."""
    changes = {root_store.FILE: root_store.contents(root)}
    if not usb:
        changes[WIRING] = root_store.as_words(_ON_HEADER * root_store.WORDS)
    with tempfile.TemporaryDirectory(dir=_IN_MEMORY) as scratch:
        work = Path(scratch)
        (work / "routed.bit").write_bytes(bitstream)
        try:
            synthesis.run(work, "ecpunpack", "routed.bit", "design.config")
        except SynthesisError as error:  # Its log goes with the folder, so give only the reason.
            reason = str(error).splitlines()[-1]
            raise SynthesisError(f"The bitstream cannot be read: {reason}") from None
        for name, contents in changes.items():
            _replace(work, root_store.placeholder(name), contents)
        synthesis.run(work, "ecppack", "--compress", "design.config", "provisioned.bit")
        return (work / "provisioned.bit").read_bytes()


def _replace(work: Path, old: str, new: str) -> None:
    """ecpbram succeeds even where it finds nothing, so the bits that it changed are counted."""
    design, changed = work / "design.config", work / "changed.config"
    (work / "old.hex").write_text(old)
    (work / "new.hex").write_text(new)
    options = "-i", design.name, "-o", changed.name, "-f", "old.hex", "-t", "new.hex"
    synthesis.run(work, "ecpbram", *options)
    if _distance(_block_ram(design), _block_ram(changed)) != _distance(old, new):
        raise SynthesisError(
            "That bitstream has no place for a root secret. It must be one that `make bitstream` "
            "wrote, and not yet provisioned."
        )
    changed.replace(design)


def _block_ram(config: Path) -> str:
    return " ".join(re.findall(r"^\.bram_init \d+([^.]*)", config.read_text(), re.MULTILINE))


def _distance(first: str, second: str) -> int:
    """Between two lists of words in hex."""
    pairs = zip(first.split(), second.split(), strict=True)
    return sum((int(one, 16) ^ int(other, 16)).bit_count() for one, other in pairs)
