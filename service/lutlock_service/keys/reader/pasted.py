"""Finds a key's bytes in what was pasted from a terminal, an editor or a variable."""

import json
import re
from typing import Any, NamedTuple

from lutlock_service import encoding
from lutlock_service.keys.points import PublicKey
from lutlock_service.keys.reader import wallets
from lutlock_service.keys.reader.findings import PrivateKey, Unreadable, other_algorithm

LONGEST = 32 * 1024
"""Characters: room for a chain of certificates, with OpenSSL's description of each."""

Pasted = str | dict[str, Any]

_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u2060]")
_ASSIGNMENT = re.compile(r"(export\s+)?\w+\s*=\s*(?=[^=\s\\])")
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_ESCAPED_BLANK = re.compile(r"\\{1,4}[nrt]")
_PEM_HEADERS = re.compile(
    r"Proc-Type:\s*4,ENCRYPTED\s*DEK-Info:\s*"
    r"(DES[A-Z0-9-]+,[0-9A-Fa-f]{16}|[A-Z0-9-]+,[0-9A-Fa-f]{16,32})"
)
"""Where line breaks were lost, only the cipher's block size shows where the IV ends."""
_SSH = re.compile(r"(ssh-(rsa|dss|ed25519)|ecdsa-sha2-\w+) |-----BEGIN OPENSSH")
_NOT_HEX = re.compile("[^0-9a-fA-F]")


class Bytes(NamedTuple):
    data: bytes
    is_xonly: bool = False


class Block(NamedTuple):
    label: str
    data: bytes
    dek_info: str | None

    @property
    def is_private(self) -> bool:
        return self.label.endswith("PRIVATE KEY")


class Pem(NamedTuple):
    blocks: list[Block]


class Json(NamedTuple):
    """A JWK or a keystore."""

    members: dict[str, Any]


Found = Bytes | Pem | Json | PublicKey | PrivateKey


def unwrap(key: Pasted) -> Found:
    if isinstance(key, dict):
        return Json(key)
    if len(key) > LONGEST:
        raise Unreadable(f"is longer than any key: over {LONGEST} characters")
    try:
        return _unwrap_word(key) if key.isalnum() else _unwrap_text(key)
    except ValueError as error:
        raise Unreadable(f"{error}. Send the whole key as hex, base64, PEM or a JWK") from None


def _unwrap_text(text: str) -> Found:
    text = _INVISIBLE.sub("", text).strip()
    if not text:
        raise ValueError("is empty")
    if not text.startswith("{"):
        if assignment := _ASSIGNMENT.match(text):
            text = text[assignment.end() :]
        text = _ESCAPED_BLANK.sub("\n", text).replace("\\", "").strip(_QUOTES).strip()
    if text.startswith("{"):
        return Json(_parse_json(text))
    if ssh := _SSH.match(text):
        if kind := {"rsa": "an RSA", "dss": "a DSA", "ed25519": "an Ed25519"}.get(ssh[2]):
            raise other_algorithm(kind)
        raise Unreadable("is in OpenSSH's format. ssh-keygen's option -m PKCS8 converts it")
    if "-----BEGIN" in text:
        return Pem(_blocks(text))
    prefix, _, rest = text.partition(":")
    if prefix.lower() == "xonly":
        return Bytes(_decode(rest), is_xonly=True)
    if prefix.lower() == "base64":
        return _bytes_or_file(encoding.read_base64(rest))
    return _unwrap_word(text)


def _unwrap_word(text: str) -> Found:
    return wallets.read(text) or _bytes_or_file(_decode(text))


def _bytes_or_file(data: bytes) -> Found:
    """Secret stores hand out a whole PEM or JSON file in base64."""
    if data.isascii() and any(mark in data for mark in (b"-----BEGIN", b'"kty"', b'"kdf"')):
        return _unwrap_text(data.decode())
    return Bytes(data)


def _decode(text: str) -> bytes:
    """Hex wins. So does hex with a slip in it, which as base64 could be another, valid key."""
    try:
        return encoding.read_hex(text)
    except ValueError:
        digits = encoding.hex_digits(text)
        # In base64, zero bytes are a run of A, which only looks like hex.
        if len(_NOT_HEX.findall(digits)) <= len(digits.replace("AAAA", "")) // 10:
            raise
    try:
        return encoding.read_base64(text)
    except ValueError:
        raise ValueError("is not hex, and not base64") from None


def _parse_json(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except ValueError, RecursionError:
        raise ValueError("begins like a JWK or a keystore, but is not valid JSON") from None


def _blocks(text: str) -> list[Block]:
    """RFC 7468, whatever has become of the line breaks."""
    blocks = []
    for part in text.split("-----BEGIN")[1:]:
        label, _, rest = part.partition("-----")
        body, end, _ = rest.partition("-----END")
        if not end:
            raise ValueError("is PEM that was cut short: it has no END line")
        headers = _PEM_HEADERS.search(body)
        try:
            data = encoding.read_base64(body[headers.end() :] if headers else body)
        except ValueError:
            raise ValueError("is PEM whose base64 is damaged") from None
        blocks.append(Block(" ".join(label.split()), data, headers[1] if headers else None))
    if keys := [block for block in blocks if not block.label.endswith("PARAMETERS")]:
        return keys
    raise ValueError("is PEM that holds parameters, and no key")
