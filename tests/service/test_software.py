import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lutlock_driver.curves import CURVES, SECP256K1
from lutlock_service.backends import secp256k1, software
from tests.service.peer import Peer

N = SECP256K1.n
LAMBDA = 0x5363AD4CC05C30E0A5261C028812645A122E22EA20816678DF02967C1B23BD72
scalars = st.integers(1, N - 1)


@settings(derandomize=True, deadline=None)
@given(scalars, scalars)
@example(1, 2)
@example(N - 1, N - 2)
@example(LAMBDA, N - LAMBDA)
@example(153, 1)  # The secret's first byte is zero.
def test_agrees_with_openssl(ours, theirs):
    scalar, peer = ours.to_bytes(32), Peer(theirs)
    assert secp256k1.public_key(scalar).hex() == Peer(ours).public_key
    shared = secp256k1.ecdh(scalar, bytes.fromhex(peer.public_key))
    assert "04" + shared.hex() == Peer(ours * theirs % N).public_key


def test_the_papers_example(vectors):
    case = json.loads((vectors / "li-2023-secp256k1.json").read_text())["ecdh"]
    shared = secp256k1.ecdh(bytes.fromhex(case["alice_private"]), bytes.fromhex(case["bob_public"]))
    assert "04" + shared.hex() == case["shared_point"]


@pytest.mark.parametrize("scalar", [bytes(32), N.to_bytes(32), b"\x01" * 31, b"\x01" * 33])
def test_a_bad_scalar_gives_no_point(scalar):
    with pytest.raises(ValueError, match="scalar"):
        secp256k1.ecdh(scalar, bytes.fromhex(Peer().public_key))
    with pytest.raises(ValueError, match="scalar"):
        secp256k1.public_key(scalar)


def test_a_bad_point_gives_no_point():
    with pytest.raises(ValueError, match="not on the curve"):
        secp256k1.ecdh(b"\x01" * 32, b"\x04" + b"\x01" * 64)


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
def test_random_scalars_use_every_bit_of_the_order(curve):
    drawn = {int.from_bytes(software.random_scalar(curve)) for _ in range(200)}
    assert len(drawn) == 200
    assert all(0 < scalar < curve.n for scalar in drawn)
    for bit in range(curve.n.bit_length()):
        assert {scalar >> bit & 1 for scalar in drawn} == {0, 1}
