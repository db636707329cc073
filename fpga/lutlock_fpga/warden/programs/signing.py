"""The variables that both signature schemes use."""

from typing import NamedTuple

from lutlock_driver.curves import Curve
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.strings import String


class Variables(NamedTuple):
    z: String
    """The digest, or the challenge."""
    nonce: String
    r: String
    s: String
    nonce_point: String
    q: String
    """The public key, and then what verification makes of it."""


class Workspace:
    def __init__(self, p: Context) -> None:
        self._memory = p.scratch.new(8 * p.widest.size)
        self.extra = p.scratch.new(HASH_SIZE)
        """Fresh randomness for a nonce."""

    def of(self, curve: Curve) -> Variables:
        return Variables(*self._memory.split(*[curve.size] * 4, *[2 * curve.size] * 2))
