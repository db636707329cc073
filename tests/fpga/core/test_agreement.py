"""The core's RTL, the interpreter, the software backend and OpenSSL give the same points."""

import itertools
import json
import re

import pytest

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import P256, P521, SECP256K1, UNCOMPRESSED
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.profiles import BUILDS
from lutlock_fpga.programs import fast
from lutlock_fpga.simulator import bench
from lutlock_service.backends import software

from . import cases
from .cases import Case, encoded, multiple, random_case
from .subjects import FAST, NODSP, SLOW_MODULUS, each_curve, on


@pytest.fixture
def agreed(profile, image):
    """Gives each case to all four, and returns the RTL's results."""
    program = bench.build(profile)
    # The RTL also counts the cycles in which its first instruction is on its way.
    overhead = bench.run(program, image, [(0, b"")])[0].cycles
    overhead -= len(interpreter.run(image, 0, b"").addresses)

    def agreed(*listed):
        results = bench.run(program, image, [case.command for case in listed])
        for case, rtl in zip(listed, results, strict=True):
            model = interpreter.run(image, *case.command)
            assert (rtl.status, model.status) == (Status.OK, Status.OK), case
            assert rtl.reply == model.reply == case.answer, case
            assert rtl.reply.startswith(by_software(case)), case
            assert rtl.cycles == len(model.addresses) + overhead, case
        return results

    return agreed


def by_software(case):
    """On a NIST curve, an ECDH gives only x."""
    curve, scalar = case.curve, encoded(case.curve, case.scalar)
    if case.peer:
        return software.ecdh(curve, scalar, UNCOMPRESSED + encoded(curve, *case.peer))
    return software.public_key(curve, scalar).removeprefix(UNCOMPRESSED)


def both(case):
    return case, case._replace(peer=None)


def giving(secret, case):
    """The peer is the wanted secret divided by the scalar."""
    return case._replace(peer=multiple(case.curve, pow(case.scalar, -1, case.curve.n), secret))


@on(FAST, SLOW_MODULUS, NODSP)
def test_the_papers_example(agreed, curve, vectors, rng):
    example = json.loads((vectors / "li-2023-secp256k1.json").read_text())["ecdh"]
    given = {name: bytes.fromhex(value) for name, value in example.items()}
    for me, other in itertools.permutations(("alice", "bob")):
        scalar, point = int.from_bytes(given[f"{me}_private"]), given[f"{other}_public"][1:]
        peer = int.from_bytes(point[: curve.size]), int.from_bytes(point[curve.size :])
        case = Case(curve, scalar, peer, random_case(rng, curve).randomness)
        shared, public = agreed(*both(case))
        assert UNCOMPRESSED + shared.reply == given["shared_point"]
        assert UNCOMPRESSED + public.reply == given[f"{me}_public"]


@on(*((Profile.MULTI, each) for each in BUILDS[Profile.MULTI].curves if each != SECP256K1))
def test_one_of_nists_cases(agreed, curve, vectors, rng):
    section = (vectors / "nist-ecc-cdh.txt").read_text().split(f"[{curve.name}]")[1].split("[")[0]
    text = rng.choice(section.split("COUNT")[1:])
    given = {name: int(value, 16) for name, value in re.findall(r"(\w+) = (\w+)", text)}
    peer = given["QCAVSx"], given["QCAVSy"]
    case = random_case(rng, curve)._replace(scalar=given["dIUT"], peer=peer)
    shared, public = agreed(*both(case))
    assert shared.reply[: curve.size] == encoded(curve, given["ZIUT"])
    assert public.reply == encoded(curve, given["QIUTx"], given["QIUTy"])


@each_curve
def test_random_cases(agreed, curve, some, rng):
    for case in some([random_case(rng, curve) for _ in range(20)], 1):
        agreed(*both(case))


@each_curve
def test_edge_scalars_under_extreme_randomness(agreed, curve, some, rng):
    ends = zip((1, curve.n - 1), cases.UNIT_BLINDING, strict=True)
    extremes = cases.EDGE_RANDOMNESS[0], cases.EDGE_RANDOMNESS[-1]
    drawn = ((k, each) for each in extremes for k in some(cases.edge_scalars(curve), 1))
    for scalar, randomness in [*ends, *drawn]:
        agreed(random_case(rng, curve)._replace(scalar=scalar, randomness=randomness))


@on(FAST)
def test_the_longest_halves_under_the_most_extreme_blinding(agreed, curve, rng):
    for scalar, randomness in itertools.product(cases.GLV_SCALARS, cases.EDGE_RANDOMNESS[::2]):
        case = random_case(rng, curve, rng.choice((Opcode.ECDH, Opcode.PUBLIC_KEY)))
        agreed(case._replace(scalar=scalar, randomness=randomness))


@each_curve
def test_peers_and_secrets_with_an_edge_coordinate(agreed, curve, some, rng):
    """The least x, which is nearly all leading zeros, and the greatest are always among them."""
    least, *others, greatest = cases.edge_points(curve)
    assert encoded(curve, *least).startswith(bytes(curve.size - 1))
    for point in (least, greatest, *some(others, 0)):
        case = random_case(rng, curve)
        _, reply = agreed(case._replace(peer=point), giving(point, case))
        assert reply.reply == encoded(curve, *point)


@each_curve
def test_the_core_refuses_by_itself_and_then_carries_on(profile, image, curve, rng):
    case = random_case(rng, curve)
    refusals = cases.refusals(case, BUILDS[profile].curves)
    commands = [command for command, _ in refusals.values()]
    *refused, last = bench.run(bench.build(profile), image, [*commands, case.command])
    for (name, (command, status)), rtl in zip(refusals.items(), refused, strict=True):
        assert (rtl.status, rtl.reply) == (status, b""), name
        assert interpreter.run(image, *command).status == status, name
    assert last.reply == case.answer


@pytest.mark.parametrize(
    ("profile", "curve", "opcode", "aim"),
    [
        (*FAST, Opcode.ECDH, 12_000),
        (*FAST, Opcode.PUBLIC_KEY, 4_500),
        (Profile.MULTI, P256, Opcode.ECDH, 100_000),
        (Profile.MULTI, P521, Opcode.ECDH, 600_000),
    ],
    ids=lambda each: getattr(each, "name", None),
)
def test_a_command_is_within_its_cycles(agreed, curve, opcode, aim, rng):
    (reply,) = agreed(random_case(rng, curve, opcode))
    assert reply.cycles <= aim


@on(FAST)
def test_the_unblinded_benchmark_computes_the_same_within_its_cycles(image, curve, rng):
    unblinded = assemble(fast.build(image.units, blinded=False))
    scalars = cases.edge_scalars(curve) + cases.GLV_SCALARS
    listed = [each for k in scalars for each in both(random_case(rng, curve)._replace(scalar=k))]
    results = bench.run(bench.build(), unblinded, [case.command for case in listed])
    assert [result.reply for result in results] == [case.answer for case in listed]
    assert max(result.cycles for result in results) <= 8_500
