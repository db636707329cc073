"""Turns a program into memory contents: schedules it, allocates registers and resolves jumps."""

import heapq
from dataclasses import dataclass, replace
from itertools import accumulate

from lutlock_fpga.microcode.graph import CompileError, Operation
from lutlock_fpga.microcode.isa import ROM_DEPTH, WRITES_REGISTER, ZERO, Instruction, Op
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.scheduler import Schedule, schedule
from lutlock_fpga.microcode.units import Units


@dataclass(frozen=True)
class Image:
    units: Units
    instructions: list[Instruction]
    constants: dict[int, int]
    """By address."""


def assemble(program: Program) -> Image:
    blocks = program.blocks
    schedules = [schedule(block, program.units) for block in blocks]
    *starts, size = accumulate((each.length for each in schedules), initial=0)
    if size > ROM_DEPTH:
        raise CompileError(f"the program has {size} instructions; the ROM holds {ROM_DEPTH}")
    address = dict(zip(blocks, starts, strict=True))
    instructions = [Instruction()] * size
    for block, timing in zip(blocks, schedules, strict=True):
        for operation, instruction in _allocate(timing, program.storage.free).items():
            if operation is block.exit and block.target:
                if block.target not in address:
                    raise CompileError("a jump goes to a label that was never placed")
                instruction = replace(instruction, number=address[block.target])
            instructions[address[block] + timing.cycles[operation]] = instruction
    return Image(program.units, instructions, program.storage.contents)


def _allocate(timing: Schedule, registers: list[int]) -> dict[Operation, Instruction]:
    """Linear scan. A temporary's register is free again once its last reader has issued."""
    order = sorted(timing.cycles, key=timing.cycles.__getitem__)
    last_reader = {source: op for op in order for source in (op.a, op.b) if source}
    free = list(registers)
    done: dict[Operation, Instruction] = {}
    for operation in order:
        instruction = operation.instruction
        if operation.a:
            instruction = replace(instruction, a=done[operation.a].dst)
        if operation.b:
            instruction = replace(instruction, b=done[operation.b].dst)
        for source in {operation.a, operation.b}:
            if source and source.instruction.dst == ZERO and last_reader[source] is operation:
                heapq.heappush(free, done[source].dst)
        if instruction.op == Op.MULTIPLY and not operation.takers:
            raise CompileError("a product is never used")
        if instruction.op in WRITES_REGISTER and instruction.dst == ZERO:
            if operation not in last_reader:
                raise CompileError(f"the result of {instruction.op.name} is never used")
            if not free:
                raise CompileError("out of registers")
            instruction = replace(instruction, dst=heapq.heappop(free))
        done[operation] = instruction
    return done
