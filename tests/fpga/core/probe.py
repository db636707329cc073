"""The RTL of a device, clocked from Python through its UART pins.

Any register can be watched and any stored bit flipped, and the whole state saved and put back.
"""

import contextlib
import ctypes
import tempfile
from ctypes import c_bool, c_char_p, c_size_t, c_void_p
from functools import cache
from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_fpga import design, profiles
from lutlock_fpga.microcode import isa
from lutlock_fpga.simulator import verilator

from . import storage, uart

INSTRUCTION = "u_core.u_sequencer.instruction_o"
DONE = "u_core.u_sequencer.done_o"
READ_ADDRESS = "u_core.u_register_file.a_address_i"
WRITE_DATA = "u_core.u_register_file.write_data_i"
_PORTS = (INSTRUCTION, DONE, READ_ADDRESS, WRITE_DATA)
"""These can be watched as well as the registers."""

STRIDE = 256
"""Cycles between looks at whether the device has come to rest."""
PATIENCE = {Profile.FAST: 150_000, Profile.MULTI: 1_500_000, Profile.NODSP: 1_500_000}
"""Cycles after which a device that is still busy is taken to be stuck."""

_OPERAND_BITS = sum(isa.FIELD_BITS.values()) - isa.FIELD_BITS["op"]


class _Span(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]


class Probe:
    """The link and the core, reset and at rest. The core may be given another program."""

    TOP = storage.BARE_DEVICE.stem
    INSTRUCTION, DONE = INSTRUCTION, DONE

    def __init__(self, profile, image=None):
        self.image = image or profiles.image(profile)
        self.flip_flops, self.memories = storage.elaborate(profile, self.TOP)
        self._library, self._patience = _library(profile, self.TOP), PATIENCE[profile]
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            self._write_memories(Path())
            self._device = self._library.probe_new()
        spans = self._state_spans()
        self._stored = (_Span * len(spans))(*spans)
        self._state_size = sum(span.size for span in spans)
        self.reset()

    def _write_memories(self, directory):
        design.write_memories(directory, self.image)

    def _state_spans(self):
        return [self._span(each.name) for each in self.flip_flops + self.memories]

    def kind(self, instruction):
        """Of a sample of `INSTRUCTION`."""
        return op(instruction)

    def reset(self):
        self.run(uart.IDLE * 4, reset=True)
        self.rest()

    def run(self, rx, *, reset=False, watch=()):
        """One cycle for each level in `rx`. Returns TX's levels, and what was watched."""
        spans = self._spans(watch)
        tx = ctypes.create_string_buffer(len(rx))
        samples = ctypes.create_string_buffer(len(rx) * sum(span.size for span in spans))
        self._library.probe_run(self._device, len(rx), reset, rx, tx, spans, len(spans), samples)
        trace, remaining = {}, memoryview(samples.raw)
        for name, span in zip(watch, spans, strict=True):
            size = len(rx) * span.size
            trace[name], remaining = Signal(bytes(remaining[:size]), span.size), remaining[size:]
        return tx.raw, trace

    def strides(self, rx=b""):
        """Sends `rx`, and runs until the device rests or is stuck. Yields TX stride by stride."""
        for start in range(0, len(rx) + self._patience, STRIDE):
            tx, _ = self.run(rx[start : start + STRIDE].ljust(STRIDE, uart.IDLE))
            yield tx
            if start >= len(rx) and 0 not in tx and not self._library.probe_busy(self._device):
                return

    def rest(self, rx=b""):
        return b"".join(self.strides(rx))

    def ask(self, command):
        (reply,) = uart.replies(self.rest(uart.request(command)))
        return reply

    def watch(self, command, names):
        """The reply, and each signal from the request's first bit until the device rests."""
        before, rx = self.state, uart.request(command)
        cycles = len(self.rest(rx))
        self.state = before
        tx, trace = self.run(rx.ljust(cycles, uart.IDLE), watch=names)
        (reply,) = uart.replies(tx)
        return reply, trace

    @property
    def state(self):
        state = ctypes.create_string_buffer(self._state_size)
        self._library.probe_save(self._stored, len(self._stored), state)
        return state.raw

    @state.setter
    def state(self, state):
        self._library.probe_restore(self._stored, len(self._stored), state)

    def read(self, stored):
        """The words of a register or a memory."""
        span = self._span(stored.name)
        return Signal(ctypes.string_at(span.data, span.size), span.size // stored.words)

    def write(self, stored, word, value):
        span = self._span(stored.name)
        size = span.size // stored.words
        ctypes.memmove(span.data + word * size, value.to_bytes(size, "little"), size)

    def _spans(self, names):
        spans = [self._span(name) for name in names]
        return (_Span * len(spans))(*spans)

    def _span(self, name):
        scope, _, variable = f"TOP.{self.TOP}.{name}".rpartition(".")
        span = self._library.probe_find(self._device, scope.encode(), variable.encode())
        assert span.size, f"the simulation has no {name}"
        return span


class Signal:
    """A sequence of unsigned integers, as Verilator stores them."""

    def __init__(self, raw, size):
        self.raw, self.size = raw, size

    def __len__(self):
        return len(self.raw) // self.size

    def __getitem__(self, index):
        start = range(0, len(self.raw), self.size)[index]
        return int.from_bytes(self.raw[start : start + self.size], "little")

    def __iter__(self):
        if code := {1: "B", 2: "H", 4: "I", 8: "Q"}.get(self.size):
            return iter(memoryview(self.raw).cast(code))
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other):
        return self.raw == other.raw

    def differences(self, other):
        """Where the two differ, as far as both go."""
        pairs = zip(self, other, strict=False) if self != other else ()
        return [index for index, (mine, theirs) in enumerate(pairs) if mine != theirs]


def op(instruction):
    """Of a sample of `INSTRUCTION`."""
    return instruction >> _OPERAND_BITS


@cache
def _library(profile, top):
    stored = {each.name for kind in storage.elaborate(profile, top) for each in kind}
    access = dict.fromkeys(_PORTS, "rd") | dict.fromkeys(stored, "rw")
    lines = {
        f'public_flat_{mode} -module "*" -var "{name.rpartition(".")[2]}"\n'
        for name, mode in access.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        public = Path(scratch, "public.vlt")
        public.write_text("".join(["`verilator_config\n", *sorted(lines)]))
        path = verilator.build(
            top,
            harness=Path(__file__).with_suffix(".cpp"),
            profile=profile,
            sources=[public, storage.BARE_DEVICE],
            parameters=storage.PARAMETERS,
            flags=["--prefix", "Vdevice", "-CFLAGS", "-fPIC", "-LDFLAGS", "-shared"],
        )
    library = ctypes.CDLL(path)
    spans = (c_void_p, c_size_t, c_char_p)
    for name, result, arguments in (
        ("new", c_void_p, ()),
        ("surroundings", _Span, (c_void_p,)),
        ("find", _Span, (c_void_p, c_char_p, c_char_p)),
        ("save", None, spans),
        ("restore", None, spans),
        ("run", None, (c_void_p, c_size_t, c_bool, c_char_p, c_char_p, *spans)),
        ("busy", c_bool, (c_void_p,)),
    ):
        function = getattr(library, f"probe_{name}")
        function.restype, function.argtypes = result, arguments
    return library
