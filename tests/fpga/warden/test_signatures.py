"""The RTL's signatures, against libsecp256k1 and OpenSSL."""

import asyncio

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import (
    decode_dss_signature,
    encode_dss_signature,
)
from cryptography.hazmat.primitives.hashes import SHA256, SHA512

from lutlock_driver.commands import MAX_SCHNORR_MESSAGE, Command, Status
from lutlock_driver.curves import CURVES, P192, P521, SECP256K1
from lutlock_driver.keys import HostKey, Usage
from lutlock_service.backends import openssl, secp256k1, software

pytestmark = pytest.mark.anyio

N = SECP256K1.n


def random_key(rng, curve=SECP256K1, usage=Usage.SIGN):
    return HostKey(curve, rng.randrange(1, curve.n).to_bytes(curve.size), usage)


def in_der(raw):
    half = len(raw) // 2
    return encode_dss_signature(int.from_bytes(raw[:half]), int.from_bytes(raw[half:]))


async def test_ecdsa_gives_the_bytes_of_libsecp256k1(fast, rng):
    ends = [HostKey(SECP256K1, k.to_bytes(32)) for k in (1, N - 1)]
    keys = [*ends, *(random_key(rng) for _ in range(10))]
    digests = [z.to_bytes(32) for z in (0, N, N + 1, 2**256 - 1, N - 1)]
    digests += [rng.randbytes(32) for _ in keys[len(digests) :]]
    found = await asyncio.gather(*map(fast.sign_ecdsa, keys, digests, strict=True))
    for key, digest, signature in zip(keys, digests, found, strict=True):
        assert signature == secp256k1.sign_ecdsa(key.scalar, digest, random_nonce=False)
    assert {recovery_id for _, recovery_id in found} == {0, 1}
    wrapped, _ = await fast.import_key(keys[-1])
    assert await fast.sign_ecdsa(wrapped, digests[-1]) == found[-1]


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
async def test_multi_gives_the_bytes_of_software_on_each_curve(multi, curve, rng):
    key, digest = random_key(rng, curve), rng.randbytes(32)
    signature, recovery_id = await multi.sign_ecdsa(key, digest)
    if curve == SECP256K1:
        assert (signature, recovery_id) == secp256k1.sign_ecdsa(
            key.scalar, digest, random_nonce=False
        )
    else:
        der = openssl.sign_ecdsa(curve, key.scalar, digest, SHA256(), random_nonce=False)
        assert decode_dss_signature(in_der(signature)) == decode_dss_signature(der)


async def test_a_long_digest_is_cut_to_the_curve(multi, rng):
    key, digest = random_key(rng, P192), rng.randbytes(64)
    signature, _ = await multi.sign_ecdsa(key, digest)
    public = software.public_key(P192, key.scalar)
    assert openssl.verify_ecdsa(P192, public, digest, SHA512(), in_der(signature))


async def test_an_integer_longer_than_the_order_is_refused(multi, rng):
    answer = await multi.ask(Command.ECDSA, random_key(rng, P521).encoded + b"\xff" * P521.size)
    assert answer.status == Status.BAD_SCALAR


async def test_a_blob_keeps_its_key_to_random_nonces(fast, rng):
    key, digest = random_key(rng, usage=Usage.SIGN | Usage.RANDOM_NONCES), rng.randbytes(32)
    wrapped, public = await fast.import_key(key)
    signatures = [(await fast.sign_ecdsa(each, digest))[0] for each in (key, wrapped, wrapped)]
    fixed, _ = secp256k1.sign_ecdsa(key.scalar, digest, random_nonce=False)
    assert len({each[:32] for each in (fixed, *signatures)}) == 4
    assert all(secp256k1.verify_ecdsa(public, digest, in_der(each)) for each in signatures)


async def test_schnorr_signs_messages_around_each_end_of_a_block(fast, rng):
    """SHA-256 has 128 bytes before the message, and needs 9 for its padding."""
    key = random_key(rng)
    public = software.public_key(SECP256K1, key.scalar)
    messages = [
        rng.randbytes(n) for n in (0, 1, 32, 32, 55, 56, 63, 64, 119, 120, MAX_SCHNORR_MESSAGE)
    ]
    messages[3] = messages[2]
    signatures = await asyncio.gather(*(fast.sign_schnorr(key, each) for each in messages))
    assert all(
        map(secp256k1.verify_schnorr, [public] * len(messages), messages, signatures, strict=True)
    )
    assert len({each[:32] for each in signatures}) == len(messages)


async def test_taproot_signs_for_the_output_key_whatever_the_parities(fast, multi, rng):
    cases = {}
    while len(cases) < 8:
        key, root = random_key(rng), rng.choice([b"", rng.randbytes(32)])
        public = software.public_key(SECP256K1, key.scalar)
        output = secp256k1.taproot_output_key(public, root)
        cases[public[-1] & 1, output[-1] & 1, bool(root)] = key, root, output
    for device, listed in ((fast, cases.values()), (multi, [cases[1, 1, True]])):
        for key, root, output in listed:
            wrapped, _ = await fast.import_key(key)
            signature = await device.sign_schnorr(wrapped, b"message", root)
            assert secp256k1.verify_schnorr(output, b"message", signature)
