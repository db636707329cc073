"""The whole device under a probe, and a host that talks to it through the UART's pins."""

import ctypes
import random
from functools import cache

from coincurve import PrivateKey

from lutlock_driver.commands import COMMAND_HEADER, DESCRIPTION, Command, Opcode, Profile, Status
from lutlock_driver.session import Handshake
from lutlock_fpga import profiles, root_store
from lutlock_fpga.warden import package
from tests.fpga.core import probe

from .reference import CHECK_VALUE, CREDENTIALS, ROOT

WARDEN = "u_engine.u_warden"
MACHINE = f"{WARDEN}.g_copy[0].u_machine"


class _Surroundings(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint64) for name in ("noise", "ones", "tamper")]


class Probe(probe.Probe):
    """Started, and at rest. Its noise is seeded, and is part of its state."""

    TOP = "lutlock_device"
    INSTRUCTION, DONE = f"{MACHINE}.u_sequencer.pc_q", f"{WARDEN}.done_o"

    def __init__(
        self, profile=Profile.FAST, *, root=ROOT, program=None, image=None, ones=128, seed=1
    ):
        self.program, self._root = program or profiles.warden_image(profile), root
        self._noise = random.Random(seed).getrandbits(64), ones
        super().__init__(profile, image)

    def _write_memories(self, directory):
        super()._write_memories(directory)
        package.write_memories(directory, self.program)
        (directory / root_store.FILE).write_text(root_store.contents(self._root))

    def _state_spans(self):
        span = self._library.probe_surroundings(self._device)
        self.surroundings = _Surroundings.from_address(span.data)
        self.surroundings.noise, self.surroundings.ones = self._noise
        return [*super()._state_spans(), span]

    def kind(self, instruction):
        return self.program.instructions[min(instruction, len(self.program.instructions)) - 1].op

    def find(self, name):
        (found,) = (each for each in self.flip_flops + self.memories if each.name == name)
        return found

    def memory(self):
        words = self.read(self.find(f"{MACHINE}.u_memory_a.words"))
        return b"".join(word.to_bytes(2) for word in words)

    def condition(self):
        return DESCRIPTION.unpack(self.ask((Opcode.INFO, b"")).payload)[2]

    def greet(self, identity=None):
        """Acts one and two. Returns act three, and the session that it would start."""
        identity = identity or DESCRIPTION.unpack(self.ask((Opcode.INFO, b"")).payload)[-1]
        handshake = Handshake(CREDENTIALS.identity, identity, PrivateKey(b"e" * 32))
        return handshake.finish(self.ask((Opcode.HELLO, handshake.act_one)).payload)

    def connect(self, check_value=CHECK_VALUE):
        act_three, self.session = self.greet()
        assert self.ask((Opcode.CONFIRM, act_three)).status == Status.OK
        assert self.call(Command.UNLOCK, CREDENTIALS.unlock_secret + check_value)[0] == Status.OK
        return self

    def sealed(self, command, arguments=b"", options=0):
        return Opcode.SEALED, self.session.seal(COMMAND_HEADER.pack(command, options) + arguments)

    def send(self, sealed):
        """The status, of the frame if it is refused and else of the command, and the result."""
        reply = self.ask(sealed)
        if reply.status != Status.OK:
            return reply.status, reply.payload
        answer = self.session.open(sealed[1], reply.payload)
        return answer[0], answer[2:]

    def call(self, *command):
        return self.send(self.sealed(*command))


@cache
def _connected(profile):
    probe = Probe(profile).connect()
    return probe, probe.state


def connected(profile=Profile.FAST):
    """Always in the same state. Its session's nonces only rise, so it can be wound back."""
    probe, state = _connected(profile)
    probe.state = state
    return probe
