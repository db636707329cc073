"""Every field unit of the papers: what a compiler must know of it, and what its paper reports.

docs/research.md gives the interface that they share.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum

from lutlock_fpga.papers.rns import BASES, Op

NIST_WIDTHS = (192, 224, 256, 384, 521)
COMPARED_WIDTH = 256


class Paper(StrEnum):
    LI = "li"
    HOSSAIN = "hossain"
    ISLAM = "islam"
    ANANYI = "ananyi"
    WU = "wu"


class Kind(Enum):
    MULTIPLIER = "a·b"
    DIVIDER = "b/a"
    ADDER = "a ± b"


class Format(Enum):
    PLAIN = "plain"
    MONTGOMERY = "Montgomery"
    RNS = "RNS"


@dataclass(frozen=True)
class Latency:
    """From the cycle of `start_i` to that of `done_o`, for a modulus of n bits."""

    formula: str
    cycles: Callable[[int], int]


def _rounds(extra: int) -> Latency:
    return Latency(f"n + {extra}", lambda n: n + extra)


def _solinas(n: int) -> int:
    words = -(-n // 32)
    return -(-words // 8) * (words + 8) + 21


_TWO = Latency("2", lambda _: 2)


@dataclass(frozen=True)
class Reported:
    """A paper's own figures, where it gives them. A unit's are at 256 bits."""

    chip: str
    cycles: int | None = None
    mhz: float | None = None
    area: str | None = None


@dataclass(frozen=True, eq=False)
class Unit:
    name: str
    title: str
    paper: Paper
    module: str
    latency: Latency | None
    """None if it varies with the operands."""
    reported: Reported
    parameters: Mapping[str, int | str] = field(default_factory=dict)
    kind: Kind = Kind.MULTIPLIER
    format: Format = Format.PLAIN
    widths: tuple[int, ...] = (COMPARED_WIDTH, 521)
    """Those at which it is tested. The RTL takes others too, but for Wu's."""
    bit_serial: bool = False
    nist_only: bool = False
    """Whether it takes only NIST's primes, of up to its width, rather than any odd modulus."""

    @property
    def constant_time(self) -> bool:
        return self.latency is not None

    def radix(self, width: int) -> int:
        """What a product is divided by."""
        if self.format == Format.RNS:
            return BASES[width].radix
        if self.format == Format.MONTGOMERY:
            return 1 << width + int(self.parameters["ExtraRounds"])
        return 1

    def value_bits(self, width: int) -> int:
        return BASES[width].register_bits if self.format == Format.RNS else width

    def settings(self, width: int) -> dict[str, int | str]:
        """The module's parameters."""
        if self.format != Format.RNS:
            return {"Width": width, **self.parameters}
        return BASES[width].parameters | ({} if self.kind == Kind.ADDER else {"Width": width})

    def inputs(self, width: int) -> dict[str, int]:
        """The bits of each input, the clock and the reset aside."""
        bits = self.value_bits(width)
        if self.kind == Kind.ADDER:
            return {"start_i": 1, "subtract_i": 1, "a_i": bits, "b_i": bits, "modulus_i": bits}
        op = {"op_i": 2} if self.format == Format.RNS else {}
        return {"start_i": 1, **op, "a_i": bits, "b_i": bits, "modulus_i": width}


