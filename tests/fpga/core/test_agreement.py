"""The RTL over its UART, the interpreter, the software backend and OpenSSL give the same points."""

import itertools
import json
import random

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from lutlock_driver.commands import Opcode, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.device import UNCOMPRESSED, Device
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.programs import fast
from lutlock_fpga.simulator import bench, launcher
from lutlock_service.backends.software import Software

from . import cases
from .cases import SIZE, Case, N, encoded, random_case

pytestmark = pytest.mark.anyio


@pytest.fixture
def rng():
    return random.Random(0)


@pytest.fixture
async def device():
    with launcher.child() as simulator:
        device = await Device.open(simulator.url, deadline=60)
        yield device
        await device.close()


@pytest.fixture
async def agreed(device, image):
    """Gives each case to all four, and returns the points on which they agree."""
    # The RTL also counts the cycles in which its first instruction is on its way.
    overhead = (await device.call(Opcode.INFO)).cycles
    overhead -= len(interpreter.run(image, Opcode.INFO, b"").addresses)

    async def agreed(*listed):
        points = []
        for case in listed:
            reply = await device.call(*case.command)
            model = interpreter.run(image, *case.command)
            assert (reply.status, model.status) == (Status.OK, Status.OK), case
            assert reply.payload == model.reply == await by_software(case), case
            by_openssl = openssl(case)
            assert reply.payload[: len(by_openssl)] == by_openssl, case
            assert reply.cycles == len(model.addresses) + overhead, case
            points.append(reply.payload)
        return points

    return agreed


async def by_software(case):
    scalar = encoded(case.scalar)
    if case.peer:
        point = await Software().ecdh(SECP256K1, scalar, UNCOMPRESSED + encoded(*case.peer))
    else:
        point = await Software().public_key(SECP256K1, scalar)
    return point.removeprefix(UNCOMPRESSED)


def openssl(case):
    """OpenSSL gives only the x of an ECDH."""
    key = ec.derive_private_key(case.scalar, ec.SECP256K1())
    if not case.peer:
        return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)[1:]
    peer = ec.EllipticCurvePublicNumbers(*case.peer, ec.SECP256K1()).public_key()
    return key.exchange(ec.ECDH(), peer)


def point(data):
    return int.from_bytes(data[-2 * SIZE : -SIZE]), int.from_bytes(data[-SIZE:])


def both(case):
    return case, case._replace(peer=None)


async def test_the_papers_example(agreed, vectors, rng):
    example = json.loads((vectors / "li-2023-secp256k1.json").read_text())["ecdh"]
    given = {name: bytes.fromhex(value) for name, value in example.items()}
    for me, other in itertools.permutations(("alice", "bob")):
        scalar, peer = int.from_bytes(given[f"{me}_private"]), point(given[f"{other}_public"])
        shared, public = await agreed(*both(Case(scalar, peer, random_case(rng).randomness)))
        assert UNCOMPRESSED + shared == given["shared_point"]
        assert UNCOMPRESSED + public == given[f"{me}_public"]


async def test_random_cases(agreed, rng):
    for _ in range(40):
        await agreed(*both(random_case(rng)))


async def test_edge_scalars(agreed, rng):
    for scalar in cases.EDGE_SCALARS:
        case = random_case(rng)._replace(scalar=scalar)
        await agreed(*both(case), *both(case._replace(randomness=cases.EDGE_RANDOMNESS[0])))


async def test_the_longest_halves_under_the_most_extreme_blinding(agreed, rng):
    for scalar in cases.GLV_SCALARS:
        for randomness in cases.EDGE_RANDOMNESS:
            opcode = rng.choice((Opcode.ECDH, Opcode.PUBLIC_KEY))
            await agreed(random_case(rng, opcode)._replace(scalar=scalar, randomness=randomness))


async def test_peers_with_an_edge_coordinate(agreed, rng):
    await agreed(*(random_case(rng)._replace(peer=peer) for peer in cases.EDGE_POINTS))


async def test_secrets_with_an_edge_coordinate_or_leading_zeros(agreed, rng):
    """Each peer is the wanted secret divided by the scalar."""
    assert encoded(*cases.EDGE_POINTS[0]).startswith(bytes(SIZE - 1))
    for secret in cases.EDGE_POINTS:
        case = random_case(rng)
        peer = point(case._replace(scalar=pow(case.scalar, -1, N), peer=secret).answer)
        assert await agreed(case._replace(peer=peer)) == [encoded(*secret)]


async def test_the_core_refuses_by_itself_and_then_carries_on(device, agreed, image, rng):
    case = random_case(rng)
    for name, (command, status) in cases.refusals(case).items():
        reply = await device.call(*command)
        assert (reply.status, reply.payload) == (status, b""), name
        assert interpreter.run(image, *command).status == status, name
    await agreed(case)


def test_the_unblinded_benchmark_computes_the_same(image, rng):
    unblinded = assemble(fast.build(image.units, blinded=False))
    scalars = cases.EDGE_SCALARS + cases.GLV_SCALARS
    listed = [each for k in scalars for each in both(random_case(rng)._replace(scalar=k))]
    results = bench.run(bench.build(), unblinded, [case.command for case in listed])
    assert [result.reply for result in results] == [case.answer for case in listed]
