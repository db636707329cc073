"""Turns a plan into a program: a subroutine for each different step, and a call for each use."""

from collections import Counter
from collections.abc import Sequence

from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import Curve
from lutlock_driver.openssl import GROUPS
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.storage import Variable
from lutlock_fpga.papers.coordinates import Affine, Coordinates, Point
from lutlock_fpga.papers.methods import Move, Plan, Register, Step
from lutlock_fpga.papers.research.datapath import Datapath
from lutlock_fpga.papers.research.program import ResearchProgram

_EFFORT = 8
"""The scheduler searches for longer in a block that runs more often, up to so many times."""


def compile_plan(
    plan: Plan, outputs: Sequence[Register], datapath: Datapath, curve: Curve, system: Coordinates
) -> ResearchProgram:
    """It reads x and y of each of the plan's inputs, and writes those of each output."""
    for register in outputs:
        plan.check_writable(register)  # It is made affine in its place.
    if len(set(outputs)) < len(outputs):
        raise ValueError("a register is among the outputs twice")
    if not all(map(plan.multiple, outputs)):
        raise ValueError("the result is the point at infinity")
    program = ResearchProgram(datapath, curve)
    points = _Points(program, plan, system)
    subroutines = {
        step: Block(repeats=min(uses, _EFFORT)) for step, uses in Counter(plan.steps).items()
    }
    for step in plan.steps:
        program.call(subroutines[step])
    for register in outputs:
        points.write(register)
    program.stop()
    for step, entry in subroutines.items():
        with program.subroutine(entry):
            points.take(step)
    return program


def generator_multiple(curve: Curve, scalar: int) -> tuple[int, int]:
    """By OpenSSL."""
    point = ec.derive_private_key(scalar, GROUPS[curve]).public_key().public_numbers()
    return point.x, point.y


class _Points:
    def __init__(self, program: ResearchProgram, plan: Plan, system: Coordinates) -> None:
        self._program, self._fixed, self._system = program, plan.fixed, system
        self._variables: dict[int, list[Variable]] = {}
        for register in plan.inputs:
            for variable in self._place(register, Affine.size):
                program.read(variable)

    def take(self, step: Step) -> None:
        system = self._system
        if isinstance(system, Affine):
            for moves in [step] if self._at_once(step) else [(move,) for move in step]:
                self._take_affine(system, moves)
            return
        for move in step:
            p = system.lift(self._get(move.p))
            if not move.copy:
                p = system.add(p, self._get(move.q)) if move.q else system.double(p)
            self._set(move.target, p)

    def write(self, register: Register) -> None:
        if not isinstance(self._system, Affine):
            [inverse] = self._program.divide([(self._program.number(1), self._get(register)[2])])
            self._set(register, self._system.lower(self._get(register), inverse))
        for variable in self._place(register)[: Affine.size]:
            self._program.write(variable)

    def _at_once(self, step: Step) -> bool:
        """Whether each move can have a divider, and none needs an earlier one's result."""
        return len(step) <= self._program.datapath.dividers and not any(
            move.target.number == source.number
            for index, move in enumerate(step)
            for later in step[index + 1 :]
            for source in (later.p, later.q or later.p)
        )

    def _take_affine(self, system: Affine, moves: Sequence[Move]) -> None:
        sums = [move for move in moves if not move.copy]
        ratios = [system.slope(self._get(m.p), self._get(m.q) if m.q else None) for m in sums]
        slopes = iter(self._program.divide(ratios) if ratios else ())
        for move in moves:
            point = self._get(move.p)
            if not move.copy:
                other = Register((move.q or move.p).number)  # Its sign does not touch its x.
                point = system.finish(next(slopes), point, self._get(other)[0])
            self._set(move.target, point)

    def _get(self, register: Register) -> Point:
        if register.negated:
            x, y, *rest = self._get(-register)
            return x, -y, *rest
        if register in self._fixed:
            point = generator_multiple(self._program.curve, self._fixed[register])
            return tuple(map(self._program.number, point))
        return tuple(map(self._program.get, self._place(register)))

    def _set(self, register: Register, point: Point) -> None:
        for variable, element in zip(self._place(register), point, strict=False):
            self._program.set(variable, element)

    def _place(self, register: Register, size: int = 0) -> list[Variable]:
        if register.number not in self._variables:
            storage, size = self._program.storage, size or self._system.size
            self._variables[register.number] = [storage.variable() for _ in range(size)]
        return self._variables[register.number]
