"""Wu and Liu's residue number systems: their moduli, and the constants that a prime needs.

A value is two sets of residues. Those of the first base, with product M, are the low half of a
register; those of the second, with product N, the high half. Montgomery's radix is M.
"""

from dataclasses import dataclass
from enum import IntEnum
from math import prod


class Op(IntEnum):
    """`rns_multiplier`'s operations."""

    MULTIPLY = 0
    TO_RNS = 1
    FROM_RNS = 2
    LOAD = 3


@dataclass(frozen=True)
class Bases:
    """A channel of L bits with exponent k serves 2^L - 2^k - 1, and 2^L - 2^k + 1.

    The first channel's exponent is 0, and it serves 2^L - 1 and 2^L.
    """

    channel_bits: int
    exponents: tuple[int, ...]

    @property
    def first(self) -> list[int]:
        return [(1 << self.channel_bits) - (1 << k if k else 0) - 1 for k in self.exponents]

    @property
    def second(self) -> list[int]:
        return [(1 << self.channel_bits) - (1 << k) + 1 for k in self.exponents]

    @property
    def register_bits(self) -> int:
        return 2 * len(self.exponents) * self.channel_bits

    @property
    def radix(self) -> int:
        return prod(self.first)

    @property
    def parameters(self) -> dict[str, int | str]:
        channels = len(self.exponents)
        exponents = f"{8 * channels}'h{bytes(reversed(self.exponents)).hex()}"
        return {"ChannelBits": self.channel_bits, "Channels": channels, "Exponents": exponents}

    def cycles(self, op: Op) -> int:
        c = len(self.exponents)
        return (2 * c + 15, 2 * c + 3, c * (c + 7) + 4, 2)[op]

    def encode(self, value: int) -> int:
        """The register that holds an integer."""
        return self._pack([value % modulus for modulus in self.first + self.second])

    def constants(self, prime: int) -> list[int]:
        """The multiplier's rows, in the order that it reads them. Letters are the paper's."""
        first, second, word = self.first, self.second, 1 << self.channel_bits
        m, n = prod(first), prod(second)
        eta = [pow(m // each, -1, each) for each in first]
        zeta = [pow(n // each, -1, each) for each in second]
        psi = [z * pow(m, -1, each) for z, each in zip(zeta, second, strict=True)]
        gamma = [pow(word, -1, each) for each in first]
        ones = [1] * len(first)

        def row(base: list[int], factors: list[int], common: int = 1) -> int:
            return self._pack([f * common % each for f, each in zip(factors, base, strict=True)])

        return [
            # A product: the quotient by M; its extension, which leaves xi; and xi's extension.
            row(first, eta, -pow(prime, -1, m)),
            row(second, psi),
            *(row(second, psi, m // each * prime) for each in reversed(first)),
            row(second, zeta, -prime),
            row(second, [n // each for each in second]),
            *(row(first, ones, n // each) for each in reversed(second)),
            row(first, ones, -n),
            # To binary: sigma; its extension, to find a word; and sigma for what lies above it.
            row(first, eta),
            *(row(second, ones, m // each) for each in reversed(first)),
            row(second, ones, -m),
            row(first, gamma),
            row(first, [g * e for g, e in zip(gamma, eta, strict=True)], -1),
        ]

    def _pack(self, residues: list[int]) -> int:
        return sum(residue << self.channel_bits * i for i, residue in enumerate(residues))


BASES = {
    192: Bases(36, (0, 2, 6, 8, 12, 14)),
    256: Bases(54, (0, 2, 6, 8, 14)),
    # The paper's moduli share factors, and so does every other choice of eight 54-bit channels.
    384: Bases(50, (0, 2, 4, 8, 10, 12, 14, 18)),
}
