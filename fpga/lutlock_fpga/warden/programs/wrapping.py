"""The wrapping key, and the way of a scalar into and out of its blob.

    wrapping key, check value = HKDF(salt: root secret, label ‖ the host's identity ‖ unlock secret)

So it takes this device's root secret, and both of the host's, to open a blob.
"""

from lutlock_driver import keys
from lutlock_driver.commands import SECRET_SIZE, Option, Status, Trait
from lutlock_driver.curves import Curve
from lutlock_driver.keys import BLOB_VERSION, Origin, Usage
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.root_store import ROOT_SIZE
from lutlock_fpga.warden.isa import Op
from lutlock_fpga.warden.program import Label
from lutlock_fpga.warden.programs.aead import Aead
from lutlock_fpga.warden.programs.arithmetic import Arithmetic
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.programs.drbg import Generator
from lutlock_fpga.warden.programs.hashing import Hashing
from lutlock_fpga.warden.strings import String

_KEY_LABEL = b"lutlock wrapping 1"
_NONCE_LABEL = b"lutlock blob nonce"


class Wrapping:
    def __init__(
        self, p: Context, hashing: Hashing, aead: Aead, generator: Generator, ec: Arithmetic
    ) -> None:
        self._p, self._hashing, self._aead = p, hashing, aead
        self._generator, self._ec = generator, ec
        self.root = p.secrets.new(ROOT_SIZE)
        self._key, self._unlocked = p.secrets.new(HASH_SIZE), p.secrets.new(1, secret=False)
        self._scalar = p.scratch.new(p.widest.size)
        self._header = p.arguments.disclosed[: sum(keys.HEADER.values())]
        header = self._header.fields(keys.HEADER)
        self.curve_id, self.usage = header["curve"], header["usage"]
        """Of the key that the arguments start with."""

    def lock(self) -> None:
        self._p.zero(self._key)
        self._p.zero(self._unlocked)

    def enrol(self, host: String) -> None:
        (secret,) = self._p.take_arguments(SECRET_SIZE)
        self._p.respond(self._derive(host, secret)[1].disclosed)

    def unlock(self, host: String) -> None:
        p = self._p
        secret, enrolled = p.take_arguments(SECRET_SIZE, SECRET_SIZE)
        key, check_value = self._derive(host, secret)
        p.require(p.equal(check_value.disclosed, enrolled.disclosed), Status.BAD_CHECK_VALUE)
        p.move(self._key, key)
        p.move(self._unlocked, 1)
        p.respond()

    def scalar(self, curve: Curve) -> String:
        return self._scalar[: curve.size]

    def load(self, curve: Curve, usage: Usage | None = None) -> String:
        """The scalar of a key in either form, if the key allows this use."""
        p = self._p
        p.call(self._load, curve)
        if usage:
            p.require(p.has(self.usage, usage), Status.BAD_USAGE)
        return self.scalar(curve)

    def generate(self, curve: Curve) -> None:
        self._p.take_arguments(keys.size(curve))
        self._p.call(self._admit_new)
        # On a narrower curve, zeros follow the host's entropy.
        self._p.call(self._generator.reseed, self._fields(self._p.widest)["scalar"])
        self._ec.draw_scalar(curve, self.scalar(curve))

    def import_key(self, curve: Curve) -> None:
        self._p.take_arguments(keys.size(curve))
        self._p.call(self._admit_new)
        self.load(curve)
        self._p.move(self._fields(curve)["origin"], Origin.IMPORTED)

    def wrap(self, curve: Curve) -> None:
        """Turns the clear key into the scalar's blob, and responds with that and the public key."""
        p, key, scalar = self._p, self._fields(curve), self.scalar(curve)
        p.move(key["version"], BLOB_VERSION)
        with p.when(p.has(p.traits, Trait.SIMULATED)):
            p.combine(Op.XOR, key["origin"], key["origin"], Origin.SIMULATED)
        p.call(self._draw_nonce)
        self._aead.begin(self._key, [key["nonce"]], self._header)
        p.move(key["tag"], self._aead.encrypt(key["scalar"], scalar))
        point = self._ec.compute(curve, Opcode.PUBLIC_KEY, scalar)
        p.respond(p.arguments[: keys.size(curve)].disclosed, point.disclosed)

    def _draw_nonce(self) -> None:
        """It depends on what is wrapped too, so no two keys share one even if the noise repeats."""
        nonce = self._fields(self._p.widest)["nonce"]
        self._generator.generate(nonce)
        hedged = self._hashing.hmac(self.root, _NONCE_LABEL, self._header, nonce, self._scalar)
        self._p.move(nonce, hedged[: len(nonce)])

    def _fields(self, curve: Curve) -> dict[str, String]:
        return self._p.arguments.fields(keys.layout(curve))

    def _derive(self, host: String, secret: String) -> tuple[String, String]:
        p = self._p
        p.require(p.has(p.traits, Trait.PROVISIONED), Status.UNPROVISIONED)
        return self._hashing.hkdf(self.root, _KEY_LABEL, host, secret)

    def _admit_new(self) -> None:
        """Never a blob: wrapping one again would give it a usage of the host's choosing."""
        p = self._p
        self._require_unlocked()
        p.require(~p.has(p.options, Option.WRAPPED), Status.BAD_KEY)
        p.call(self._require_clear)

    def _load(self, curve: Curve) -> None:
        p, key, scalar = self._p, self._fields(curve), self.scalar(curve)
        clear, loaded = Label(), Label()
        p.jump(clear, ~p.has(p.options, Option.WRAPPED))
        self._require_unlocked()
        p.require(p.equal(key["version"].disclosed, BLOB_VERSION), Status.BAD_KEY)
        self._aead.begin(self._key, [key["nonce"]], self._header)
        self._aead.decrypt(scalar, key["scalar"], tag=key["tag"], otherwise=Status.BAD_KEY)
        p.jump(loaded)

        p.label(clear)
        p.call(self._require_clear)
        p.move(scalar, key["scalar"])
        self._ec.check_scalar(curve, scalar, p.refusal(Status.BAD_SCALAR))
        p.label(loaded)

    def _require_unlocked(self) -> None:
        self._p.require(~self._p.is_zero(self._unlocked), Status.LOCKED)

    def _require_clear(self) -> None:
        key = self._fields(self._p.widest)
        for name in ("version", "origin", "nonce", "tag"):
            self._p.require(self._p.is_zero(key[name].disclosed), Status.BAD_KEY)
