"""What the warden's assembler refuses."""

import pytest

from lutlock_fpga.microcode.graph import CompileError, LeakError
from lutlock_fpga.warden import isa
from lutlock_fpga.warden.isa import Op
from lutlock_fpga.warden.program import Label, Program
from lutlock_fpga.warden.strings import CONTROLS, CORE_REPLY, DIGEST, REPLY, ROOT_STORE, Zone

_ZONE = Zone(range(64))
SECRET, PUBLIC = _ZONE.new(8), _ZONE.new(8, secret=False)


@pytest.mark.parametrize(
    "write",
    [
        *(
            lambda p, s=source: p.move(REPLY[:8], s[:8])
            for source in (SECRET, ROOT_STORE, DIGEST, CORE_REPLY)
        ),
        lambda p: p.combine(Op.XOR, PUBLIC, PUBLIC, SECRET),
        lambda p: p.combine(Op.CIPHER, PUBLIC, bytes(8)),
        lambda p: p.combine(Op.DECRYPT, PUBLIC, PUBLIC),
        lambda p: p.move(CONTROLS["length"], SECRET[0]),
        lambda p: p.jump(Label(), p.is_zero(SECRET)),
        lambda p: p.jump(Label(), ~p.below(PUBLIC, SECRET)),
        lambda p: p.select(p.below(SECRET, PUBLIC), PUBLIC, then=PUBLIC, otherwise=bytes(8)),
    ],
)
def test_a_leak_is_refused(write):
    with pytest.raises(LeakError):
        write(Program())


def test_a_secret_may_be_encrypted_or_chosen_by():
    p = Program()
    p.combine(Op.ENCRYPT, REPLY[:8], SECRET)
    p.select(p.below(SECRET, PUBLIC), SECRET, then=PUBLIC, otherwise=SECRET)
    assert [each.op for each in p.assemble().instructions] == [Op.ENCRYPT, Op.SUBTRACT, Op.SELECT]


def nest(p, depth):
    if depth:
        p.call(nest, p, depth - 1)


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        (lambda p: p.move(SECRET, bytes(7)), "do not match"),
        (lambda p: p.move(SECRET[:9], bytes(9)), "has no byte"),
        (lambda p: p.move(p.constant(1), 2), "not writable"),
        (lambda p: p.jump(p.label(), (p.is_zero(PUBLIC), p.zero(PUBLIC))[0]), "just before"),
        (lambda p: p.jump(Label()), "never placed"),
        (lambda p: nest(p, isa.STACK_DEPTH + 1), "deeper than the stack"),
        (lambda p: p.constant(bytes(len(isa.CONSTANTS) + 1)), "out of constants"),
    ],
)
def test_a_mistake_is_refused(write, reason):
    def assemble():
        p = Program()
        write(p)
        p.assemble()

    with pytest.raises(CompileError, match=reason):
        assemble()
