"""k·P for any point P: fixed windows over both halves of the scalar, from the top."""

from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import DIGIT_BITS
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.programs.digits import MAGNITUDES
from lutlock_fpga.programs.points import add, double
from lutlock_fpga.programs.scalar import BETA, SplitScalar
from lutlock_fpga.programs.weierstrass import Point, PointVariable


def multiply(program: Program, scalar: SplitScalar, point: Point, result: PointVariable) -> None:
    xs, beta_xs, ys, zs = (program.storage.table() for _ in range(4))

    scalar.split()
    for index, (x, y, z) in enumerate(_odd_multiples(point)):
        for table, value in ((xs, x), (beta_xs, x * BETA), (ys, y), (zs, z)):
            program[table.entry(index)] = value

    def window() -> Point:
        """d1·P + d2·λP. It is independent of the result so far, so it fills the pipeline's gaps."""
        terms = []
        for half, x_table in zip(scalar.halves, (xs, beta_xs), strict=True):
            half.select()
            x, y, z = program.lookup(x_table), program.lookup(ys, signed=True), program.lookup(zs)
            half.consume()
            terms.append(Point(x, y, z))
        return add(*terms)

    def advance() -> None:
        total = result.get()
        for _ in range(DIGIT_BITS):
            total = double(total)
        result.set(add(total, window()))

    program.count(scalar.windows - 1)
    program.label(Block())
    result.set(window())
    program.loop(scalar.windows - 1, advance, unroll=2)


def _odd_multiples(point: Point) -> list[Point]:
    """Each is a power of two plus an earlier one, which keeps the chain of additions short."""
    multiples = [point]
    power = point
    while len(multiples) < len(MAGNITUDES):
        power = double(power)
        multiples += [add(power, lower) for lower in multiples]
    return multiples
