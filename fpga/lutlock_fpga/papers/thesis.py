"""Assembles the notation of Ananyi's thesis (section 4.3.3) for a research build.

    ADD a, b, result     SUB a, b, result     MULT a, b, result
    INV a, result        JUMP label           STOP

A line may start with a label, as `again:` or `12.`, and `;` starts a comment. The end is a STOP.
"""

import operator
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lutlock_driver.curves import Curve
from lutlock_fpga.microcode.graph import Block, CompileError
from lutlock_fpga.microcode.storage import Variable
from lutlock_fpga.papers.research.device import ResearchDevice
from lutlock_fpga.papers.research.program import ResearchProgram

_ARITHMETIC = {"ADD": operator.add, "SUB": operator.sub, "MULT": operator.mul}
_OPERANDS = {**dict.fromkeys(_ARITHMETIC, "a, b, r"), "INV": "a, r", "JUMP": "label", "STOP": ""}
_LINE = re.compile(r"\s*(?:(\w+)\s*[:.])?\s*(\S*)(.*)")


@dataclass(frozen=True)
class Statement:
    line: int
    label: str | None
    mnemonic: str
    """Empty, on a line with only a label."""
    operands: list[str]

    @property
    def computes(self) -> bool:
        return len(self.operands) > 1


def run(
    device: ResearchDevice,
    curve: Curve,
    source: str,
    values: Mapping[str, int],
    outputs: Sequence[str] = (),
) -> tuple[dict[str, int], int]:
    """The outputs, which by default are all that it writes, and the cycles that it took."""
    if not (statements := list(_parse(source))):
        raise CompileError("the program has no instructions")
    if outside := [name for name, value in values.items() if not 0 <= value < curve.p]:
        raise ValueError(f"{outside[0]} is not in 0 … p - 1 for {curve.name}")
    written = _check(statements, values)
    if unknown := [name for name in outputs if name not in written and name not in values]:
        raise CompileError(f"the program never writes {unknown[0]}")
    outputs = outputs or written

    program = ResearchProgram(device.datapath, curve)
    variables: dict[str, Variable] = defaultdict(program.storage.variable)
    for name in values:
        program.read(variables[name])
    blocks, end = {each.label: Block() for each in statements if each.label}, Block()
    for each in statements:
        program.label(blocks[each.label] if each.label else Block())
        if each.computes:
            *sources, result = (variables[name] for name in each.operands)
            a, *b = map(program.get, sources)
            if each.mnemonic == "INV":
                program.set(result, *program.divide([(program.number(1), a)]))
            else:
                program.set(result, _ARITHMETIC[each.mnemonic](a, *b))
        elif each.mnemonic:
            program.jump(blocks[each.operands[0]] if each.operands else end)
    program.label(end)
    for name in outputs:
        program.write(variables[name])
    program.stop()
    outcome = device.run(program, list(values.values()))
    return dict(zip(outputs, outcome.outputs, strict=True)), outcome.cycles


def _parse(source: str) -> Iterator[Statement]:
    for number, line in enumerate(source.splitlines(), start=1):
        match = _LINE.fullmatch(line.partition(";")[0])
        assert match  # Every part of it is optional.
        label, mnemonic, operands = match[1], match[2].upper(), match[3].replace(",", " ").split()
        if mnemonic and mnemonic not in _OPERANDS:
            raise CompileError(f"line {number}: {match[2]!r} is not one of {', '.join(_OPERANDS)}")
        if len(operands) != len((wanted := _OPERANDS.get(mnemonic, "")).split()):
            raise CompileError(f"line {number}: {mnemonic} takes {wanted or 'no operands'}")
        if label or mnemonic:
            yield Statement(number, label, mnemonic, operands)


def _check(statements: Sequence[Statement], values: Mapping[str, int]) -> list[str]:
    """No jump has a condition, so there is one path to follow. Returns the names written on it."""
    places: dict[str, int] = {}
    for place, each in enumerate(statements):
        if each.label and places.setdefault(each.label, place) != place:
            raise CompileError(f"line {each.line}: the label {each.label} is used twice")
    for each in statements:
        if each.mnemonic == "JUMP" and each.operands[0] not in places:
            raise CompileError(f"line {each.line}: there is no label {each.operands[0]}")

    written: dict[str, None] = {}
    visited, place = set(), 0
    while place < len(statements) and (each := statements[place]).mnemonic != "STOP":
        if place in visited:
            raise CompileError(f"line {each.line}: the program comes back here, and never stops")
        visited.add(place)
        if each.computes:
            for name in each.operands[:-1]:
                if name not in values and name not in written:
                    raise CompileError(f"line {each.line}: {name} has no value")
            written[each.operands[-1]] = None
        place = places[each.operands[0]] if each.mnemonic == "JUMP" else place + 1
    return list(written)
