"""The places where the warden's bytes lie, each known to be secret or public."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from lutlock_fpga.microcode.graph import CompileError
from lutlock_fpga.warden import isa
from lutlock_fpga.warden.isa import Sink, Source


@dataclass(frozen=True)
class String:
    address: int
    size: int
    source: Source | None = Source.MEMORY
    sink: Sink | None = Sink.MEMORY
    secret: bool = True
    """Whether it may hold a secret."""
    variable: bool = False
    """Whether only so much of it is meant as the controls' `length` says."""

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int | slice) -> Self:
        if isinstance(index, slice) and (index.stop or 0) > self.size:
            raise CompileError(f"a string of {self.size} bytes has no byte {index.stop - 1}")
        places = range(self.address, self.address + self.size)[index]
        if isinstance(places, int):
            return replace(self, address=places, size=1)
        return replace(self, address=places.start, size=len(places))

    def split(self, *sizes: int) -> list[Self]:
        """Consecutive parts, from the start."""
        return [self[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]

    def fields(self, sizes: Mapping[str, int]) -> dict[str, Self]:
        return dict(zip(sizes, self.split(*sizes.values()), strict=True))

    @property
    def varying(self) -> Self:
        return replace(self, variable=True)

    @property
    def disclosed(self) -> Self:
        """The same bytes, declared fit to be branched on or sent. Search for this to audit."""
        return replace(self, secret=False)


def _source(source: Source, size: int, *, secret: bool = True) -> String:
    return String(0, size, source, None, secret)


def _sink(sink: Sink, size: int, *, secret: bool = True) -> String:
    return String(0, size, None, sink, secret)


REQUEST = _source(Source.REQUEST, isa.MAILBOX_SIZE, secret=False)
ROOT_STORE = _source(Source.ROOT, isa.MAILBOX_SIZE)
CORE_REPLY = _source(Source.CORE, isa.MAILBOX_SIZE)
DIGEST = _source(Source.DIGEST, 32)
MAC_SUM = _source(Source.MAC, 17)
NOISE = _source(Source.NOISE, isa.MAX_LENGTH)
FACTS = _source(Source.FACTS, sum(isa.FACTS.values()), secret=False).fields(isa.FACTS)

REPLY = _sink(Sink.REPLY, isa.MAILBOX_SIZE, secret=False)
CORE_REQUEST = _sink(Sink.CORE, isa.MAILBOX_SIZE)
CONTROLS = _sink(Sink.CONTROLS, sum(isa.CONTROLS.values()), secret=False).fields(isa.CONTROLS)

STREAMS = (Sink.NOWHERE, Sink.HASH, Sink.CIPHER_KEY, Sink.MAC_KEY, Sink.MAC)
"""These take any number of bytes, and have no addresses."""
NOWHERE, HASH, CIPHER_KEY, MAC_KEY, MAC = (_sink(sink, isa.MAX_LENGTH) for sink in STREAMS)


class Zone:
    """A stretch of memory that is handed out piece by piece, and wiped as one."""

    def __init__(self, addresses: range) -> None:
        self._addresses = addresses
        self._used = 0

    def new(self, size: int, *, secret: bool = True) -> String:
        self._used += size
        if self._used > len(self._addresses):
            raise CompileError("out of memory")
        return String(self._addresses[self._used - size], size, secret=secret)

    def close(self) -> range:
        """What has been handed out. No more can be, since it would miss the wipe."""
        self._addresses = self._addresses[: self._used]
        return self._addresses
