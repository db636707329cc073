"""Plans, checked on the integers mod n: a group where the formulas' exceptions can be seen."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lutlock_driver.curves import P192, P256, P521
from lutlock_fpga.papers import methods
from lutlock_fpga.papers.configurations import CONFIGURATIONS, MIXED, typical_scalar
from lutlock_fpga.papers.methods import Plan
from lutlock_fpga.papers.plan_compiler import compile_plan

METHODS = (
    *(methods.right_to_left, methods.left_to_right, methods.combined, methods.naf),
    *(methods.window_naf, methods.sliding_window, methods.fixed_base),
)
each_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method.__name__)


def carry_out(method, order, scalar):
    """The plan's result, and its moves. No move may meet or make the point at infinity."""
    plan = Plan(order)
    result = method(plan, scalar, plan.generator())
    held = {register.number: multiple for register, multiple in plan.fixed.items()}

    def value(register):
        return held[register.number] * (-1 if register.negated else 1) % order

    moves = [move for step in plan.steps for move in step]
    for move in moves:
        p = value(move.p)
        assert move.q is None or value(move.q) != p
        held[move.target.number] = p if move.copy else (p + value(move.q or move.p)) % order
        assert held[move.target.number]
    return value(result), moves


@each_method
@pytest.mark.parametrize("order", [3, 5, 7, 11, 13, 31, 61, 251])
def test_every_scalar_of_a_small_group(method, order):
    assert [carry_out(method, order, k)[0] for k in range(1, order)] == list(range(1, order))


@each_method
@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.sampled_from([P192, P256, P521]), st.integers(0, 2**521), st.booleans())
def test_long_scalars(method, curve, seed, from_the_top):
    scalar = 1 + seed % (curve.n - 1)
    scalar = curve.n - scalar if from_the_top else scalar
    assert carry_out(method, curve.n, scalar)[0] == scalar


@pytest.mark.parametrize(
    ("method", "doublings", "additions"),
    [
        (methods.left_to_right, 256, 256 / 2),
        (methods.right_to_left, 256, 256 / 2),
        (methods.combined, 256, 256),
        (methods.naf, 256, 256 / 3),
        (methods.window_naf, 256, 3 + 256 / 5),
        (methods.sliding_window, 256, 4 + 256 / 5.25),
        (methods.fixed_base, 0, 2**5 + 52 - 3),
    ],
)
def test_each_costs_what_the_thesis_says(method, doublings, additions):
    _, moves = carry_out(method, P256.n, typical_scalar(P256))
    assert sum(not move.q and not move.copy for move in moves) == pytest.approx(doublings, abs=3)
    assert sum(bool(move.q) for move in moves) == pytest.approx(additions, abs=4)


def test_the_fixed_base_is_the_generator():
    plan = Plan(P256.n)
    with pytest.raises(ValueError, match="only the generator"):
        methods.fixed_base(plan, 5, plan.input())


@each_method
@pytest.mark.parametrize("scalar", [-5, 0, P192.n])
def test_a_scalar_out_of_range_is_refused(method, scalar):
    plan = Plan(P192.n)
    with pytest.raises(ValueError, match="the scalar is not in"):
        method(plan, scalar, plan.generator())


def test_only_a_plain_register_can_be_a_target_or_an_output():
    plan, datapath = Plan(P192.n), CONFIGURATIONS["wu_p192"].datapath
    point = plan.input()
    total = methods.naf(plan, 5, point)
    for register in (point, plan.generator(), -total):
        with pytest.raises(ValueError, match="must come from"):
            plan.double(register, total)
        with pytest.raises(ValueError, match="must come from"):
            compile_plan(plan, [register], datapath, P192, MIXED)
    for outputs, message in (([total, total], "twice"), ([plan.register()], "infinity")):
        with pytest.raises(ValueError, match=message):
            compile_plan(plan, outputs, datapath, P192, MIXED)
