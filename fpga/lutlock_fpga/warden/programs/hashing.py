"""SHA-256, HMAC (RFC 2104) with keys of 32 bytes, and HKDF (RFC 5869)."""

from lutlock_fpga.warden.isa import Op, Signal
from lutlock_fpga.warden.program import Operand
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.strings import DIGEST, HASH, String

_INNER_PAD, _OUTER_PAD = (bytes([byte]) * HASH_SIZE for byte in (0x36, 0x5C))


class Hashing:
    """A digest can be read until the next use of the hash, the cipher or the core."""

    def __init__(self, p: Context) -> None:
        self._p = p
        self._inner, self._extracted, self._first = (p.scratch.new(HASH_SIZE) for _ in range(3))

    def sha256(self, *parts: Operand) -> String:
        self._p.signal(Signal.CLEAR)
        self._p.move(HASH, *parts)
        self._p.signal(Signal.FINISH_HASH)
        return DIGEST

    def hmac(self, key: String, *parts: Operand) -> String:
        self._p.call(self._start, key, _INNER_PAD)
        self._p.move(HASH, *parts)
        self._p.call(self._finish, key)
        return DIGEST

    def hkdf(self, salt: String, *material: Operand) -> tuple[String, String]:
        """The two halves of 64 bytes, with no info."""
        self._p.move(self._extracted, self.hmac(salt, *material))
        self._p.call(self._expand)
        return self._first, DIGEST

    def _expand(self) -> None:
        self._p.move(self._first, self.hmac(self._extracted, 1))
        self.hmac(self._extracted, self._first, 2)

    def _start(self, key: String, pad: bytes) -> None:
        self._p.signal(Signal.CLEAR)
        self._p.combine(Op.XOR, HASH, key, pad)
        self._p.move(HASH, pad)

    def _finish(self, key: String) -> None:
        p = self._p
        p.signal(Signal.FINISH_HASH)
        p.move(self._inner, DIGEST)
        self._start(key, _OUTER_PAD)
        p.move(HASH, self._inner)
        p.signal(Signal.FINISH_HASH)
