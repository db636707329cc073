"""Commands for the core, the operands at its edges, and the answers that OpenSSL gives."""

import contextlib
import itertools
from functools import cache
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.commands import Status
from lutlock_driver.curves import CURVES, SECP256K1, Curve
from lutlock_driver.openssl import GROUPS
from lutlock_fpga.core_commands import RANDOMNESS_SIZE, Opcode, request
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.programs.request import BLINDING, MASK
from lutlock_fpga.programs.scalar import A1, A2, B1, B2, LAMBDA


class Case(NamedTuple):
    """An ECDH or, without a peer, a key generation."""

    curve: Curve
    scalar: int
    peer: tuple[int, int] | None
    randomness: bytes

    @property
    def command(self):
        opcode = Opcode.ECDH if self.peer else Opcode.PUBLIC_KEY
        return opcode, request(
            self.curve, self.scalar, *self.peer or (), randomness=self.randomness
        )

    @property
    def answer(self):
        return encoded(self.curve, *multiple(self.curve, self.scalar, self.peer))


def encoded(curve, *integers):
    return b"".join(integer.to_bytes(curve.size) for integer in integers)


@cache
def multiple(curve, k, point=None):
    """k times a point, or times OpenSSL's own generator.

    An exchange gives only x, so y is recovered from the x of k + 1 times the point (Brier and Joye,
    "Weierstraß elliptic curves and side-channel attacks").
    """
    if not point:
        public = ec.derive_private_key(k, GROUPS[curve]).public_key().public_numbers()
        return public.x, public.y
    x, y = point
    if k == curve.n - 1:
        return x, curve.p - y
    peer = ec.EllipticCurvePublicNumbers(x, y, GROUPS[curve]).public_key()
    keys = (ec.derive_private_key(each, GROUPS[curve]) for each in (k, k + 1))
    x1, x2 = (int.from_bytes(key.exchange(ec.ECDH(), peer)) for key in keys)
    doubled = 2 * curve.b + (curve.a + x * x1) * (x + x1) - x2 * (x - x1) ** 2
    return x1, doubled * pow(2 * y, -1, curve.p) % curve.p


def random_case(rng, curve, opcode=Opcode.ECDH):
    peer = multiple(curve, rng.randrange(1, curve.n))
    scalar, randomness = rng.randrange(1, curve.n), rng.randbytes(RANDOMNESS_SIZE)
    return Case(curve, scalar, peer if opcode == Opcode.ECDH else None, randomness)


def ones(curve):
    """The most that a field of a request can hold."""
    return 256**curve.size - 1


