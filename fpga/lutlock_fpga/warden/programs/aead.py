"""ChaCha20-Poly1305 (RFC 8439)."""

from collections.abc import Sequence

from lutlock_driver.commands import TAG_SIZE, Status
from lutlock_fpga.warden.isa import Op, Signal
from lutlock_fpga.warden.program import Operand
from lutlock_fpga.warden.programs.context import Context
from lutlock_fpga.warden.strings import CIPHER_KEY, CONTROLS, MAC, MAC_KEY, MAC_SUM, NOWHERE, String

_BLOCK = 16
_PRIME = 2**130 - 5


class Aead:
    """`begin`, then `encrypt` or `decrypt` once. A text of varying length comes with its `size`."""

    def __init__(self, p: Context) -> None:
        self._p = p
        self._s, self._tag = p.scratch.new(_BLOCK), p.scratch.new(TAG_SIZE)
        self._sum = p.scratch.new(len(MAC_SUM))
        self._spare = p.scratch.new(1, secret=False)
        self._associated = 0

    def begin(
        self, key: String, nonce: Sequence[Operand], associated: String | None = None
    ) -> None:
        p = self._p
        p.signal(Signal.CLEAR)
        p.move(CIPHER_KEY, key, *nonce)
        p.call(self._key_the_mac)
        self._associated = len(associated or ())
        if associated:
            p.move(MAC, associated)
            self._pad(len(associated))

    def encrypt(
        self, dst: String = NOWHERE, text: Operand = b"", size: String | None = None
    ) -> String:
        """Returns the tag."""
        self._run(Op.ENCRYPT, dst, self._p.constant(text), size)
        return self._tag.disclosed

    def decrypt(
        self,
        dst: String = NOWHERE,
        text: Operand = b"",
        size: String | None = None,
        *,
        tag: String,
        otherwise: Status,
    ) -> None:
        """The MAC and the cipher take the text in one pass, so what is checked is what is used."""
        p = self._p
        self._run(Op.DECRYPT, dst, p.constant(text), size)
        p.require(p.equal(tag.disclosed, self._tag.disclosed), otherwise)

    def _run(self, op: Op, dst: String, text: String, size: String | None) -> None:
        p, associated = self._p, self._associated.to_bytes(8, "little")
        if size:
            p.set_length(size)
            p.combine(op, dst, text.varying)
            p.subtract(self._spare, 0, size)
            p.combine(Op.AND, CONTROLS["length"], self._spare, _BLOCK - 1)
            p.move(MAC, p.constant(bytes(_BLOCK)).varying, associated, size, bytes(7))
        else:
            if text:
                p.combine(op, dst, text)
            self._pad(len(text))
            p.move(MAC, associated + len(text).to_bytes(8, "little"))
        p.call(self._finish)

    def _pad(self, size: int) -> None:
        if size % _BLOCK:
            self._p.move(MAC, bytes(-size % _BLOCK))

    def _key_the_mac(self) -> None:
        self._p.signal(Signal.START_CIPHER)
        for dst in (MAC_KEY, self._s):
            self._p.combine(Op.CIPHER, dst, bytes(_BLOCK))

    def _finish(self) -> None:
        """A block of zeros under r = 1 makes the unit add its h up, and leaves h + 2^128.

        The last block is done with the old r before the first byte of this one can be written.
        """
        p, tag, low = self._p, self._tag, self._sum[:TAG_SIZE]
        p.move(MAC_KEY, (1).to_bytes(_BLOCK, "little"))
        p.move(MAC, bytes(_BLOCK))
        negated = (-_PRIME - 2**128).to_bytes(len(MAC_SUM), "little", signed=True)
        reaches_p = p.combine(Op.ADD, self._sum, MAC_SUM, negated)
        p.select(reaches_p, tag, then=low, otherwise=MAC_SUM[:TAG_SIZE])
        p.combine(Op.ADD, tag, tag, self._s)
