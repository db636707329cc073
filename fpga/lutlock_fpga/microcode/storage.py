"""Hands out the addresses that last for a whole program: variables, constants and tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from lutlock_fpga.microcode.graph import CompileError
from lutlock_fpga.microcode.isa import CONSTANTS, ROW_SIZE, ROWS, TABLE_SIZE, WORKING, ZERO


@dataclass(frozen=True)
class Variable:
    """A register that carries a value from block to block."""

    address: int
    secret: bool


@dataclass(frozen=True)
class Table:
    """One entry for each magnitude of a digit. Aligned, so that indexing needs no adder."""

    address: int
    by_row: bool = False

    def entry(self, index: int) -> Variable:
        return Variable(self.address + range(TABLE_SIZE)[index], secret=True)


class Storage:
    def __init__(self) -> None:
        self.free = list(WORKING)
        """What is left for temporaries."""
        self.contents = {ZERO: 0}
        self._spare_constants = list(CONSTANTS)
        self._constants = {0: ZERO}
        self._tables: dict[tuple[int, ...], Table] = {}
        self._spare_columns = list(range(ROWS.stop - ROW_SIZE, ROWS.stop, TABLE_SIZE))

    def variable(self, *, secret: bool = True) -> Variable:
        return Variable(_take(self.free, "registers"), secret)

    def table(self) -> Table:
        return Table(_take_table(self.free, "registers"))

    def constant(self, integer: int) -> int:
        if integer not in self._constants:
            self._constants[integer] = _take(self._spare_constants, "constants")
            self.contents[self._constants[integer]] = integer
        return self._constants[integer]

    def constant_table(self, entries: Sequence[int]) -> Table:
        key = tuple(entries)
        if key not in self._tables:
            self._tables[key] = Table(_take_table(self._spare_constants, "constants"))
            self._fill(self._tables[key].address, entries)
        return self._tables[key]

    def row_table(self, rows: Sequence[Sequence[int]]) -> Table:
        """A constant table that differs for each value of the loop counter."""
        if len(rows) * ROW_SIZE > len(ROWS):
            raise CompileError("out of rows")
        table = Table(_take(self._spare_columns, "row tables"), by_row=True)
        for counter, entries in enumerate(rows):
            self._fill(table.address ^ counter * ROW_SIZE, entries)
        return table

    def _fill(self, address: int, entries: Sequence[int]) -> None:
        self.contents.update(zip(range(address, address + TABLE_SIZE), entries, strict=True))


def _take(spare: list[int], what: str) -> int:
    if not spare:
        raise CompileError(f"out of {what}")
    return spare.pop(0)


def _take_table(spare: list[int], what: str) -> int:
    """Tables come off the top, which is aligned; single addresses come off the bottom."""
    if len(spare) < TABLE_SIZE:
        raise CompileError(f"out of {what}")
    address = spare[-TABLE_SIZE]
    del spare[-TABLE_SIZE:]
    return address
