"""Private keys under a passphrase (RFC 5958, RFC 8018, RFC 7914).

A key names its own KDF's cost, so that is checked before any work. The loader then holds the
interpreter's lock throughout, so it runs in a process of its own, one at a time for each worker.
"""

import asyncio
import base64
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from cryptography.hazmat import asn1
from cryptography.x509 import ObjectIdentifier

from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.reader import unlock_process
from lutlock_service.keys.reader.findings import Locked, Unreadable, other_curve

MOST_ITERATIONS = 2_000_000
MOST_SCRYPT_WORK = 2**21
"""N·r·p of geth's standard keystore, which takes 256 MiB."""
MOST_SCRYPT_BLOCKS = 1024
"""r·p. With a small N, scrypt's first and last steps would outweigh the rest."""
LONGEST_SECONDS = 10
MOST_IN_LINE = 8
"""Keys that one worker is decrypting or has waiting."""

_PBES2 = ObjectIdentifier("1.2.840.113549.1.5.13")
_SCRYPT = ObjectIdentifier("1.3.6.1.4.1.11591.4.11")
_UNLOCK = (sys.executable, "-P", unlock_process.__file__)
_UNSUPPORTED = "uses a cipher or a KDF that is not supported. `openssl pkey -aes256` converts it"
_COSTLY = (
    f"has a KDF beyond the limit of {MOST_ITERATIONS:,} iterations, or for scrypt of N·r·p = "
    f"{MOST_SCRYPT_WORK:,} and r·p = {MOST_SCRYPT_BLOCKS:,}. Encrypt it again at its tool's default"
)

_one_at_a_time = ThreadPoolExecutor(1, "unlock")
_places = threading.BoundedSemaphore(MOST_IN_LINE)


@asn1.sequence
class _Algorithm:
    kind: ObjectIdentifier
    parameters: asn1.TLV


@asn1.sequence
class _EncryptedKey:
    algorithm: _Algorithm
    ciphertext: bytes


@asn1.sequence
class _Pbes2:
    kdf: _Algorithm
    cipher: _Algorithm


@asn1.sequence
class _Prf:
    kind: ObjectIdentifier
    parameters: asn1.Null | None


@asn1.sequence
class _Iterated:
    """PBKDF2's parameters. Those of PBES1 and PKCS#12 are the first two."""

    salt: bytes
    iterations: int
    key_length: int | None
    prf: _Prf | None


@asn1.sequence
class _Scrypt:
    salt: bytes
    n: int
    r: int
    p: int
    key_length: int | None


def is_pkcs8(data: bytes) -> bool:
    try:
        asn1.decode_der(_EncryptedKey, data)
    except ValueError:
        return False
    return True


async def unlock(key: Locked, passphrase: str | None) -> bytes:
    """The key as plain PKCS#8."""
    passphrase = require(passphrase or None)
    if key.dek_info:  # Its KDF is one round of MD5.
        label, headers = "EC", f"Proc-Type: 4,ENCRYPTED\nDEK-Info: {key.dek_info}\n\n"
    else:
        label, headers = "ENCRYPTED", ""
        _check_cost(key.data)
    body = base64.encodebytes(key.data).decode()
    pem = f"-----BEGIN {label} PRIVATE KEY-----\n{headers}{body}-----END {label} PRIVATE KEY-----\n"
    if plain := await _in_turn("pem", passphrase, pem):
        return plain
    raise Unreadable(
        "does not decrypt to an elliptic-curve key with that passphrase", Code.WRONG_PASSPHRASE
    )


async def derive(kdf: str, passphrase: str, salt: bytes, cost: list[int]) -> bytes:
    """32 bytes of `scrypt` or `pbkdf2`, at a cost that has been checked."""
    return await _in_turn(kdf, passphrase, salt.hex(), *cost)


def require(passphrase: str | None) -> str:
    if passphrase is None:
        raise Unreadable("is encrypted. Send its passphrase too", Code.WRONG_PASSPHRASE)
    return passphrase


def check_iterations(iterations: int) -> None:
    if not 0 < iterations <= MOST_ITERATIONS:
        raise Unreadable(_COSTLY)


def check_scrypt(n: int, r: int, p: int) -> None:
    if min(n, r, p) < 1 or n * r * p > MOST_SCRYPT_WORK or r * p > MOST_SCRYPT_BLOCKS:
        raise Unreadable(_COSTLY)


async def _in_turn(*job: str | int) -> bytes:
    if not _places.acquire(blocking=False):
        raise Refusal(Code.SERVER_BUSY, "Too many encrypted keys are being imported. Try again.")
    turn = _one_at_a_time.submit(_run, json.dumps(job).encode())
    turn.add_done_callback(lambda _: _places.release())
    return await asyncio.wrap_future(turn)


def _check_cost(data: bytes) -> None:
    try:
        kdf = asn1.decode_der(_EncryptedKey, data).algorithm
        if kdf.kind == _PBES2:
            kdf = kdf.parameters.parse(_Pbes2).kdf
        if kdf.kind == _SCRYPT:
            cost = kdf.parameters.parse(_Scrypt)
            check_scrypt(cost.n, cost.r, cost.p)
        else:
            check_iterations(kdf.parameters.parse(_Iterated).iterations)
    except ValueError:
        raise Unreadable(_UNSUPPORTED) from None


def _run(request: bytes) -> bytes:
    try:
        child = subprocess.run(_UNLOCK, input=request, capture_output=True, timeout=LONGEST_SECONDS)
    except subprocess.TimeoutExpired:
        raise Unreadable(f"took over {LONGEST_SECONDS} seconds to decrypt") from None
    if child.returncode == unlock_process.UNKNOWN_CURVE:
        raise other_curve(
            "an unknown curve or algorithm, or one given by explicit parameters, which "
            "`openssl pkey -aes256 -ec_param_enc named_curve` replaces with the curve's name"
        )
    if child.returncode != 0:
        raise Unreadable(_UNSUPPORTED)
    return child.stdout
