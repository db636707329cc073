"""Programs in the thesis's notation, on the RTL of its units."""

import operator
import random

import pytest

from lutlock_driver.curves import P192, P224, P256, P384, P521
from lutlock_fpga import design
from lutlock_fpga.microcode.graph import CompileError
from lutlock_fpga.papers import thesis
from lutlock_fpga.papers.__main__ import main
from lutlock_fpga.papers.configurations import CONFIGURATIONS
from lutlock_fpga.papers.research.device import simulated

OPERATIONS = {"ADD": operator.add, "SUB": operator.sub, "MULT": operator.mul}


@pytest.fixture(scope="module")
def device():
    with simulated(CONFIGURATIONS["ananyi_jacobian_p256"].datapath) as device:
        yield device


@pytest.mark.parametrize("curve", [P192, P224, P256, P384, P521], ids=lambda curve: curve.name)
def test_a_random_program_agrees_with_python(device, curve):
    rng, p = random.Random(curve.name), curve.p
    given = {"A": rng.randrange(p), "B": rng.randrange(p), "C": p - 1, "D": 1}
    held, lines = dict(given), []
    for _ in range(30):
        mnemonic, (a, b, result) = rng.choice([*OPERATIONS, "INV"]), rng.choices([*held], k=3)
        if mnemonic == "INV":
            lines.append(f"INV {a}, {result}")
            held[result] = pow(held[a], p - 2, p)
        else:
            lines.append(f"{mnemonic} {a}, {b}, {result}")
            held[result] = OPERATIONS[mnemonic](held[a], held[b]) % p
    assert thesis.run(device, curve, "\n".join(lines), given, [*held])[0] == held


def test_jumps_and_stops_however_they_are_written(device):
    source = """
        1.\tJUMP 4   ; forward
        2. mult  X,X,X\r
        3. STOP
        4. ADD X, X, X
        back: Jump 2
        SUB X, X, X
    """
    assert thesis.run(device, P192, source, {"X": 3})[0] == {"X": 36}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("STOP\nDIV X, X, X", "line 2: 'DIV' is not one of ADD"),
        ("; nothing", "has no instructions"),
        ("ADD X, X", "line 1: ADD takes a, b, r"),
        ("STOP X", "line 1: STOP takes no operands"),
        ("ADD X, Y, X", "line 1: Y has no value"),
        ("JUMP on\nADD X, X, Y\non: ADD Y, Y, X", "line 3: Y has no value"),
        ("JUMP away", "line 1: there is no label away"),
        ("a: STOP\na: STOP", "line 2: the label a is used twice"),
        ("a: ADD X, X, X\nJUMP a", "line 1: the program comes back here"),
        ("\n".join(f"ADD X, X, T{i}" for i in range(22)), "the outputs take more than"),
    ],
)
def test_mistakes_are_named(device, source, message):
    with pytest.raises(CompileError, match=message):
        thesis.run(device, P192, source, {"X": 3})


def test_a_value_must_be_a_residue_and_an_output_must_exist(device):
    with pytest.raises(ValueError, match="X is not in"):
        thesis.run(device, P192, "ADD X, X, X", {"X": P192.p})
    with pytest.raises(CompileError, match="never writes Z"):
        thesis.run(device, P192, "ADD X, X, X", {"X": 1}, ["Z"])


SLOPE = "assemble", str(design.RTL.parent / "examples" / "slope.txt")
POINTS = "X1=1", "Y1=8", "X2=3", "Y2=2"
OPTIONS = "--curve", "P-192", "--show", "Run,Slope"


@pytest.mark.parametrize("words", [(*POINTS, *OPTIONS), (*OPTIONS, *POINTS)])
def test_the_command_takes_its_options_before_or_after_the_values(words, capsys):
    main([*SLOPE, *words])
    assert capsys.readouterr().out.splitlines()[:-1] == ["Run = 2", f"Slope = {P192.p - 3:x}"]


def test_the_command_says_which_name_has_two_values():
    with pytest.raises(SystemExit, match="X2 is given two values"):
        main([*SLOPE, *POINTS, "X2=4"])
