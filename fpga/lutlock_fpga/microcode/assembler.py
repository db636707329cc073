"""Turns a program into memory contents: schedules it, allocates registers and resolves jumps."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, chain, groupby

from lutlock_fpga.microcode.graph import Block, CompileError, Operation
from lutlock_fpga.microcode.isa import DELAY_SLOTS, WRITES_REGISTER, ZERO, Instruction, Op
from lutlock_fpga.microcode.program import Program
from lutlock_fpga.microcode.scheduler import Schedule, schedule
from lutlock_fpga.microcode.units import Units

_EXIT = -1 - DELAY_SLOTS
"""Where in a block its jump lies."""


@dataclass(frozen=True)
class Image:
    units: Units
    instructions: list[Instruction]
    constants: dict[int, int]
    """By address."""


def assemble(program: Program) -> Image:
    code = [_code(block, program.storage.free) for block in program.blocks]
    *starts, size = accumulate(map(len, code), initial=0)
    if size > 1 << program.units.rom_bits:
        raise CompileError(f"the program has {size} instructions, more than the ROM holds")
    address = dict(zip(program.blocks, starts, strict=True))
    for block, instructions in zip(program.blocks, code, strict=True):
        if block.target:
            if block.target not in address:
                raise CompileError("a jump goes to a label that was never placed")
            instructions[_EXIT] = replace(instructions[_EXIT], number=address[block.target])
    return Image(program.units, list(chain(*code)), program.storage.contents)


def _code(block: Block, registers: list[int]) -> list[Instruction]:
    timing = schedule(block)
    instructions = [Instruction()] * timing.length
    for operation, instruction in _allocate(timing, registers).items():
        instructions[timing.cycles[operation]] = instruction
    if block.units.pauses:
        instructions[:_EXIT] = _with_pauses(instructions[:_EXIT])
    return instructions


def _with_pauses(instructions: list[Instruction]) -> Iterator[Instruction]:
    for idle, group in groupby(instructions, key=lambda instruction: instruction.op == Op.NOP):
        run = list(group)
        yield from [Instruction(number=len(run) - 1)] if idle else run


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
