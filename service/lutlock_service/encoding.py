"""Bytes as text. Each reader raises a `ValueError` that completes a sentence about its field."""

import base64
import re

_SEPARATORS = re.compile(r"[\s:]")


def read_data(text: str) -> bytes:
    """Hex, unless a prefix names another encoding. Nothing is guessed."""
    if ":" not in text:
        return read_hex(text)
    prefix, _, rest = text.partition(":")
    match prefix.strip().lower():
        case "utf8":
            return rest.encode()
        case "base64":
            return read_base64(rest)
        case _:
            return read_hex(text)


def hex_digits(text: str) -> str:
    """Without 0x, and without the blanks and colons that tools print."""
    digits = text if text.isalnum() else _SEPARATORS.sub("", text)
    return digits[2:] if digits.startswith(("0x", "0X")) else digits


def read_hex(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError:
        digits = hex_digits(text)
    try:
        return bytes.fromhex(digits)
    except ValueError:
        if re.fullmatch("[0-9a-fA-F]+", digits):
            raise ValueError("has the wrong length: an odd number of hex digits") from None
        raise ValueError("has characters that are not hex digits") from None


def read_base64(text: str) -> bytes:
    """Either alphabet of RFC 4648, padded or not, and broken into lines or not."""
    letters = "".join(text.split()).rstrip("=")
    try:
        return base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        raise ValueError("is not valid base64") from None


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
