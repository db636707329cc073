"""Puts a root secret into a routed ULX3S bitstream, by changing the contents of block RAM alone."""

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
        except SynthesisError as error:
            raise SynthesisError(f"That is not an ECP5 bitstream.\n{error}") from None
        for name, contents in changes.items():
            _replace(work, root_store.placeholder(name), contents)
        synthesis.run(work, "ecppack", "--compress", "design.config", "provisioned.bit")
        return (work / "provisioned.bit").read_bytes()


def _replace(work: Path, old: str, new: str) -> None:
    """ecpbram succeeds even where it finds nothing, so the result is compared."""
    design, changed = work / "design.config", work / "changed.config"
    (work / "old.hex").write_text(old)
    (work / "new.hex").write_text(new)
    synthesis.run(
        work, "ecpbram", "-i", design.name, "-o", changed.name, "-f", "old.hex", "-t", "new.hex"
    )
    changed.replace(design)
