"""Keystores, WIF and NIP-19, as other libraries write them."""

import base64
import json
import random
import unicodedata

import embit.ec
import nostr_sdk
import pytest
from embit.networks import NETWORKS
from eth_keyfile import create_keyfile_json, keyfile

from lutlock_driver.curves import P256, SECP256K1
from tests.service.test_key_reader import private, public, refusal

SCALARS = [bytes(31) + b"\1", *(random.Random(seed).randbytes(32) for seed in range(20))]
SCALAR = SCALARS[1]
FOUND = (SECP256K1, SCALAR.hex())


def keystore(passphrase="sesame", kdf="scrypt", iterations=16, scalar=SCALAR):
    return create_keyfile_json(scalar, passphrase.encode(), kdf=kdf, iterations=iterations)


def nostr(scalar):
    return nostr_sdk.Keys.parse(scalar.hex())


def test_wif_and_nsec():
    for scalar in SCALARS:
        forms = [nostr(scalar).secret_key().to_bech32()]
        forms += [forms[0].upper(), f"nostr:{forms[0]}"]
        for compressed in (False, True):
            key = embit.ec.PrivateKey(scalar, compressed)
            forms += [key.wif(NETWORKS["main"]), key.wif(NETWORKS["test"]), f"p2wpkh:{key.wif()}"]
        for form in forms:
            for text in (form, f'\ufeffKEY="{form}"\r\n', f"{form[:30]}\n{form[30:]}"):
                assert private(None, text) == (SECP256K1, scalar.hex())


def test_any_one_slip_is_refused_and_not_echoed():
    for text in (embit.ec.PrivateKey(SCALAR).wif(), nostr(SCALAR).secret_key().to_bech32()):
        assert "checksum" in refusal(private, None, text[:-1])
        assert "wrong_curve" in refusal(private, P256, text)
        assert "is a private key" in refusal(public, SECP256K1, text)
        for place, letter in enumerate(text):
            for other in {"", "0", "x", "l"} - {letter}:
                assert text[20:30] not in refusal(
                    private, None, text[:place] + other + text[place + 1 :]
                )


def test_an_npub_is_an_x_only_public_key():
    key = nostr(SCALAR).public_key()
    assert public(SECP256K1, key.to_bech32()) == public(SECP256K1, f"xonly:{key.to_hex()}")
    assert "is a public key" in refusal(private, None, key.to_bech32())


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("xprv" + "9s" * 53 + "Z", "BIP-32"),
        ("6P" + "Rx" * 28, "BIP-38"),
        ("ncryptsec1" + "qg" * 76, "NIP-49"),
        ("0x" + "ab" * 20, "Ethereum address"),
        ("zoo " * 10 + "zebra voyage", "recovery phrase"),
    ],
)
def test_what_else_a_wallet_shows_is_named(text, named):
    assert named in refusal(private, None, text)


@pytest.mark.parametrize("kdf", ["scrypt", "pbkdf2"])
def test_a_keystore_at_the_usual_cost(kdf):
    assert private(None, keystore(kdf=kdf, iterations=2**18), "sesame") == FOUND


def test_scrypt_parameters_that_openssl_refuses(monkeypatch):
    monkeypatch.setattr(keyfile, "SCRYPT_R", 1)
    monkeypatch.setattr(keyfile, "SCRYPT_P", 2)
    assert private(None, keystore(iterations=2**16), "sesame") == FOUND


def test_a_keystore_as_other_tools_write_it():
    capital = json.dumps(keystore(), indent=2).replace('"crypto"', '"Crypto"')
    assert private(None, base64.b64encode(capital.encode()).decode(), "sesame") == FOUND
    no_address = {name: value for name, value in keystore("").items() if name != "address"}
    assert private(None, no_address, "") == FOUND
    assert private(None, keystore("é"), unicodedata.normalize("NFD", "é")) == FOUND


def test_a_keystore_needs_its_passphrase_and_its_address():
    assert "Send its passphrase" in refusal(private, None, keystore())
    assert refusal(private, None, keystore(), "other").startswith("wrong_passphrase")
    assert "is a private key" in refusal(public, None, keystore())
    damaged = keystore()
    damaged["crypto"]["cipherparams"]["iv"] = "00" * 16
    assert "does not match the address" in refusal(private, None, damaged, "sesame")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"n": 16', '"n": 1073741824', "beyond the limit"),
        ('"n": 16', '"n": -16', "beyond the limit"),
        ('"p": 1', '"p": 1000', "beyond the limit"),
        ('"n": 16', '"n": 15', "power of two"),
        ('"n": 16', '"n": "16"', "another kind"),
        ('"version": 3', '"version": 4', "another kind"),
        ("aes-128-ctr", "aes-128-cbc", "another kind"),
        ('"iv": "', '"iv": "00', "iv is missing or damaged"),
        ('"mac"', '"other"', "mac is missing or damaged"),
    ],
)
def test_a_keystore_that_is_costly_or_damaged(old, new, cause):
    assert cause in refusal(private, None, json.dumps(keystore()).replace(old, new), "sesame")
