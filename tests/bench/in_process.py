"""What runs without a server: SoftHSM, bare libsecp256k1, and the disk's sync."""

import itertools
import multiprocessing
import os
import statistics
import subprocess
import time
from pathlib import Path

import pkcs11
from coincurve._libsecp256k1 import ffi, lib
from coincurve.context import GLOBAL_CONTEXT
from pkcs11 import Attribute, KeyType
from pkcs11.util.ec import encode_named_curve_parameters

from lutlock_service.backends import secp256k1

SOFTHSM = Path("/usr/lib/softhsm/libsofthsm2.so")

_PIN = "benchmark"
_PEERS = 1000
_SOFTHSM_KEYS = 20
"""Each of its operations slows as keys are added, so it is given few."""


def rate(work, seconds, *arguments, processes):
    """`work` yields once when it is ready, and then after each operation."""
    context = multiprocessing.get_context("fork")
    with context.Pool(processes, _remember, [context.Barrier(processes)]) as pool:
        return sum(pool.starmap(_rate, [(work, seconds, arguments)] * processes, chunksize=1))


def _remember(barrier):
    _rate.barrier = barrier


def _rate(work, seconds, arguments):
    operations = work(*arguments)
    next(operations)
    _rate.barrier.wait(60)
    start = time.monotonic()
    for count, _ in enumerate(operations, 1):
        if (elapsed := time.monotonic() - start) > seconds:
            return count / elapsed
    raise AssertionError("The work ended early")


def libsecp256k1_ecdh():
    """With points that are already parsed."""
    context, shared, pairs = GLOBAL_CONTEXT.ctx, ffi.new("unsigned char[32]"), []
    for _, point in _peers():
        parsed = ffi.new("secp256k1_pubkey *")
        assert lib.secp256k1_ec_pubkey_parse(context, parsed, point, len(point))
        pairs.append((parsed, secp256k1.random_scalar()))
    yield
    for point, scalar in itertools.cycle(pairs):
        assert lib.secp256k1_ecdh(context, shared, point, scalar, ffi.NULL, ffi.NULL)
        yield


def softhsm_ecdh(folder):
    """Each process has a token to itself, so that none waits for another's lock."""
    (tokens := folder / f"softhsm-{os.getpid()}").mkdir()
    os.environ["SOFTHSM2_CONF"] = str(settings := tokens.with_suffix(".conf"))
    settings.write_text(f"directories.tokendir = {tokens}\nlog.level = ERROR\n")
    set_up = ["--init-token", "--free", "--label", "bench", "--pin", _PIN, "--so-pin", _PIN]
    subprocess.run(["softhsm2-util", *set_up], check=True, capture_output=True)
    token = pkcs11.lib(str(SOFTHSM)).get_token(token_label="bench")
    readable = {Attribute.SENSITIVE: False, Attribute.EXTRACTABLE: True, Attribute.PRIVATE: False}
    with token.open(rw=True, user_pin=_PIN) as session:
        curve = {Attribute.EC_PARAMS: encode_named_curve_parameters("secp256k1")}
        domain = session.create_domain_parameters(KeyType.EC, curve, local=True)
        keys = [domain.generate_keypair(store=True) for _ in range(_SOFTHSM_KEYS)]
        pairs = zip(itertools.cycle(keys), itertools.cycle(_peers()))
        for number, ((public, private), (scalar, point)) in enumerate(pairs):
            parameters = pkcs11.KDF.NULL, None, point
            derived = private.derive_key(
                KeyType.GENERIC_SECRET, 256, mechanism_param=parameters, template=readable
            )
            secret = derived[Attribute.VALUE]
            derived.destroy()
            if number % 499 == 0:
                assert secret == secp256k1.ecdh(scalar, public[Attribute.EC_POINT][2:])[:32]
            yield


def fsync_ms(folder):
    """The median, of a page appended to a file."""
    times = []
    with (folder / "synced").open("wb", buffering=0) as file:
        for _ in range(200):
            file.write(os.urandom(4096))
            start = time.perf_counter()
            os.fsync(file)
            times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def _peers():
    scalars = [secp256k1.random_scalar() for _ in range(_PEERS)]
    return [(scalar, secp256k1.public_key(scalar)) for scalar in scalars]
