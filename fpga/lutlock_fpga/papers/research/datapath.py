"""Which field units a research build has, and what the compiler must know of them."""

from dataclasses import dataclass

from lutlock_driver.curves import SECP256K1, Curve
from lutlock_fpga.microcode.units import WORD_BITS, Units
from lutlock_fpga.papers.units import BY_NAME, Format, Kind, Unit

ROM_BITS = 13


@dataclass(frozen=True)
class Datapath:
    width: int
    multiplier: Unit
    multipliers: int = 1
    divider: Unit | None = None
    """Without one, an inverse is a power."""
    dividers: int = 1

    def __post_init__(self) -> None:
        multiplier, divider = self.multiplier, self.divider
        for unit, kind in ((multiplier, Kind.MULTIPLIER), (divider, Kind.DIVIDER)):
            if unit and unit.kind != kind:
                raise ValueError(f"{unit.name} is no {kind.name.lower()}")
        if self.multipliers < 1 or self.dividers not in (1, 2):
            raise ValueError("there must be a multiplier, and `dividers` is 1 or 2")
        # Copies are dealt their work in turn. One that finished early would overwrite another's
        # product, and one in RNS would get only its share of the prime's constants.
        if self.multipliers > 1 and (self.in_rns or not multiplier.constant_time):
            raise ValueError(f"a build can have only one {multiplier.name}")
        if self.in_rns and divider:
            raise ValueError(f"{divider.name} cannot divide in RNS")
        if self.in_rns and self.width not in multiplier.widths:
            raise ValueError(f"{multiplier.name} has bases only for {multiplier.widths} bits")

    @property
    def in_rns(self) -> bool:
        return self.multiplier.format == Format.RNS

    @property
    def adder(self) -> Unit:
        """Li, Hossain and Islam describe none, and borrow Ananyi's."""
        return BY_NAME["wu_adder" if self.in_rns else "ananyi_adder"]

    @property
    def words(self) -> int:
        return -(-self.multiplier.value_bits(self.width) // WORD_BITS)

    @property
    def register_size(self) -> int:
        """In bytes."""
        return self.words * WORD_BITS // 8

    def units(self, curve: Curve) -> Units:
        """Raises `ValueError` for a curve that it cannot serve."""
        unit, bits = self.multiplier, curve.p.bit_length()
        if bits > self.width or (unit.nist_only and curve == SECP256K1):
            raise ValueError(f"{unit.name} at {self.width} bits cannot work on {curve.name}")
        # A multiplier that may finish early is given the time of its longest product.
        width = bits if unit.nist_only else self.width
        cycles = unit.latency.cycles(width) if unit.latency else width + 1
        return Units(
            self.words,
            curve.p,
            product=product_latency(cycles),
            product_interval=1,
            multipliers=self.multipliers,
            occupancy=cycles,
            add=5,
            counter_bits=1,
            rom_bits=ROM_BITS,
            pauses=True,
        )


def product_latency(cycles: int) -> int:
    """A product is held for a cycle, but is taken two stages later than its factors were."""
    return cycles - 1
