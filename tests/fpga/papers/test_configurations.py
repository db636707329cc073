"""One research build for each paper, through its serial port. `make papers` runs all the others."""

import json
import random
import runpy
from dataclasses import replace

import pytest

from lutlock_driver.curves import P192, P256, P384, SECP256K1
from lutlock_driver.errors import DeviceFailure
from lutlock_fpga import design
from lutlock_fpga.papers import coordinates, methods, results
from lutlock_fpga.papers.configurations import CONFIGURATIONS, ROUTED
from lutlock_fpga.papers.plan_compiler import generator_multiple
from lutlock_fpga.papers.plan_runner import points, run_plan
from lutlock_fpga.papers.research import device, wire
from lutlock_fpga.papers.research.program import ResearchProgram
from lutlock_fpga.papers.units import BY_NAME, Paper

LI, WU = CONFIGURATIONS["li_projective_ssmm"], CONFIGURATIONS["wu_p192"]
ANANYI = CONFIGURATIONS["ananyi_jacobian_p192"]
SYSTEMS = (
    *(coordinates.Affine, coordinates.Projective, coordinates.Jacobian, coordinates.Mixed),
    *(coordinates.Chudnovsky, coordinates.WuSchedules),
)


def check(configuration, scalars):
    """On a point that is not the generator, but for the method that needs it."""
    curve, fixed = configuration.curve, configuration.method is methods.fixed_base
    logarithm = 1 if fixed else random.Random(configuration.name).randrange(1, curve.n)
    point = None if fixed else generator_multiple(curve, logarithm)
    with device.simulated(configuration.datapath) as simulated:
        for scalar in scalars:
            outputs = configuration.multiply(simulated, scalar, point).outputs
            assert tuple(outputs) == generator_multiple(curve, scalar * logarithm % curve.n)


@pytest.mark.parametrize("name", ROUTED)
def test_it_agrees_with_openssl_in_the_cycles_that_are_recorded(name):
    recorded = results.recorded()[name]
    assert recorded | results.describe(CONFIGURATIONS[name]) == recorded, "run make papers"


def test_that_is_one_for_each_paper():
    assert sorted(CONFIGURATIONS[name].paper for name in ROUTED) == sorted(Paper)


def test_none_takes_over_a_tenth_more_cycles_than_its_paper():
    for name, configuration in CONFIGURATIONS.items():
        if theirs := configuration.reported.cycles:
            assert results.recorded()[name]["cycles"] <= 1.1 * theirs, name


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system.__name__)
def test_every_system_with_each_a(system):
    for curve in (SECP256K1, P256):
        check(replace(LI, curve=curve, system=system(), method=methods.naf), [0b1110101])


@pytest.mark.parametrize("system", SYSTEMS[1:], ids=lambda system: system.__name__)
def test_every_system_stays_within_the_bounds_of_rns(system):
    check(replace(WU, system=system(), method=methods.naf), [0b1110101])


@pytest.mark.parametrize(
    "method",
    [methods.right_to_left, methods.combined, methods.sliding_window, methods.fixed_base],
    ids=lambda method: method.__name__,
)
def test_methods(method):
    check(replace(ANANYI, method=method), [1, 0xC9F1_5A07])
    check(replace(ANANYI, method=method, system=coordinates.Affine()), [0x1D])


def test_a_sum_that_turns_out_to_be_a_doubling():
    check(replace(ANANYI, method=methods.naf), [P192.n - 2])


@pytest.mark.parametrize("system", SYSTEMS[:3], ids=lambda system: system.__name__)
def test_inputs_that_turn_out_equal_or_opposite_give_no_wrong_sum(system):
    plan = methods.Plan(P192.n)
    plan.add(total := plan.register(), plan.input(), plan.input())

    def add(*logarithms):
        inputs = [generator_multiple(P192, each % P192.n) for each in logarithms]
        return points(run_plan(simulated, P192, system(), plan, inputs, [total]))

    with device.simulated(ANANYI.datapath) as simulated:
        assert add(3, 4) == [generator_multiple(P192, 7)]
        for other in (3, -3):
            with pytest.raises(ValueError, match="equal or opposite"):
                add(3, other)


