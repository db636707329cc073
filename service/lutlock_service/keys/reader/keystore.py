"""Ethereum's keystore files: the Web3 Secret Storage Definition, version 3."""

import hmac
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from lutlock_driver.curves import SECP256K1
from lutlock_service import encoding
from lutlock_service.backends import software
from lutlock_service.errors import Code
from lutlock_service.keys import points
from lutlock_service.keys.reader import encrypted
from lutlock_service.keys.reader.findings import PrivateKey, Unreadable
from lutlock_service.schemes.digests import keccak256

_OTHER_KIND = (
    "is a keystore of another kind. Only version 3 is read, with aes-128-ctr, and scrypt or "
    "PBKDF2 with hmac-sha256"
)


def is_keystore(members: dict[str, Any]) -> bool:
    return "kty" not in members and not members.keys().isdisjoint(("crypto", "Crypto", "encseed"))


async def read(members: dict[str, Any], passphrase: str | None) -> PrivateKey:
    crypto: Any = members.get("crypto", members.get("Crypto"))  # ethers has the capital.
    match members.get("version"), crypto:
        case 3 | "3", {
            "cipher": "aes-128-ctr",
            "cipherparams": dict(cipher),
            "kdf": str(kdf),
            "kdfparams": dict(parameters),
        }:
            cost = _cost(kdf, parameters)
        case _:
            raise Unreadable(_OTHER_KIND)
    salt, iv = _hex(parameters, "salt"), _hex(cipher, "iv", lambda size: size == 16)
    ciphertext = _hex(crypto, "ciphertext", lambda size: 0 < size <= SECP256K1.size)
    mac = _hex(crypto, "mac", lambda size: size == 32)
    # The MAC does not cover the IV, so only the address shows that the key is the right one.
    address = _hex(members, "address", lambda size: size == 20) if members.get("address") else None

    typed = encrypted.require(passphrase)
    # geth takes a passphrase as it is typed, and ethers normalises it.
    for spelling in dict.fromkeys([typed, unicodedata.normalize("NFKC", typed)]):
        derived = await encrypted.derive(kdf, spelling, salt, cost)
        if hmac.compare_digest(keccak256(derived[16:] + ciphertext), mac):
            decryptor = Cipher(algorithms.AES128(derived[:16]), modes.CTR(iv)).decryptor()
            # Early versions of geth dropped leading zeros.
            scalar = points.widen(SECP256K1, decryptor.update(ciphertext))
            if address is not None and address != _address_of(scalar):
                raise Unreadable("does not match the address that came with it")
            return PrivateKey(SECP256K1, scalar)
    raise Unreadable("does not decrypt with that passphrase", Code.WRONG_PASSPHRASE)


def _address_of(scalar: bytes) -> bytes | None:
    with suppress(ValueError):
        return keccak256(software.public_key(SECP256K1, scalar)[1:])[-20:]
    return None


def _cost(kdf: str, parameters: dict[str, Any]) -> list[int]:
    match kdf, parameters:
        case "scrypt", {"n": int(n), "r": int(r), "p": int(p)}:
            encrypted.check_scrypt(n, r, p)
            if n < 2 or n.bit_count() != 1:
                raise Unreadable("is a keystore whose n is not a power of two")
            return [n, r, p]
        case "pbkdf2", {"prf": "hmac-sha256", "c": int(iterations)}:
            encrypted.check_iterations(iterations)
            return [iterations]
    raise Unreadable(_OTHER_KIND)


def _hex(members: dict[str, Any], name: str, fits: Callable[[int], bool] = bool) -> bytes:
    text = members.get(name)
    with suppress(ValueError):
        if isinstance(text, str) and fits(len(data := encoding.read_hex(text))):
            return data
    raise Unreadable(f"is a keystore whose {name} is missing or damaged")