def edge_scalars(curve):
    n, bits = curve.n, curve.n.bit_length()
    top, half = 1 << bits - 1, 1 << bits // 2
    small, large = [1, 2, 3, half - 1, half, half + 1], [n - 1, n - 2, n - n % half, top, top - 1]
    return [*small, *large, n // 2, n // 2 + 1, 2 * top // 3]


GLV_SCALARS = [LAMBDA, LAMBDA + 1, SECP256K1.n - LAMBDA] + [
    ((i * A1 + j * A2) // 2 + (i * B1 + j * B2) // 2 * LAMBDA + step) % SECP256K1.n
    for i, j in itertools.product((-1, 0, 1), repeat=2)
    for step in (-1, 0, 1)
    if i or j
]
"""With a half of zero; and at the corners and edges of the lattice's cell, where both are long."""

EDGE_RANDOMNESS = [
    b"".join(fill * field.size for fill, field in zip(fills, (*BLINDING, MASK), strict=True))
    for fills in itertools.product((b"\0", b"\xff"), repeat=3)
]

UNIT_BLINDING = [each.to_bytes(4).ljust(RANDOMNESS_SIZE, b"\0") for each in (2**31, 2**31 - 1)]
"""`multi` divides the scalar by 1 and by -1 for these, so an edge scalar reaches its digits."""


def edge_elements(modulus):
    """Near 0, the modulus and every boundary between limbs."""
    span = 1 << modulus.bit_length()
    powers = [1 << bits for bits in range(WORD_BITS, modulus.bit_length(), WORD_BITS)]
    return sorted(
        {0, 1, 2, modulus - 1, modulus - 2, modulus // 2, modulus // 2 + 1, span - modulus}
        | {span // 3, span // (2**WORD_BITS + 1)}
        | {element for power in powers for element in (power - 1, power, modulus - power)}
    )


def with_x(curve, x):
    """A point of the curve, if it has one with this x."""
    with contextlib.suppress(ValueError):
        key = ec.EllipticCurvePublicKey.from_encoded_point(GROUPS[curve], b"\2" + encoded(curve, x))
        return x, key.public_numbers().y


def _with_y(curve, y):
    """Only on secp256k1, where x is a mere cube root."""
    cube = (y * y - curve.b) % curve.p
    x = pow(cube, (curve.p + 2) // 9, curve.p)
    return (x, y) if pow(x, 3, curve.p) == cube else None


def _nearest(curve, complete, coordinate):
    steps = (sign * distance for distance in itertools.count() for sign in (1, -1))
    nearby = (coordinate + step for step in steps if 0 <= coordinate + step < curve.p)
    return next(filter(None, (complete(curve, each) for each in nearby)))


@cache
def edge_points(curve):
    """Each has one coordinate as close to an edge element as the curve allows. Sorted by x."""
    ways = (with_x, _with_y) if curve == SECP256K1 else (with_x,)
    return sorted({_nearest(curve, way, each) for each in edge_elements(curve.p) for way in ways})


def _bad_points(curve, x, y):
    p, (small_x, its_y) = curve.p, edge_points(curve)[0]
    its_x, small_y = min(edge_points(curve), key=lambda point: point[1])
    absent = next(each for each in itertools.count(x) if not with_x(curve, each))
    points = {
        "off the curve": (x, y ^ 1),
        "zero": (0, 0),
        "of the twist": (absent, pow(absent**3 + curve.a * absent + curve.b, (p + 1) // 4, p)),
        "x is p": (p, y),
        "y is p": (x, p),
        "x is p too large": (small_x + p, its_y),
        "y is p too large": (its_x, small_y + p),
        "all ones": (ones(curve), ones(curve)),
        **{f"of {other.name}": (other.gx, other.gy) for other in CURVES if other != curve},
    }
    for bit in _spare_bits(curve):
        points |= {f"x has bit {bit}": (x | 1 << bit, y), f"y has bit {bit}": (x, y | 1 << bit)}
    return {name: point for name, point in points.items() if max(point) <= ones(curve)}


def _spare_bits(curve):
    return range(curve.p.bit_length(), 8 * curve.size)


def refusals(case, curves):
    """What a core with these curves must refuse, by name: spoiled ECDHs, each with its status."""
    curve = case.curve
    found = {
        f"point {name}": (case._replace(peer=peer).command, Status.BAD_POINT)
        for name, peer in _bad_points(curve, *case.peer).items()
    }
    scalars = {"0": 0, "n": curve.n, "n + 1": curve.n + 1, "p": curve.p, "all ones": ones(curve)}
    scalars |= {f"has bit {bit}": case.scalar | 1 << bit for bit in _spare_bits(curve)}
    for good in (case, case._replace(peer=None)):
        opcode, payload = good.command
        for name, scalar in scalars.items():
            command = good._replace(scalar=scalar).command
            found[f"{opcode.name} scalar {name}"] = command, Status.BAD_SCALAR
        for wire_id in (len(curves), 0x100, 0x8000, 0xFFFF):
            command = opcode, wire_id.to_bytes(2) + payload[2:]
            found[f"{opcode.name} curve {wire_id}"] = command, Status.BAD_CURVE
        for other in (each for each in curves if each.size != curve.size):
            command = opcode, other.wire_id.to_bytes(2) + payload[2:]
            found[f"{opcode.name} labelled {other.name}"] = command, Status.BAD_LENGTH
        for length in (0, 1, 2, len(payload) - 1, len(payload) + 1, len(payload) + 256):
            command = opcode, payload[:length].ljust(length, b"\0")
            found[f"{opcode.name} length {length}"] = command, Status.BAD_LENGTH
    _, payload = case.command
    for opcode in (0, max(Opcode) + 1, 0x80 | Opcode.ECDH, 0xFF):
        found[f"opcode {opcode}"] = (opcode, payload), Status.BAD_OPCODE
    return found
