"""Runs a plan on a research build, whose programs check neither their input nor their result."""

from collections.abc import Sequence
from itertools import chain

from lutlock_driver.curves import Curve
from lutlock_fpga.papers.coordinates import Coordinates
from lutlock_fpga.papers.methods import Plan, Register
from lutlock_fpga.papers.plan_compiler import compile_plan
from lutlock_fpga.papers.research.device import Outcome, ResearchDevice


def run_plan(
    device: ResearchDevice,
    curve: Curve,
    system: Coordinates,
    plan: Plan,
    inputs: Sequence[tuple[int, int]],
    outputs: Sequence[Register],
) -> Outcome:
    """x and y of each output, given a point for each of the plan's inputs."""
    if not all(_on_curve(curve, *point) for point in inputs):
        raise ValueError(f"the point is not on {curve.name}")
    program = compile_plan(plan, outputs, device.datapath, curve, system)
    outcome = device.run(program, [*chain(*inputs)])
    # The plan cannot know how one input is related to another, or to the generator.
    if not all(_on_curve(curve, *point) for point in points(outcome)):
        raise ValueError(f"a result is not on {curve.name}: a sum met equal or opposite points")
    return outcome


def points(outcome: Outcome) -> list[tuple[int, int]]:
    return list(zip(outcome.outputs[::2], outcome.outputs[1::2], strict=True))


def _on_curve(curve: Curve, x: int, y: int) -> bool:
    return (y * y - x**3 - curve.a * x - curve.b) % curve.p == 0
