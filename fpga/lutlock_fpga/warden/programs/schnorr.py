"""Schnorr signatures (BIP-340), with the Taproot tweak of BIP-341.

A signature leaves only once s·G - e·P = R holds.
"""

import hashlib

from lutlock_driver import keys
from lutlock_driver.commands import COMMAND_HEADER, MAX_SCHNORR_MESSAGE, Option, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.keys import Usage
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.warden.isa import Op
from lutlock_fpga.warden.program import Operand
from lutlock_fpga.warden.programs.arithmetic import Arithmetic, order
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.programs.drbg import Generator
from lutlock_fpga.warden.programs.hashing import Hashing
from lutlock_fpga.warden.programs.signing import Workspace
from lutlock_fpga.warden.programs.wrapping import Wrapping
from lutlock_fpga.warden.strings import NOWHERE, String

_SIZE = SECP256K1.size
_N = order(SECP256K1)


class Schnorr:
    def __init__(
        self,
        p: Context,
        hashing: Hashing,
        generator: Generator,
        ec: Arithmetic,
        wrapping: Wrapping,
        workspace: Workspace,
    ) -> None:
        self._p, self._hashing, self._generator, self._ec = p, hashing, generator, ec
        self._wrapping, self._w, self._extra = wrapping, workspace.of(SECP256K1), workspace.extra
        self._spare = self._w.r  # Here r is only the first half of the nonce's point.
        self._message_size = p.scratch.new(1, secret=False)

    def command(self) -> None:
        p, ec, w, extra, size = self._p, self._ec, self._w, self._extra, self._message_size
        key, merkle_root, message = p.arguments.split(
            keys.size(SECP256K1), HASH_SIZE, MAX_SCHNORR_MESSAGE
        )
        fixed = COMMAND_HEADER.size + len(key) + len(merkle_root)
        p.require(~p.subtract(size, p.message_size, fixed), Status.BAD_LENGTH)
        p.require(~p.below(len(message), size), Status.BAD_LENGTH)

        scalar = self._wrapping.load(SECP256K1, Usage.SIGN)
        p.call(self._make_even, scalar, w.q)
        with p.when(p.has(p.options, Option.TAPROOT)):
            self._tweak(scalar, merkle_root)

        self._generator.generate(extra)
        p.combine(Op.XOR, extra, self._tagged("BIP0340/aux", extra), scalar)
        p.set_length(size)  # For both hashes: nothing between them sets it.
        r, signed = w.nonce_point[:_SIZE], (w.q[:_SIZE], message.varying)
        ec.reduce(SECP256K1, w.nonce, self._to_memory("BIP0340/nonce", extra, *signed))
        p.call(self._make_even, w.nonce, w.nonce_point)
        ec.reduce(SECP256K1, w.z, self._to_memory("BIP0340/challenge", r, *signed))
        p.move(w.s, ec.compute(SECP256K1, Opcode.DIVIDE, (1).to_bytes(_SIZE), w.nonce, w.z, scalar))

        p.subtract(w.z, _N, w.z)
        p.move(w.q, ec.compute(SECP256K1, Opcode.ECDH, w.z, w.q))
        found = ec.compute(SECP256K1, Opcode.TWEAK, w.s, w.q)
        p.require(p.equal(found.disclosed, w.nonce_point.disclosed), Status.FAULT)
        p.respond(r.disclosed, w.s.disclosed)

    def _tweak(self, scalar: String, merkle_root: String) -> None:
        p, w = self._p, self._w
        p.set_length(0)
        with p.when(p.has(p.options, Option.SCRIPTS)):
            p.set_length(len(merkle_root))
        tweak = self._to_memory("TapTweak", w.q[:_SIZE], merkle_root.varying)
        p.require(p.below(tweak, _N).disclosed, Status.BAD_SCALAR)
        # scalar + t is scalar - (n - t), and n more if that borrows.
        p.subtract(tweak, _N, tweak)
        borrow = p.subtract(scalar, scalar, tweak)
        p.select(borrow, tweak, then=_N, otherwise=bytes(_SIZE))
        p.add(scalar, scalar, tweak)
        p.call(self._make_even, scalar, w.q)

    def _make_even(self, scalar: String, point: String) -> None:
        """Computes the scalar's point, and negates both if its y is odd."""
        p, y, parity = self._p, point[_SIZE:], self._extra[0]
        p.move(point, self._ec.compute(SECP256K1, Opcode.PUBLIC_KEY, scalar))
        p.combine(Op.AND, parity, y[-1], 1)
        for value, modulus in ((scalar, _N), (y, SECP256K1.p.to_bytes(_SIZE))):
            p.subtract(self._spare, modulus, value)
            p.select(p.add(NOWHERE, parity, 0xFF), value, then=self._spare, otherwise=value)

    def _tagged(self, tag: str, *parts: Operand) -> String:
        prefix = hashlib.sha256(tag.encode()).digest()
        return self._hashing.sha256(prefix, prefix, *parts)

    def _to_memory(self, tag: str, *parts: Operand) -> String:
        self._p.move(self._spare, self._tagged(tag, *parts))
        return self._spare