def test_one_build_changes_its_prime_between_programs():
    with device.simulated(ANANYI.datapath) as simulated:
        for curve in (P384, P192, P384):
            outputs = replace(ANANYI, curve=curve).multiply(simulated, 11).outputs
            assert tuple(outputs) == generator_multiple(curve, 11)


@pytest.mark.parametrize("system", [coordinates.Projective, coordinates.Jacobian])
@pytest.mark.parametrize("operation", ["add", "double"])
def test_the_formulas_give_the_very_coordinates_that_li_prints(vectors, system, operation):
    printed = json.loads((vectors / "li-2023-secp256k1.json").read_text())
    case = printed[f"{system.__name__.lower()}_{operation}"]
    inputs = [int(value, 16) for name, value in case.items() if name[0] in "PQ"]
    program = ResearchProgram(LI.datapath, SECP256K1)
    variables = [program.storage.variable() for _ in inputs]
    for variable in variables:
        program.read(variable)
    points = [tuple(map(program.get, variables[i : i + 3])) for i in range(0, len(inputs), 3)]
    for variable, element in zip(variables, getattr(system(), operation)(*points), strict=False):
        program.set(variable, element)
    for variable in variables[:3]:
        program.write(variable)
    program.stop()
    with device.simulated(LI.datapath) as simulated:
        outputs = simulated.run(program, inputs).outputs
    assert outputs == [int(case[f"R{axis}"], 16) for axis in "xyz"]


def test_bad_input_is_refused():
    with device.simulated(ANANYI.datapath) as simulated:
        for scalar in (0, P192.n):
            with pytest.raises(ValueError, match="the scalar is not in"):
                ANANYI.multiply(simulated, scalar)
        with pytest.raises(ValueError, match="not on P-192"):
            ANANYI.multiply(simulated, 1, (P192.gx, P192.gy + 1))
        with pytest.raises(ValueError, match="an input is not in"):
            ANANYI.multiply(simulated, 1, (P192.gx, P192.gy + P192.p))
        with pytest.raises(ValueError, match="cannot work on secp256k1"):
            replace(ANANYI, curve=SECP256K1).multiply(simulated, 1)
        with pytest.raises(ValueError, match="for another build"):
            simulated.run(ResearchProgram(LI.datapath, P192))
        with pytest.raises(ValueError, match="reads 0 numbers, not 1"):
            simulated.run(ResearchProgram(ANANYI.datapath, P192), [1])
        for opcode, payload, status in ((wire.Opcode.LOAD, bytes(6), "0x03"), (2, b"", "0x02")):
            with pytest.raises(DeviceFailure, match=status):
                simulated.call(opcode, payload)


@pytest.mark.parametrize(
    ("configuration", "changes", "message"),
    [
        (WU, {"multipliers": 2}, "only one wu_multiplier"),
        (LI, {"multiplier": BY_NAME["islam_design_2"]}, "only one islam_design_2"),
        (WU, {"divider": BY_NAME["li_divider"]}, "cannot divide in RNS"),
        (WU, {"width": 224}, "has bases only for"),
        (LI, {"multiplier": BY_NAME["li_divider"]}, "li_divider is no multiplier"),
        (LI, {"divider": BY_NAME["li_imm"]}, "li_imm is no divider"),
        (LI, {"multipliers": 0}, "must be a multiplier"),
        (LI, {"dividers": 3}, "is 1 or 2"),
    ],
)
def test_units_that_cannot_work_together_are_refused(configuration, changes, message):
    with pytest.raises(ValueError, match=message):
        replace(configuration.datapath, **changes)


def test_the_elgamal_example(capsys):
    runpy.run_path(str(design.RTL.parent / "examples" / "elgamal.py"), run_name="__main__")
    printed = dict(line.split() for line in capsys.readouterr().out.splitlines())
    assert printed["decrypted"] == printed["message"] != printed["encrypted"]
