"""The warden's whole program: start-up, and the way of each command."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from cryptography.hazmat.primitives.asymmetric import ec as openssl
from cryptography.hazmat.primitives.asymmetric.utils import Prehashed, decode_dss_signature
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256

from lutlock_driver import keys
from lutlock_driver.commands import (
    ANSWER_HEADER,
    TAG_SIZE,
    Command,
    Opcode,
    Option,
    Profile,
    Status,
    Trait,
)
from lutlock_driver.curves import SECP256K1, Curve
from lutlock_driver.keys import Usage
from lutlock_driver.openssl import point_of
from lutlock_fpga import core_commands, root_store
from lutlock_fpga.warden import isa
from lutlock_fpga.warden.isa import Event, Op, Signal
from lutlock_fpga.warden.program import Image, Label
from lutlock_fpga.warden.programs.aead import Aead
from lutlock_fpga.warden.programs.arithmetic import Arithmetic
from lutlock_fpga.warden.programs.context import HASH_SIZE, Context
from lutlock_fpga.warden.programs.drbg import Generator
from lutlock_fpga.warden.programs.ecdsa import Ecdsa
from lutlock_fpga.warden.programs.hashing import Hashing
from lutlock_fpga.warden.programs.link import Link
from lutlock_fpga.warden.programs.schnorr import Schnorr
from lutlock_fpga.warden.programs.signing import Workspace
from lutlock_fpga.warden.programs.wrapping import Wrapping
from lutlock_fpga.warden.strings import CONTROLS, FACTS, NOWHERE, REPLY, ROOT_STORE, String

_Cases = Mapping[int, Callable[[], None]]


def build(profile: Profile, curves: Sequence[Curve]) -> Image:
    return _Main(profile, curves).write()


class _Main:
    def __init__(self, profile: Profile, curves: Sequence[Curve]) -> None:
        self._profile, self._curves = profile, curves
        self._p = p = Context(curves)
        self._hashing, self._aead = Hashing(p), Aead(p)
        self._generator = Generator(p, self._hashing)
        self._ec = Arithmetic(p, self._generator)
        self._link = Link(p, self._hashing, self._aead, self._generator, self._ec)
        self._wrapping = Wrapping(p, self._hashing, self._aead, self._generator, self._ec)
        self._workspace = Workspace(p)
        signing = p, self._hashing, self._generator, self._ec, self._wrapping, self._workspace
        self._ecdsa, self._schnorr = Ecdsa(*signing), Schnorr(*signing)
        self._succeed, self._finish = Label(), Label()

    def write(self) -> Image:
        p = self._p
        self._start()
        self._end_command()
        self._take_command()
        self._ec.write_failure()
        p.write_subroutines()
        p.write_refusals()
        return p.assemble()

    def _start(self) -> None:
        p, root = self._p, self._wrapping.root
        p.wipe(range(isa.CONSTANTS.start))
        mask = sum(1 << curve.wire_id for curve in self._curves)
        p.move(p.model, bytes([self._profile]) + mask.to_bytes(2))
        with p.when(~p.is_zero(FACTS["simulated"])):
            p.move(p.traits, Trait.SIMULATED)
        p.move(p.condition, Status.ZEROISED)
        p.require(p.is_zero(FACTS["zeroised"]), Status.ZEROISED)
        p.move(p.condition, Status.BAD_SELF_TEST)

        # The root store has no twin, so it is read once, and what was read is checked.
        marker, stored, digest = ROOT_STORE.split(len(root_store.MARKER), len(root), HASH_SIZE)
        with p.when(p.equal(marker.disclosed, root_store.MARKER)):
            p.move(root, stored)
            found = p.scratch.new(HASH_SIZE)
            p.move(found, self._hashing.sha256(root))
            p.require(p.equal(digest, found).disclosed, Status.FAULT)
            p.combine(Op.XOR, p.traits, p.traits, Trait.PROVISIONED)
        self._generator.start(root)
        self._ec.start()
        self._test_self()

        self._ec.draw_scalar(SECP256K1, self._link.identity_key)
        with p.when(p.has(p.traits, Trait.PROVISIONED)):
            p.move(self._link.identity_key, self._hashing.hkdf(root, root_store.IDENTITY_LABEL)[0])
        self._link.publish_identity()
        p.move(p.condition, Status.OK)
        # All is well. But a restart may have cut a command short, and this is that one's answer.
        p.jump(p.refusal(Status.FAULT))

    def _test_self(self) -> None:
        """One known answer that rests on every unit: the tag over a signature and an ECDH."""
        p, w, size = self._p, self._workspace.of(SECP256K1), SECP256K1.size
        secret, scalar = (
            hashlib.sha256(b"lutlock self-test").digest(),
            self._wrapping.scalar(SECP256K1),
        )
        key = openssl.derive_private_key(int.from_bytes(secret), openssl.SECP256K1())
        der = key.sign(secret, openssl.ECDSA(Prehashed(SHA256()), deterministic_signing=True))
        signature = b"".join(number.to_bytes(size) for number in decode_dss_signature(der))
        text = signature + point_of(key.public_key())[1:]
        known = ChaCha20Poly1305(secret).encrypt(bytes(12), text, None)[-TAG_SIZE:]

        p.move(scalar, secret)
        p.move(w.z, secret)
        p.call(self._ecdsa.sign, SECP256K1)
        point = self._ec.compute(
            SECP256K1, core_commands.Opcode.ECDH, scalar, SECP256K1.generator[1:]
        )
        p.move(p.message[: len(text)], w.r, w.s, point)
        self._aead.begin(scalar, [bytes(12)])
        p.require(p.equal(self._aead.encrypt(NOWHERE, p.message[: len(text)]), known), Status.FAULT)

    def _end_command(self) -> None:
        p = self._p
        p.label(p.on_refusal)
        p.jump(self._finish, p.is_zero(self._link.is_sealed))
        p.zero(p.recovery_id)
        p.move(p.answer_size, ANSWER_HEADER.size)
        refused = Label()
        p.jump(refused)

        p.label(p.on_answer)
        p.move(p.status, Status.OK)
        p.label(refused)
        self._link.seal()
        p.label(self._succeed)
        p.move(p.status, Status.OK)

        p.label(self._finish)
        p.move(CONTROLS["status"], p.status)
        p.signal(Signal.CLEAR)
        scratch = p.scratch.close()
        assert len(scratch) >= isa.MAILBOX_SIZE  # The core's buffers go with it.
        p.wipe(scratch)
        with p.when(~p.equal(p.condition, Status.OK)):
            p.wipe(p.secrets.close())
        p.signal(Signal.DONE)

    def _take_command(self) -> None:
        p, link, wrapping = self._p, self._link, self._wrapping
        p.wait(Event.COMMAND)
        with p.when(p.equal(FACTS["opcode"], Opcode.INFO)):
            p.require(p.is_zero(FACTS["length"]), Status.BAD_LENGTH)
            p.move(REPLY[: len(p.description)], p.description)
            p.jump(self._succeed)
        p.move(p.status, p.condition)
        p.jump(self._finish, ~p.equal(p.status, Status.OK))

        def hello() -> None:
            link.hello()
            p.jump(self._succeed)

        def confirm() -> None:
            link.confirm()
            wrapping.lock()
            p.jump(self._succeed)

        cases: _Cases = {Opcode.SEALED: self._sealed, Opcode.HELLO: hello, Opcode.CONFIRM: confirm}
        self._choose(FACTS["opcode"], cases, Status.BAD_OPCODE)

    def _sealed(self) -> None:
        p, wrapping = self._p, self._wrapping

        def describe() -> None:
            p.take_arguments()
            p.respond(p.description)

        def zeroise() -> None:
            p.take_arguments()
            p.signal(Signal.ZEROISE)
            p.move(p.condition, Status.ZEROISED)
            p.respond()

        self._link.open()
        p.require(~p.has(p.options, 0xFF ^ sum(Option)), Status.BAD_OPCODE)
        with p.when(p.below(p.command, Command.GENERATE)):
            cases: _Cases = {
                Command.DESCRIBE: describe,
                Command.ENROL: partial(wrapping.enrol, self._link.host),
                Command.UNLOCK: partial(wrapping.unlock, self._link.host),
                Command.ZEROISE: zeroise,
            }
            self._choose(p.command, cases, Status.BAD_OPCODE)
        curves = {curve.wire_id: partial(self._with_key, curve) for curve in self._curves}
        self._choose(wrapping.curve_id, curves, Status.BAD_CURVE)

    def _with_key(self, curve: Curve) -> None:
        p, wrapping, wrap = self._p, self._wrapping, Label()

        def ecdh() -> None:
            _, peer = p.take_arguments(keys.size(curve), 2 * curve.size)
            scalar = wrapping.load(curve, Usage.ECDH)
            self._ec.blame(Status.BAD_POINT)
            p.respond(self._ec.compute(curve, core_commands.Opcode.ECDH, scalar, peer).disclosed)

        def public_key() -> None:
            p.take_arguments(keys.size(curve))
            scalar = wrapping.load(curve)
            p.respond(self._ec.compute(curve, core_commands.Opcode.PUBLIC_KEY, scalar).disclosed)

        def import_key() -> None:
            wrapping.import_key(curve)
            p.jump(wrap)

        def generate() -> None:
            wrapping.generate(curve)
            p.label(wrap)
            wrapping.wrap(curve)

        def schnorr() -> None:
            if curve == SECP256K1:
                self._schnorr.command()
            else:
                p.jump(p.refusal(Status.BAD_CURVE))

        cases: _Cases = {
            Command.ECDH: ecdh,
            Command.ECDSA: partial(self._ecdsa.command, curve),
            Command.SCHNORR: schnorr,
            Command.PUBLIC_KEY: public_key,
            Command.IMPORT: import_key,
            Command.GENERATE: generate,
        }
        self._choose(p.command, cases, Status.BAD_OPCODE)

    def _choose(self, byte: String, cases: _Cases, otherwise: Status) -> None:
        """Each case must end the command."""
        p = self._p
        for value, case in cases.items():
            with p.when(p.equal(byte, value)):
                case()
        p.jump(p.refusal(otherwise))
