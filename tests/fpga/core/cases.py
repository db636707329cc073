"""Commands for the core, the operands at its edges, and the answers that libsecp256k1 gives."""

import itertools
from typing import NamedTuple

from coincurve import PublicKey

from lutlock_driver.commands import RANDOMNESS_SIZE, Opcode, Status
from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.programs.request import BLINDING, MASK
from lutlock_fpga.programs.scalar import A1, A2, B1, B2, LAMBDA

P, N, SIZE = SECP256K1.p, SECP256K1.n, SECP256K1.size
G = SECP256K1.gx, SECP256K1.gy
ONES = 2**256 - 1


class Case(NamedTuple):
    """An ECDH or, without a peer, a key generation."""

    scalar: int
    peer: tuple[int, int] | None
    randomness: bytes

    @property
    def command(self):
        head = SECP256K1.wire_id.to_bytes(2) + self.randomness
        opcode = Opcode.ECDH if self.peer else Opcode.PUBLIC_KEY
        return opcode, head + encoded(self.scalar, *self.peer or ())

    @property
    def answer(self):
        point = PublicKey.from_point(*self.peer or G).multiply(encoded(self.scalar))
        return encoded(*point.point())


def encoded(*integers):
    return b"".join(integer.to_bytes(SIZE) for integer in integers)


def random_case(rng, opcode=Opcode.ECDH):
    peer = PublicKey.from_secret(encoded(rng.randrange(1, N))).point()
    return Case(
        rng.randrange(1, N), peer if opcode == Opcode.ECDH else None, rng.randbytes(RANDOMNESS_SIZE)
    )


EDGE_SCALARS = [1, 2, 3, N - 1, N - 2, LAMBDA, LAMBDA + 1, N - LAMBDA, N // 2, N // 2 + 1]
EDGE_SCALARS += [2**128 - 1, 2**128, 2**128 + 1, 2**255, 2**255 - 1, N >> 128 << 128, ONES // 3]

GLV_SCALARS = [
    ((i * A1 + j * A2) // 2 + (i * B1 + j * B2) // 2 * LAMBDA + step) % N
    for i, j in itertools.product((-1, 0, 1), repeat=2)
    for step in (-1, 0, 1)
    if i or j
]
"""At the corners and edges of the lattice's cell, where the halves are longest."""

EDGE_RANDOMNESS = [
    b"".join(fill * field.size for fill, field in zip(fills, (*BLINDING, MASK), strict=True))
    for fills in itertools.product((b"\0", b"\xff"), repeat=3)
]

EDGE_ELEMENTS = sorted(
    {0, 1, 2, P - 1, P - 2, P // 2, P // 2 + 1, 2**256 - P, ONES // 3, ONES // (2**WORD_BITS + 1)}
    | {
        element
        for bits in range(WORD_BITS, 256, WORD_BITS)
        for element in (2**bits - 1, 2**bits, P - 2**bits)
    }
)
"""Near 0, p and every boundary between limbs."""


def _with_x(x):
    y = pow(x**3 + SECP256K1.b, (P + 1) // 4, P)
    return x, y


def _with_y(y):
    return pow(y * y - SECP256K1.b, (P + 2) // 9, P), y


def _on_curve(point):
    x, y = point
    return (y * y - x**3 - SECP256K1.b) % P == 0


def _nearest(complete, coordinate, *, on_curve=True):
    steps = (sign * distance for distance in itertools.count() for sign in (1, -1))
    points = (complete(coordinate + step) for step in steps if 0 <= coordinate + step < P)
    return next(point for point in points if _on_curve(point) == on_curve)


EDGE_POINTS = sorted({_nearest(f, each) for each in EDGE_ELEMENTS for f in (_with_x, _with_y)})
"""Each has one coordinate as close to an edge element as the curve allows."""


def refusals(case):
    """What the core must refuse, by name: spoiled forms of an ECDH, each with its status."""
    (small_x, its_y), (its_x, small_y) = _nearest(_with_x, 0), _nearest(_with_y, 0)
    x, y = case.peer
    peers = {
        "off the curve": (x, y ^ 1),
        "zero": (0, 0),
        "on the twist": _nearest(_with_x, x, on_curve=False),
        "x is p": (P, y),
        "y is p": (x, P),
        "x is p too large": (small_x + P, its_y),
        "y is p too large": (its_x, small_y + P),
        "all ones": (ONES, ONES),
    }
    found = {
        f"point {name}": (case._replace(peer=peer).command, Status.BAD_POINT)
        for name, peer in peers.items()
    }
    for good in (case, case._replace(peer=None)):
        opcode, payload = good.command
        for name, scalar in {"0": 0, "n": N, "n + 1": N + 1, "p": P, "all ones": ONES}.items():
            command = good._replace(scalar=scalar).command
            found[f"{opcode.name} scalar {name}"] = command, Status.BAD_SCALAR
        for curve in (1, 0x100, 0xFFFF):
            command = opcode, curve.to_bytes(2) + payload[2:]
            found[f"{opcode.name} curve {curve}"] = command, Status.BAD_CURVE
        for length in (0, len(payload) - 1, len(payload) + 1, len(payload) + 256):
            command = opcode, payload[:length].ljust(length, b"\0")
            found[f"{opcode.name} length {length}"] = command, Status.BAD_LENGTH
    _, payload = case.command
    found["INFO with a payload"] = (Opcode.INFO, payload), Status.BAD_LENGTH
    for opcode in (0, max(Opcode) + 1, 0x80 | Opcode.ECDH, 0xFF):
        found[f"opcode {opcode}"] = (opcode, payload), Status.BAD_OPCODE
    return found
