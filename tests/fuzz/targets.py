"""What must hold of the two parsers of strangers' bytes, and inputs of our own to start from."""

import json
import re
from contextlib import suppress
from unittest.mock import patch

import base58
import bech32
import pydantic_core
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from jwcrypto.jwk import JWK

from lutlock_driver import frames
from lutlock_driver.commands import MAX_PAYLOAD
from lutlock_driver.curves import CURVES
from lutlock_driver.openssl import GROUPS
from lutlock_service.errors import Refusal
from lutlock_service.keys import reader
from lutlock_service.keys.reader import encrypted

_MARK = frames.Reply(number=2**64 - 7, status=0, payload=b"intact", cycles=7, simulated=True)
_LONGEST_FRAME = frames.REPLY_HEADER.size + MAX_PAYLOAD + 1 + frames.CRC.size


def _frame(reply):
    fields = (reply.version, reply.status, len(reply.payload), reply.simulated, reply.cycles)
    header = frames.REPLY_HEADER.pack(frames.REPLY_MAGIC, *fields, reply.number)
    return frames.seal(header, reply.payload)


def check_frames(data):
    """However noise is cut up, it gives the same replies, and hides no frame that follows it."""
    if not data:
        return
    step, stream = data[0] + 1, data[1:] + _frame(_MARK) + bytes(_LONGEST_FRAME)
    whole, decoder = list(frames.ReplyDecoder().feed(stream)), frames.ReplyDecoder()
    pieces = (stream[start : start + step] for start in range(0, len(stream), step))
    assert [found for piece in pieces for found in decoder.feed(piece)] == whole
    replies = [found for found in whole if isinstance(found, frames.Reply)]
    assert replies[-1] == _MARK
    for reply in replies:
        assert len(reply.payload) <= MAX_PAYLOAD
        assert reply.number.to_bytes(8) + reply.payload in stream


def frame_seeds():
    for length in (0, 1, 64, MAX_PAYLOAD):
        frame = _frame(frames.Reply(length, 0, b"x" * length, cycles=1, simulated=False))
        yield from (b"\x00" + frame, b"\x09" + frame[:-3] + frame)


TEXT, HEX, JSON = range(3)
"""How the rest of an input is sent. As hex, mutations reach the DER and not its base64."""


def check_key_reader(data):
    """A key is read as one that OpenSSL accepts, or is refused without being quoted."""
    if len(data) < 2:
        return
    form, curve, rest = data[0] % 3, [None, *CURVES][data[1] % (len(CURVES) + 1)], data[2:]
    key = text = rest.hex() if form == HEX else rest.decode(errors="replace")
    if form == JSON:
        with suppress(ValueError):
            key = members if isinstance(members := pydantic_core.from_json(rest), dict) else text
    details = []
    for read in (_read_public, _read_private):
        try:
            read(curve, key)
        except Refusal as refusal:
            details.append(refusal.detail)
    assert not any(word in text for word in re.findall(r"\w{24}", " ".join(details)))


def _read_public(curve, key):
    found = reader.read_public_key(curve, key, xonly=curve is CURVES[0])
    assert curve in (None, found.curve)
    ec.EllipticCurvePublicKey.from_encoded_point(GROUPS[found.curve], found.point)


def _read_private(curve, key):
    async def wrong_passphrase(kind, *_):
        return b"" if kind == "pem" else bytes(32)

    # Decryption is a library's, in a process of its own, and would take all the time.
    with patch.object(encrypted, "_in_turn", wrong_passphrase):
        try:
            reader.read_private_key(curve, key, "passphrase").send(None)
        except StopIteration as done:
            found = done.value
    assert curve in (None, found.curve)
    assert len(found.scalar) == found.curve.size
    ec.derive_private_key(int.from_bytes(found.scalar), GROUPS[found.curve])


def key_seeds():
    for number, curve in enumerate(CURVES, 1):
        for form, seed in _forms(ec.derive_private_key(0xC0FFEE, GROUPS[curve]), curve):
            yield from (bytes([form, named]) + seed for named in (0, number))
    scalar, cost = bytes(range(1, 33)), {"n": 2, "r": 1, "p": 1, "dklen": 32, "salt": "00"}
    crypto = {"cipher": "aes-128-ctr", "cipherparams": {"iv": "00" * 16}, "kdf": "scrypt"}
    crypto |= {"kdfparams": cost, "ciphertext": scalar.hex(), "mac": "00" * 32}
    yield bytes([JSON, 0]) + json.dumps({"version": 3, "crypto": crypto}).encode()
    yield bytes([TEXT, 0]) + base58.b58encode_check(b"\x80" + scalar + b"\x01")
    for kind in ("nsec", "npub"):
        word = bech32.bech32_encode(kind, bech32.convertbits(scalar, 8, 5))
        yield bytes([TEXT, 0]) + word.encode()


def _forms(key, curve):
    public, locked = key.public_key(), BestAvailableEncryption(b"passphrase")
    for form, encoding in ((TEXT, Encoding.PEM), (HEX, Encoding.DER)):
        yield form, public.public_bytes(encoding, PublicFormat.SubjectPublicKeyInfo)
        yield form, key.private_bytes(encoding, PrivateFormat.PKCS8, locked)
        for layout in (PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL):
            yield form, key.private_bytes(encoding, layout, NoEncryption())
    yield TEXT, key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, locked)
    for layout in (PublicFormat.CompressedPoint, PublicFormat.UncompressedPoint):
        yield HEX, public.public_bytes(Encoding.X962, layout)
    yield HEX, key.private_numbers().private_value.to_bytes(curve.size)
    if curve.size >= 32:  # JWK has no name for the smaller curves.
        yield JSON, JWK.from_pyca(key).export().encode()
        yield TEXT, JWK.from_pyca(public).export().encode()


TARGETS = {"frames": (check_frames, frame_seeds), "keys": (check_key_reader, key_seeds)}
