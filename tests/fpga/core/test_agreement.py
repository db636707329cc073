"""The RTL over its UART, the interpreter, the software backend and OpenSSL give the same points."""

import asyncio
import itertools
import json
import re

import pytest

from lutlock_driver.commands import Opcode, Profile, Status
from lutlock_driver.curves import P256, P521, SECP256K1, UNCOMPRESSED
from lutlock_driver.device import Device
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.profiles import BUILDS
from lutlock_fpga.programs import fast
from lutlock_fpga.simulator import bench, launcher
from lutlock_service.backends import software

from . import cases
from .cases import Case, encoded, multiple, random_case
from .subjects import FAST, SLOW_MODULUS, each_curve, on

pytestmark = pytest.mark.anyio


@pytest.fixture
async def device(profile):
    with launcher.child(profile) as simulator:
        device = await Device.open(simulator.url, deadline=60)
        yield device
        await device.close()


@pytest.fixture
async def agreed(device, image):
    """Gives each case to all four, and returns the RTL's replies."""
    # The RTL also counts the cycles in which its first instruction is on its way.
    overhead = (await device.call(Opcode.INFO)).cycles
    overhead -= len(interpreter.run(image, Opcode.INFO, b"").addresses)

    async def agreed(*listed):
        replies = []
        for case in listed:
            reply, model = await asyncio.gather(
                device.call(*case.command), asyncio.to_thread(interpreter.run, image, *case.command)
            )
            assert (reply.status, model.status) == (Status.OK, Status.OK), case
            assert reply.payload == model.reply == case.answer, case
            assert reply.payload.startswith(by_software(case)), case
            assert reply.cycles == len(model.addresses) + overhead, case
            replies.append(reply)
        return replies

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


@on(FAST, SLOW_MODULUS)
async def test_the_papers_example(agreed, curve, vectors, rng):
    example = json.loads((vectors / "li-2023-secp256k1.json").read_text())["ecdh"]
    given = {name: bytes.fromhex(value) for name, value in example.items()}
    for me, other in itertools.permutations(("alice", "bob")):
        scalar, point = int.from_bytes(given[f"{me}_private"]), given[f"{other}_public"][1:]
        peer = int.from_bytes(point[: curve.size]), int.from_bytes(point[curve.size :])
        case = Case(curve, scalar, peer, random_case(rng, curve).randomness)
        shared, public = await agreed(*both(case))
        assert UNCOMPRESSED + shared.payload == given["shared_point"]
        assert UNCOMPRESSED + public.payload == given[f"{me}_public"]


@on(*((Profile.MULTI, each) for each in BUILDS[Profile.MULTI].curves if each != SECP256K1))
async def test_one_of_nists_cases(agreed, curve, vectors, rng):
    section = (vectors / "nist-ecc-cdh.txt").read_text().split(f"[{curve.name}]")[1].split("[")[0]
    text = rng.choice(section.split("COUNT")[1:])
    given = {name: int(value, 16) for name, value in re.findall(r"(\w+) = (\w+)", text)}
    peer = given["QCAVSx"], given["QCAVSy"]
    case = random_case(rng, curve)._replace(scalar=given["dIUT"], peer=peer)
    shared, public = await agreed(*both(case))
    assert shared.payload[: curve.size] == encoded(curve, given["ZIUT"])
    assert public.payload == encoded(curve, given["QIUTx"], given["QIUTy"])


@each_curve
async def test_random_cases(agreed, curve, some, rng):
    for case in some([random_case(rng, curve) for _ in range(20)], 1):
        await agreed(*both(case))


@each_curve
async def test_edge_scalars_under_extreme_randomness(agreed, curve, some, rng):
    ends = zip((1, curve.n - 1), cases.UNIT_BLINDING, strict=True)
    extremes = cases.EDGE_RANDOMNESS[0], cases.EDGE_RANDOMNESS[-1]
    drawn = ((k, each) for each in extremes for k in some(cases.edge_scalars(curve), 1))
    for scalar, randomness in [*ends, *drawn]:
        await agreed(random_case(rng, curve)._replace(scalar=scalar, randomness=randomness))


@on(FAST)
async def test_the_longest_halves_under_the_most_extreme_blinding(agreed, curve, rng):
    for scalar, randomness in itertools.product(cases.GLV_SCALARS, cases.EDGE_RANDOMNESS[::2]):
        case = random_case(rng, curve, rng.choice((Opcode.ECDH, Opcode.PUBLIC_KEY)))
        await agreed(case._replace(scalar=scalar, randomness=randomness))


@each_curve
async def test_peers_and_secrets_with_an_edge_coordinate(agreed, curve, some, rng):
    """The least x, which is nearly all leading zeros, and the greatest are always among them."""
    least, *others, greatest = cases.edge_points(curve)
    assert encoded(curve, *least).startswith(bytes(curve.size - 1))
    for point in (least, greatest, *some(others, 0)):
        case = random_case(rng, curve)
        _, reply = await agreed(case._replace(peer=point), giving(point, case))
        assert reply.payload == encoded(curve, *point)


@on((Profile.MULTI, P256))
async def test_the_driver_releases_a_secret_whose_x_is_zero(device, curve, rng):
    secret = cases.with_x(curve, 0)
    case = giving(secret, random_case(rng, curve))
    peer = UNCOMPRESSED + encoded(curve, *case.peer)
    point = await device.ecdh(curve, encoded(curve, case.scalar), peer)
    assert point == UNCOMPRESSED + encoded(curve, *secret)


@each_curve
async def test_the_core_refuses_by_itself_and_then_carries_on(device, agreed, image, curve, rng):
    case = random_case(rng, curve)
    for name, (command, status) in cases.refusals(case, device.info.curves).items():
        reply = await device.call(*command)
        assert (reply.status, reply.payload) == (status, b""), name
        assert interpreter.run(image, *command).status == status, name
    await agreed(case)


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
async def test_a_command_is_within_its_cycles(agreed, curve, opcode, aim, rng):
    (reply,) = await agreed(random_case(rng, curve, opcode))
    assert reply.cycles <= aim


@on(FAST)
def test_the_unblinded_benchmark_computes_the_same_within_its_cycles(image, curve, rng):
    unblinded = assemble(fast.build(image.units, blinded=False))
    scalars = cases.edge_scalars(curve) + cases.GLV_SCALARS
    listed = [each for k in scalars for each in both(random_case(rng, curve)._replace(scalar=k))]
    results = bench.run(bench.build(), unblinded, [case.command for case in listed])
    assert [result.reply for result in results] == [case.answer for case in listed]
    assert max(result.cycles for result in results) <= 8_500
