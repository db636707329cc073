"""The device's half of the link's cryptography: BOLT 8's responder, and sealed frames.

`lutlock_driver.session` is the other half. A handshake has its own state, so the session in use
lasts until a new host has proved itself.
"""

import hashlib

from lutlock_driver.commands import COMMAND_HEADER, NONCE_SIZE, TAG_SIZE, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.session import HANDSHAKE_VERSION, POINT_SIZE, PROLOGUE, PROTOCOL
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.warden.isa import Op
from lutlock_fpga.warden.programs.aead import Aead
from lutlock_fpga.warden.programs.arithmetic import Arithmetic
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.programs.drbg import Generator
from lutlock_fpga.warden.programs.hashing import Hashing
from lutlock_fpga.warden.strings import FACTS, NOWHERE, REPLY, REQUEST, String

_SIZE = SECP256K1.size
_EVEN = 0x02
"""SEC 1's prefix for a compressed point, with y's parity in its lowest bit."""
_OVERHEAD = NONCE_SIZE + TAG_SIZE
_FIRST_NONCE, _SECOND_NONCE = bytes(12), bytes(4) + (1).to_bytes(NONCE_SIZE, "little")


class Link:
    def __init__(
        self, p: Context, hashing: Hashing, aead: Aead, generator: Generator, ec: Arithmetic
    ) -> None:
        self._p, self._hashing, self._aead = p, hashing, aead
        self._generator, self._ec = generator, ec
        self.identity_key = p.secrets.new(_SIZE)

        self._handshake = [p.secrets.new(HASH_SIZE) for _ in range(4)]
        self._hash, self._chaining_key, self._key, self._ephemeral = self._handshake
        self._greeted = p.secrets.new(1, secret=False)

        self._receiving_key, self._sending_key = p.secrets.new(HASH_SIZE), p.secrets.new(HASH_SIZE)
        self._last_nonce = p.secrets.new(NONCE_SIZE, secret=False)
        self._in_session = p.secrets.new(1, secret=False)
        self.host = p.secrets.new(POINT_SIZE)
        """The identity that the session's host has proved."""

        self._theirs, self._ours = p.scratch.new(POINT_SIZE), p.scratch.new(POINT_SIZE)
        """Compressed points. Ours is our public key, and between times the shared point."""
        self._their_y = p.scratch.new(_SIZE)
        self._nonce = p.scratch.new(NONCE_SIZE, secret=False)
        self._text_size = p.scratch.new(2, secret=False)
        self.is_sealed = p.scratch.new(1, secret=False)
        """Whether this request has proved to be the session's, so that its answer is sealed."""

    def publish_identity(self) -> None:
        self._compress(self._ec.compute(SECP256K1, Opcode.PUBLIC_KEY, self.identity_key))
        self._p.move(self._p.identity, self._ours.disclosed)

    def hello(self) -> None:
        """Takes act one, and writes act two."""
        p, aead = self._p, self._aead
        theirs, tag = self._take_act(POINT_SIZE, TAG_SIZE)
        start = hashlib.sha256(PROTOCOL).digest()
        p.zero(self._greeted)
        p.move(self._chaining_key, start)
        p.move(
            self._hash, self._hashing.sha256(hashlib.sha256(start + PROLOGUE).digest(), p.identity)
        )
        p.move(self._theirs, theirs)
        self._mix_hash(self._theirs)
        p.call(self._lift)
        p.call(self._mix_key, self.identity_key)
        aead.begin(self._key, [_FIRST_NONCE], self._hash)
        aead.decrypt(tag=tag, otherwise=Status.BAD_HANDSHAKE)
        self._mix_hash(tag)

        self._generator.reseed(self._theirs)
        self._ec.draw_scalar(SECP256K1, self._ephemeral)
        self._compress(self._ec.compute(SECP256K1, Opcode.PUBLIC_KEY, self._ephemeral))
        self._mix_hash(self._ours)
        p.move(REPLY[: 1 + POINT_SIZE], HANDSHAKE_VERSION, self._ours.disclosed)
        p.call(self._mix_key, self._ephemeral)
        aead.begin(self._key, [_FIRST_NONCE], self._hash)
        tag = aead.encrypt()
        p.move(REPLY[1 + POINT_SIZE :][:TAG_SIZE], tag)
        self._mix_hash(tag)
        p.move(self._greeted, 1)

    def confirm(self) -> None:
        """Takes act three, and starts a session."""
        p, aead = self._p, self._aead
        hidden, tag, last_tag = self._take_act(POINT_SIZE, TAG_SIZE, TAG_SIZE)
        p.require(~p.is_zero(self._greeted), Status.BAD_HANDSHAKE)
        p.zero(self._greeted)
        aead.begin(self._key, [_SECOND_NONCE], self._hash)
        aead.decrypt(self._theirs, hidden, tag=tag, otherwise=Status.BAD_HANDSHAKE)
        self._mix_hash(hidden, tag)
        p.call(self._lift)
        p.call(self._mix_key, self._ephemeral)
        aead.begin(self._key, [_FIRST_NONCE], self._hash)
        aead.decrypt(tag=last_tag, otherwise=Status.BAD_HANDSHAKE)

        receiving_key, sending_key = self._hashing.hkdf(self._chaining_key)
        p.move(self._receiving_key, receiving_key)
        p.move(self._sending_key, sending_key)
        p.zero(self._last_nonce)
        p.move(self.host, self._theirs)
        p.move(self._in_session, 1)
        for string in self._handshake:
            p.zero(string)

    def open(self) -> None:
        """Leaves the request's command in `message`. Only an authentic one uses up its nonce."""
        p, size = self._p, self._text_size
        nonce, tag, text = REQUEST.split(NONCE_SIZE, TAG_SIZE, len(p.message))
        p.require(~p.is_zero(self._in_session), Status.NO_SESSION)
        p.subtract(size, FACTS["length"], _OVERHEAD.to_bytes(2))
        p.require(~p.below(size, COMMAND_HEADER.size.to_bytes(2)), Status.BAD_LENGTH)
        p.require(~p.below(len(text).to_bytes(2), size), Status.BAD_LENGTH)
        p.move(p.message_size, size[1])
        p.move(self._nonce, nonce)
        self._aead.begin(self._receiving_key, [bytes(4), self._nonce])
        self._aead.decrypt(p.message, text, p.message_size, tag=tag, otherwise=Status.BAD_TAG)
        p.require(p.combine(Op.SUBTRACT, NOWHERE, self._last_nonce, self._nonce), Status.REPLAYED)
        p.move(self._last_nonce, self._nonce)
        p.move(self.is_sealed, 1)

    def seal(self) -> None:
        """Writes `answer` as the reply."""
        p = self._p
        self._aead.begin(self._sending_key, [bytes(4), self._nonce])
        tag = self._aead.encrypt(REPLY[_OVERHEAD:][: len(p.answer)], p.answer, p.answer_size)
        p.move(REPLY[:_OVERHEAD], self._nonce, tag)

    def _take_act(self, *sizes: int) -> list[String]:
        p = self._p
        version, *parts = REQUEST.split(len(HANDSHAKE_VERSION), *sizes)
        p.require(
            p.equal(FACTS["length"], (len(version) + sum(sizes)).to_bytes(2)), Status.BAD_LENGTH
        )
        p.require(p.equal(version, HANDSHAKE_VERSION), Status.BAD_HANDSHAKE)
        self._ec.blame(Status.BAD_HANDSHAKE)
        return parts

    def _mix_hash(self, *parts: String) -> None:
        self._p.move(self._hash, self._hashing.sha256(self._hash, *parts))

    def _lift(self) -> None:
        """Finds their y or its negative. The core checks the point when it is used."""
        p, prefix = self._p, self._theirs[0].disclosed
        p.combine(Op.AND, self._ours[0], prefix, 0xFE)
        p.require(p.equal(self._ours[0].disclosed, _EVEN), Status.BAD_HANDSHAKE)
        p.move(self._their_y, self._ec.compute(SECP256K1, Opcode.LIFT, self._theirs[1:]))

    def _mix_key(self, scalar: String) -> None:
        p, shared = self._p, self._ours
        self._compress(
            self._ec.compute(SECP256K1, Opcode.ECDH, scalar, self._theirs[1:], self._their_y)
        )
        # If we took the negative of their point, we have the negative of the shared one.
        for parity in (self._theirs[0], self._their_y[-1]):
            p.combine(Op.XOR, shared[0], shared[0], parity)
        self._prefix(shared[0])
        p.move(self._key, self._hashing.sha256(shared))
        chaining_key, key = self._hashing.hkdf(self._chaining_key, self._key)
        p.move(self._chaining_key, chaining_key)
        p.move(self._key, key)

    def _compress(self, point: String) -> None:
        self._prefix(point[-1])
        self._p.move(self._ours[1:], point[:_SIZE])

    def _prefix(self, parity: String) -> None:
        self._p.combine(Op.AND, self._ours[0], parity, 1)
        self._p.combine(Op.XOR, self._ours[0], self._ours[0], _EVEN)
