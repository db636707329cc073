import random
from fractions import Fraction

import pytest
from coincurve import PublicKey

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_fpga import profiles
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.programs import request, scalar
from lutlock_fpga.programs.scalar import A1, A2, B1, B2, BETA, LAMBDA

N, P = SECP256K1.n, SECP256K1.p
BLINDING_BITS = 8 * request.BLINDING[0].size


def test_the_constants_are_an_endomorphism_and_a_basis_of_its_lattice():
    assert PublicKey.from_secret(LAMBDA.to_bytes(32)).point() == (
        BETA * SECP256K1.gx % P,
        SECP256K1.gy,
    )
    assert (A1 + B1 * LAMBDA) % N == (A2 + B2 * LAMBDA) % N == 0
    assert A1 * B2 - A2 * B1 == N


@pytest.mark.parametrize("blinding_bits", [0, BLINDING_BITS])
def test_the_windows_hold_the_halves_of_every_scalar(blinding_bits):
    """k1 and k2 are linear in how far c1 and c2 lie from their exact values, so bound that."""
    errors = []
    for factor in (B2, -B1):
        assert (N >> 128) * (factor // 2) < P, "the estimate must not wrap"
        # With k = top·2^128 + rest, what the estimate lacks grows with both.
        lost = Fraction((2**256 - 1) * factor, N) - Fraction(
            2 * (2**128 - 1) * (factor // 2), 2**128
        )
        errors.append(max(lost + 2, 1 + 2 * (2**blinding_bits - 1)))
    for first, second in ((A1, A2), (-B1, B2)):
        assert errors[0] * first + errors[1] * second < 16 ** scalar.windows(blinding_bits)


def halves(k, randomness):
    """As the program really consumed them."""
    payload = bytes(2) + randomness + k.to_bytes(32)
    outcome = interpreter.run(profiles.image(Profile.FAST), Opcode.PUBLIC_KEY, payload)
    assert outcome.status == Status.OK
    windows = outcome.digits[1 : 1 + 2 * scalar.windows(BLINDING_BITS)]
    return [
        sum((2 * v - 15) * 16**place for place, v in enumerate(reversed(windows[half::2])))
        for half in range(2)
    ]


def test_blinding_gives_one_scalar_new_digits_each_time():
    rng = random.Random(1)
    k = rng.randrange(1, N)
    splits = [halves(k, rng.randbytes(32)) for _ in range(12)]
    assert all((k1 + k2 * LAMBDA) % N == k for k1, k2 in splits)
    for half in zip(*splits, strict=True):
        assert len(set(half)) == len(splits)
        assert max(half) - min(half) > 2 ** (127 + 32)


def test_every_bit_of_the_blinding_counts():
    assert BLINDING_BITS >= 32
    flipped = [(1 << bit).to_bytes(8) + bytes(24) for bit in range(2 * BLINDING_BITS)]
    splits = {tuple(halves(12345, randomness)) for randomness in (bytes(32), *flipped)}
    assert len(splits) == 1 + len(flipped)
