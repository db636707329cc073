"""ECDSA (FIPS 186-5), with the nonces of RFC 6979 by HMAC-SHA-256 on every curve.

A signature leaves only once s·R = z·G + r·Q holds. That is verification with both sides multiplied
by s. It needs no arithmetic mod n, so a fault in such arithmetic cannot vouch for itself.
"""

from lutlock_driver import keys
from lutlock_driver.commands import Status
from lutlock_driver.curves import SECP256K1, Curve
from lutlock_driver.keys import Usage
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.warden.isa import Op
from lutlock_fpga.warden.programs.arithmetic import Arithmetic, order
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.programs.drbg import Drbg, Generator
from lutlock_fpga.warden.programs.hashing import Hashing
from lutlock_fpga.warden.programs.signing import Workspace
from lutlock_fpga.warden.programs.wrapping import Wrapping
from lutlock_fpga.warden.strings import String


class Ecdsa:
    def __init__(
        self,
        p: Context,
        hashing: Hashing,
        generator: Generator,
        ec: Arithmetic,
        wrapping: Wrapping,
        workspace: Workspace,
    ) -> None:
        self._p, self._generator, self._ec, self._wrapping = p, generator, ec, wrapping
        self._workspace = workspace
        self._nonces = Drbg(p, hashing, p.scratch)
        self._candidate = p.scratch.new(1 + p.widest.size)

    def command(self, curve: Curve) -> None:
        p, ec, w = self._p, self._ec, self._workspace.of(curve)
        _, digest = p.take_arguments(keys.size(curve), curve.size)
        scalar = self._wrapping.load(curve, Usage.SIGN)
        ec.reduce(curve, w.z, digest)
        p.require(p.below(w.z.disclosed, order(curve)), Status.BAD_SCALAR)
        p.call(self.sign, curve)

        p.move(w.q, ec.compute(curve, Opcode.PUBLIC_KEY, scalar))
        p.move(w.q, ec.compute(curve, Opcode.ECDH, w.r, w.q))
        with p.when(~p.is_zero(w.z.disclosed)):
            p.move(w.q, ec.compute(curve, Opcode.TWEAK, w.z, w.q))
        expected = ec.compute(curve, Opcode.ECDH, w.s, w.nonce_point)
        p.require(p.equal(expected.disclosed, w.q.disclosed), Status.FAULT)

        if curve == SECP256K1:
            self._recoverable_with_low_s()
        p.respond(w.r.disclosed, w.s.disclosed)

    def sign(self, curve: Curve) -> None:
        """From the key's scalar and z, to the nonce's point, r and s."""
        p, ec, w = self._p, self._ec, self._workspace.of(curve)
        scalar = self._wrapping.scalar(curve)
        self._derive_nonce(curve, scalar)
        p.move(w.nonce_point, ec.compute(curve, Opcode.PUBLIC_KEY, w.nonce))
        ec.reduce(curve, w.r, w.nonce_point[: curve.size])
        p.move(w.s, ec.compute(curve, Opcode.DIVIDE, w.nonce, w.z, w.r, scalar))

    def _derive_nonce(self, curve: Curve, scalar: String) -> None:
        p, w, extra = self._p, self._workspace.of(curve), self._workspace.extra
        p.set_length(0)
        with p.when(p.has(self._wrapping.usage, Usage.RANDOM_NONCES)):
            self._generator.generate(extra)
            p.set_length(HASH_SIZE)
        self._nonces.instantiate(scalar, w.z, extra.varying)

        again, candidate = p.label(), self._candidate[: 1 + curve.size]
        p.zero(candidate[0])
        self._nonces.generate(candidate[1:])
        # The nonce is the leftmost bits. For P-521, a shift right by 7 is one left, less a byte.
        shift = curve.n.bit_length() % 8
        for _ in range(shift):
            p.add(candidate, candidate, candidate)
        p.move(w.nonce, candidate[:-1] if shift else candidate[1:])
        self._ec.check_scalar(curve, w.nonce, again)

    def _recoverable_with_low_s(self) -> None:
        """As libsecp256k1 gives it. The signature has been verified, and so is public."""
        p, w, recovery_id = self._p, self._workspace.of(SECP256K1), self._p.recovery_id
        x, y = w.nonce_point.disclosed.split(SECP256K1.size, SECP256K1.size)
        bit, negated = self._candidate[0].disclosed, w.nonce
        p.select(p.below(x, order(SECP256K1)), recovery_id, then=0, otherwise=2)
        p.subtract(negated, order(SECP256K1), w.s)
        high = p.below(negated.disclosed, w.s.disclosed)
        p.select(high, w.s, then=negated, otherwise=w.s)
        p.select(high, bit, then=1, otherwise=0)
        p.combine(Op.XOR, bit, bit, y[-1])
        p.combine(Op.AND, bit, bit, 1)
        p.combine(Op.XOR, recovery_id, recovery_id, bit)
