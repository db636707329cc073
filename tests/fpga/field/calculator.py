"""Small programs that put the field units to work, in place of the device's own."""

from dataclasses import dataclass

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import P521, SECP256K1
from lutlock_fpga import profiles
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.microcode.program import Field, Program
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.simulator import bench


@dataclass(frozen=True)
class Calculator:
    profile: Profile
    signed_modulus: int
    """A Montgomery multiplier can be given either sign."""

    def __str__(self):
        modulus = self.signed_modulus
        return f"{self.profile.label}-{modulus.bit_length()}-{modulus % 2**WORD_BITS:04x}"

    @property
    def modulus(self):
        return abs(self.signed_modulus)

    @property
    def size(self):
        """Of an operand, in bytes."""
        return -(-self.modulus.bit_length() // WORD_BITS) * WORD_BITS // 8

    @property
    def ones(self):
        return 256**self.size - 1

    @property
    def units(self):
        units = profiles.BUILDS[self.profile].units
        return units.for_modulus(self.signed_modulus) if units.digits else units

    def compiled(self, body):
        """An image whose one command replies with the values that `body(program)` returns."""
        program = Program(profiles.BUILDS[self.profile].units)
        program.label(program.on_command)
        if self.units.digits:
            program.use_modulus(self.signed_modulus)
        for index, value in enumerate(body(program)):
            program.store(value, self.field(index))
        program.label(program.on_cleanup)
        program.wipe_and_finish()
        return assemble(program)

    def field(self, index):
        return Field(index * self.size, self.size)

    def operand(self, program, index):
        """Any bits of the request, reduced or not."""
        return program.lift(program.value(program.load(self.field(index))))

    def run(self, body, rows):
        """The RTL's results for each row of operands.

        The interpreter must agree on the first, and so shows that no row can overflow.
        """
        image = self.compiled(body)
        commands = [(0, b"".join(each.to_bytes(self.size) for each in row)) for row in rows]
        model = interpreter.run(image, *commands[0])
        results = bench.run(bench.build(self.profile), image, commands)
        assert (results[0].status, results[0].reply) == (model.status, model.reply)
        return results

    def calculate(self, body, rows):
        results = self.run(body, rows)
        assert {result.status for result in results} == {Status.OK}
        return [self.integers(result.reply) for result in results]

    def integers(self, reply):
        return [int.from_bytes(reply[i : i + self.size]) for i in range(0, len(reply), self.size)]


FOLDING = Calculator(Profile.FAST, SECP256K1.p)
SERIAL = Calculator(Profile.NODSP, SECP256K1.p)
WIDEST = Calculator(Profile.MULTI, P521.p)
