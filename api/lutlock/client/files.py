"""Files of keys and tokens, as any editor or shell saves them."""

import json
import re

_PRINTABLE = re.compile(r"[\t\n\r -~]")


def text(data: bytes, errors: str = "replace") -> str:
    return data.decode(json.detect_encoding(data), errors)


def text_or_hex(data: bytes) -> str:
    """Text as it is; anything else, such as DER, a point or a scalar, in hex.

    Under one random scalar in a hundred million passes for text, and that is then refused.
    """
    decoded = text(data)
    is_text = "-----BEGIN" in decoded or len(_PRINTABLE.findall(decoded)) >= 0.9 * len(decoded)
    return decoded if is_text else data.hex()
