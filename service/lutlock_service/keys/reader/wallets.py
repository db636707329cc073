"""secp256k1 keys as wallets show them: Bitcoin's WIF, and Nostr's nsec and npub (NIP-19)."""

import re

import base58
import bech32

from lutlock_driver.curves import SECP256K1
from lutlock_service.keys.points import PublicKey
from lutlock_service.keys.reader import sec1
from lutlock_service.keys.reader.findings import PrivateKey, Unreadable

_NOSTR = re.compile(r"(?:nostr:)?((nsec|npub)1[a-z0-9]{1,90})", re.IGNORECASE)
_WIF = re.compile(r"(?:p2[a-z0-9-]+:)?(?![0-9a-fA-F]+$)([59KLc][A-Za-z0-9]{48,53})")
"""Electrum puts a script's type first. The lengths leave room for a slip, and fit no other key."""
_WIF_VERSIONS = (b"\x80", b"\xef")
"""Bitcoin's main network, and its test networks."""
_WIF_ENDINGS = (b"", b"\x01")
"""Whether the wallet compresses the public key."""
_OTHERS = {
    r"[xyztuv](prv|pub)[A-Za-z0-9]{107}": "a BIP-32 extended key. Send one key derived from it",
    r"6P[A-Za-z0-9]{56}": "encrypted as in BIP-38. Decrypt it to WIF in its wallet",
    r"ncryptsec1[a-z0-9]+": "encrypted as in NIP-49. Decrypt it to an nsec in its client",
    r"0x[0-9a-fA-F]{40}": "an Ethereum address, or a key that was cut short. Send the whole key",
}
_PHRASE = re.compile(r"([a-z]{3,8}\s+){11,32}[a-z]{3,8}")


def read(text: str) -> PublicKey | PrivateKey | None:
    """None for text of another shape."""
    if _PHRASE.fullmatch(text) and re.search("[g-z]", text):
        raise Unreadable("is a recovery phrase. Send one key derived from it")
    letters = "".join(text.split())
    if nostr := _NOSTR.fullmatch(letters):
        return _read_nostr(nostr[1], nostr[2].lower())
    if wif := _WIF.fullmatch(letters):
        return _read_wif(wif[1])
    for shape, description in _OTHERS.items():
        if re.fullmatch(shape, letters):
            raise Unreadable(f"is {description}")
    return None


def _read_nostr(text: str, kind: str) -> PublicKey | PrivateKey:
    _, groups = bech32.bech32_decode(text.lower())
    data = bytes(bech32.convertbits(groups or [], 5, 8, pad=False) or [])
    if len(data) != SECP256K1.size:
        raise Unreadable(f"is an {kind} that fails its checksum. Check that it was copied whole")
    return PrivateKey(SECP256K1, data) if kind == "nsec" else sec1.read(SECP256K1, data, xonly=True)


def _read_wif(text: str) -> PrivateKey:
    try:
        data = base58.b58decode_check(text)
    except ValueError:
        raise Unreadable(
            "looks like WIF, but fails its checksum. Check that it was copied whole"
        ) from None
    version, scalar, ending = data[:1], data[1:33], data[33:]
    if version not in _WIF_VERSIONS or len(scalar) != SECP256K1.size or ending not in _WIF_ENDINGS:
        raise Unreadable("is Base58Check, but not a Bitcoin private key")
    return PrivateKey(SECP256K1, scalar)
