"""Reads `[pem, passphrase]` as JSON, and writes plain PKCS#8, or nothing for a wrong passphrase."""

import json
import sys

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

UNKNOWN_CURVE = 3
"""An exit status."""

if __name__ == "__main__":
    pem, passphrase = json.load(sys.stdin.buffer)
    try:
        key = serialization.load_pem_private_key(pem.encode(), passphrase.encode())
    except UnsupportedAlgorithm:
        sys.exit(UNKNOWN_CURVE)
    except ValueError as error:
        # Only the message tells an unknown cipher from a wrong passphrase.
        sys.exit("unknown" in str(error).lower())
    sys.stdout.buffer.write(key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption()))