UNITS = (
    Unit(
        "li_imm",
        "IMM",
        Paper.LI,
        "interleaved_multiplier",
        _rounds(1),
        Reported("Cyclone V", 258, 35.61, "656 ALMs"),
        {"Parallel": 0},
        bit_serial=True,
    ),
    Unit(
        "li_montgomery",
        "Montgomery",
        Paper.LI,
        "montgomery_multiplier",
        _rounds(2),
        Reported("Cyclone V", 258, 51.97, "742 ALMs"),
        {"ExtraRounds": 0},
        format=Format.MONTGOMERY,
        bit_serial=True,
    ),
    Unit(
        "li_ssmm",
        "SSMM",
        Paper.LI,
        "shift_sub_multiplier",
        _rounds(1),
        Reported("Cyclone V", 258, 63.97, "606 ALMs"),
        {"Form": '"mux"'},
        bit_serial=True,
    ),
    Unit(
        "li_ssmm_we",
        "SSMM-WE",
        Paper.LI,
        "shift_sub_multiplier",
        _rounds(1),
        Reported("Cyclone V", 258),
        {"Form": '"enable"'},
        bit_serial=True,
    ),
    Unit(
        "li_ssmm_and",
        "SSMM-AND",
        Paper.LI,
        "shift_sub_multiplier",
        _rounds(1),
        Reported("Cyclone V", 258),
        {"Form": '"and"'},
        bit_serial=True,
    ),
    Unit(
        "li_ssmmpre",
        "SSMMPRE",
        Paper.LI,
        "prepared_multiplier",
        _rounds(1),
        Reported("Cyclone V", 258, 66.92, "847 ALMs"),
        bit_serial=True,
    ),
    Unit(
        "li_ssmmcsa",
        "SSMMCSA",
        Paper.LI,
        "carry_save_multiplier",
        _rounds(2),
        Reported("Cyclone V", 259, 116.58, "1,117 ALMs"),
        bit_serial=True,
    ),
    Unit(
        "hossain_montgomery",
        "Montgomery",
        Paper.HOSSAIN,
        "montgomery_multiplier",
        _rounds(4),
        Reported("Kintex-7", 259, 152.71, "605 slices"),
        {"ExtraRounds": 2},
        format=Format.MONTGOMERY,
        bit_serial=True,
        widths=(224, 256),
    ),
    Unit(
        "hossain_interleaved",
        "interleaved",
        Paper.HOSSAIN,
        "interleaved_multiplier",
        _rounds(1),
        Reported("Kintex-7", 257, 135.89, "397 slices"),
        {"Parallel": 1},
        bit_serial=True,
        widths=(224, 256),
    ),
    # The same circuit as the last, so it is built, and routed, once.
    Unit(
        "islam_design_1",
        "Design 1",
        Paper.ISLAM,
        "interleaved_multiplier",
        _rounds(1),
        Reported("Virtex-7", 257, 134.7, "1,400 LUTs"),
        {"Parallel": 1},
        bit_serial=True,
        widths=NIST_WIDTHS,
    ),
    Unit(
        "islam_design_2",
        "Design 2",
        Paper.ISLAM,
        "early_exit_multiplier",
        None,
        Reported("Virtex-7", 257, 177.3, "1,491 LUTs"),
        bit_serial=True,
        widths=NIST_WIDTHS,
    ),
    Unit(
        "ananyi_multiplier",
        "Solinas",
        Paper.ANANYI,
        "solinas_multiplier",
        Latency("⌈w/8⌉(w + 8) + 21", _solinas),
        Reported("Virtex-II Pro", 56, 40.47, "12,537 slices"),
        nist_only=True,
    ),
    Unit(
        "wu_multiplier",
        "RNS Montgomery",
        Paper.WU,
        "rns_multiplier",
        Latency("2c + 15", lambda n: BASES[n].cycles(Op.MULTIPLY)),
        Reported("Virtex-4", 24, 100),
        format=Format.RNS,
        widths=tuple(BASES),
    ),
    Unit(
        "li_divider",
        "divider",
        Paper.LI,
        "signed_divider",
        None,
        Reported("Cyclone V"),
        kind=Kind.DIVIDER,
    ),
    Unit(
        "hossain_inverter",
        "inverter",
        Paper.HOSSAIN,
        "unsigned_divider",
        None,
        Reported("Kintex-7", 341, 146.38, "1,480 slices"),
        {"Fused": 1},
        kind=Kind.DIVIDER,
        widths=(224, 256),
    ),
    Unit(
        "ananyi_inverter",
        "inverter",
        Paper.ANANYI,
        "unsigned_divider",
        None,
        Reported("Virtex-II Pro", 4096, 41.05, "10,169 slices"),
        {"Fused": 0},
        kind=Kind.DIVIDER,
    ),
    Unit(
        "ananyi_adder",
        "adder",
        Paper.ANANYI,
        "modular_adder",
        _TWO,
        Reported("Virtex-II Pro", 11, 40.87, "3,193 slices"),
        kind=Kind.ADDER,
    ),
    Unit(
        "wu_adder",
        "RNS adder",
        Paper.WU,
        "rns_adder",
        _TWO,
        Reported("Virtex-4"),
        kind=Kind.ADDER,
        format=Format.RNS,
        widths=tuple(BASES),
    ),
)

BY_NAME = {unit.name: unit for unit in UNITS}
