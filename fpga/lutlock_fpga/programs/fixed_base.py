"""k·G with no doubling: block RAM holds every digit's multiple of every power 16^i·G."""

from coincurve import PublicKey

from lutlock_driver.curves import SECP256K1
from lutlock_fpga.microcode.isa import DIGIT_BITS
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.values import Value
from lutlock_fpga.programs.digits import MAGNITUDES
from lutlock_fpga.programs.points import X_SCALE, Z_SCALE, P, add, add_affine
from lutlock_fpga.programs.scalar import BETA, SplitScalar
from lutlock_fpga.programs.weierstrass import Point, PointVariable


def multiply(program: Program, scalar: SplitScalar, mask: Value, result: PointVariable) -> None:
    """`mask` is any value but zero; it randomises the projective coordinates."""
    storage = program.storage
    rows = [
        [_scaled_multiple(magnitude << DIGIT_BITS * row) for magnitude in MAGNITUDES]
        for row in range(scalar.windows)
    ]
    xs, ys = (storage.row_table([[point[i] for point in row] for row in rows]) for i in range(2))

    # Each half has a sum of its own: two chains keep the multiplier busy, and λ is applied once.
    sums = [result, PointVariable(program)]

    def fetch(half: int) -> tuple[Value, Value]:
        scalar.halves[half].select()
        term = program.lookup(xs), program.lookup(ys, signed=True)
        scalar.halves[half].consume()
        return term

    def advance() -> None:
        for half, total in enumerate(sums):
            total.set(add_affine(total.get(), *fetch(half)))

    scalar.split()
    program.count(scalar.windows - 1)
    for half, total in enumerate(sums):
        x, y = fetch(half)
        total.set(Point(x * mask, y * mask, mask))
    program.loop(scalar.windows - 1, advance, unroll=4, resume=True)
    x, y, z = sums[1].get()
    result.set(add(sums[0].get(), Point(x * BETA, y, z)))


def _scaled_multiple(k: int) -> tuple[int, int]:
    """k·G on the scaled curve, with Z = 1."""
    x, y = PublicKey.from_secret(k.to_bytes(SECP256K1.size)).point()
    unit = pow(Z_SCALE, -1, P)
    return x * X_SCALE * unit % P, y * unit % P
