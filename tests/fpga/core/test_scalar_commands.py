"""The commands that only the warden uses, on the core's RTL and the interpreter, against Python."""

import itertools

import pytest

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import P256
from lutlock_fpga.core_commands import Opcode, request
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.simulator import bench

from .cases import edge_points, edge_scalars, encoded, multiple, ones
from .subjects import FAST, MULTI, NODSP, SLOW_MODULUS, each_curve, on


@pytest.fixture
def results(profile, image, curve):
    """Each row's status and reply. All that succeed must take one number of cycles."""

    def results(opcode, rows):
        commands = [(opcode, request(curve, *row)) for row in rows]
        found = bench.run(bench.build(profile), image, commands)
        model = interpreter.run(image, *commands[0])
        assert (model.status, model.reply) == (found[0].status, found[0].reply)
        assert len({each.cycles for each in found if each.status == Status.OK}) <= 1
        return [each.reply if each.status == Status.OK else each.status for each in found]

    return results


@each_curve
def test_division_is_exact_and_least(results, curve, some, rng):
    """Quotients at both ends of the range, and next to each power of two, stress the last step."""
    n, edges = curve.n, [0, curve.n, ones(curve), *edge_scalars(curve)]
    rows = [(k, *rng.choices(edges, k=3)) for k in edge_scalars(curve) for _ in range(8)]
    for quotient in (0, 1, n - 1, 2 ** n.bit_length() % n, n - 2**100, *edge_scalars(curve)):
        k, b, c = (rng.randrange(1, n) for _ in range(3))
        rows.append((k, (quotient * k - b * c) % n, b, c))
    rows = some(rows, 30)
    expected = [encoded(curve, (a + b * c) * pow(k, -1, n) % n) for k, a, b, c in rows]
    assert results(Opcode.DIVIDE, rows) == expected
    assert results(Opcode.DIVIDE, [(0, 1, 1, 1), (n, 1, 1, 1)]) == [Status.BAD_SCALAR] * 2


@on(FAST, MULTI, NODSP)
def test_a_tweak_adds_any_point_but_the_negative(results, curve, rng):
    k, other = rng.randrange(1, curve.n), rng.randrange(1, curve.n)
    rows = [(k, *multiple(curve, each)) for each in (other, k, curve.n - k)]
    sums = [encoded(curve, *multiple(curve, (k + each) % curve.n)) for each in (other, k)]
    assert results(Opcode.TWEAK, [*rows, (k, 1, 1)]) == [*sums, Status.FAULT, Status.BAD_POINT]


@on(FAST, SLOW_MODULUS, NODSP)
def test_a_lift_finds_y_or_its_negative(results, curve, some):
    points = some(edge_points(curve), 5)
    for (_, y), found in zip(points, results(Opcode.LIFT, [(x,) for x, _ in points]), strict=True):
        assert int.from_bytes(found) in (y, curve.p - y)


@on((Profile.MULTI, P256))
def test_only_secp256k1_has_a_lift(results, curve):
    assert results(Opcode.LIFT, [(curve.gx,)]) == [Status.BAD_CURVE]


@on(FAST, SLOW_MODULUS)
def test_each_command_takes_one_length(results, curve):
    shapes = {Opcode.LIFT: 1, Opcode.TWEAK: 3, Opcode.DIVIDE: 4}
    for (opcode, count), error in itertools.product(shapes.items(), (-1, 1)):
        assert results(opcode, [[1] * (count + error)]) == [Status.BAD_LENGTH]
