"""HMAC_DRBG with SHA-256 (SP 800-90A, section 10.1.2). RFC 6979's nonces are an instance of it."""

from lutlock_driver.commands import Status
from lutlock_fpga.warden import health
from lutlock_fpga.warden.program import Operand
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.programs.hashing import Hashing
from lutlock_fpga.warden.strings import FACTS, NOISE, String, Zone


class Drbg:
    def __init__(self, p: Context, hashing: Hashing, zone: Zone) -> None:
        self._p, self._hashing = p, hashing
        self._key, self._value = zone.new(HASH_SIZE), zone.new(HASH_SIZE)

    def instantiate(self, *seed: Operand) -> None:
        self._p.zero(self._key)
        self._p.move(self._value, b"\1" * HASH_SIZE)
        self.update(*seed)

    def update(self, *data: Operand) -> None:
        for separator in (0, 1) if data else (0,):
            self._p.move(self._key, self._hashing.hmac(self._key, self._value, separator, *data))
            self._p.call(self._advance)

    def generate(self, dst: String) -> None:
        for start in range(0, len(dst), HASH_SIZE):
            part = dst[start : min(start + HASH_SIZE, len(dst))]
            self._p.call(self._advance)
            self._p.move(part, self._value[: len(part)])
        self._p.call(self.update)

    def _advance(self) -> None:
        self._p.move(self._value, self._hashing.hmac(self._key, self._value))


class Generator(Drbg):
    """The instance behind every key, mask and wrapping nonce.

    Each seed is one window of the health tests, which by `health` holds 512 bits of entropy.
    """

    def __init__(self, p: Context, hashing: Hashing) -> None:
        super().__init__(p, hashing, p.secrets)
        self._noise = p.scratch.new(health.WINDOW // 8)

    def start(self, root: String) -> None:
        """The first window serves the start-up tests alone."""
        for _ in range(2):
            self._p.call(self._gather)
        self.instantiate(self._noise, root)

    def reseed(self, from_host: String) -> None:
        self._p.call(self._gather)
        self.update(self._noise, from_host)

    def _gather(self) -> None:
        p = self._p
        p.move(self._noise, NOISE[: len(self._noise)])
        with p.when(~p.is_zero(FACTS["noise_failed"])):
            p.move(p.condition, Status.NO_ENTROPY)
            p.jump(p.refusal(Status.NO_ENTROPY))
