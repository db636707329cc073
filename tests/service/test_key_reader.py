import asyncio
import base64
import itertools
import json
import subprocess
import textwrap
import threading

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from jwcrypto.jwk import JWK

from lutlock_driver.curves import CURVES, P256, P384, SECP256K1
from lutlock_driver.openssl import GROUPS
from lutlock_service.encoding import base64url
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves, reader
from lutlock_service.keys.reader import encrypted
from tests.api.checks import every_curve
from tests.service.peer import Peer

SCALAR = 0xC0FFEE << 100
"""It has leading zero bytes on every curve."""
PEER = Peer(SCALAR)


def public(curve, key, **options):
    found = reader.read_public_key(curve, key, **options)
    return found.curve, found.point.hex()


def private(curve, key, passphrase=None):
    found = asyncio.run(reader.read_private_key(curve, key, passphrase))
    return found.curve, found.scalar.hex()


def refusal(read, *arguments):
    with pytest.raises(Refusal) as refused:
        read(*arguments)
    return f"{refused.value.code}: {refused.value.detail}"


def spki(peer, encoding=Encoding.DER):
    return peer.key.public_key().public_bytes(encoding, PublicFormat.SubjectPublicKeyInfo)


def pkcs8(peer, encoding=Encoding.DER):
    return peer.key.private_bytes(encoding, PrivateFormat.PKCS8, NoEncryption())


def sec1(peer, encoding=Encoding.DER):
    return peer.key.private_bytes(encoding, PrivateFormat.TraditionalOpenSSL, NoEncryption())


def tlv(tag, *contents):
    content = b"".join(contents)
    return bytes([tag, *[0x81] * (len(content) > 127), len(content)]) + content


def jwk(curve, peer, width=None):
    numbers = peer.key.public_key().public_numbers()
    members = {"x": numbers.x, "y": numbers.y, "d": peer.scalar}
    return {"kty": "EC", "crv": curve.name} | {
        name: base64url(value.to_bytes(width or (value.bit_length() + 7) // 8))
        for name, value in members.items()
    }


def without(members, *names):
    return {name: value for name, value in members.items() if name not in names}


def as_pasted(data):
    digits, letters = data.hex(), base64.b64encode(data).decode()
    as_openssl_prints = "\n    ".join(textwrap.wrap(":".join(textwrap.wrap(digits, 2)), 45))
    return [
        *(digits, digits.upper(), f"0x{digits}", f" 0X{digits}\r\n", f"\ufeff\xa0{digits}\t"),
        *(as_openssl_prints, f'"{digits}"', f"KEY=0x{digits}\n", f"{digits}\\n"),
        *(letters, f"base64:{letters}", base64url(data), base64.encodebytes(data).decode()),
        f"{letters}\\n",
    ]


def pem_as_pasted(pem):
    text = pem.decode()
    parameters = "-----BEGIN EC PARAMETERS-----\nBgUrgQQACg==\n-----END EC PARAMETERS-----\n"
    return [
        *(text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), f"\ufeff\n  {text}\n\n"),
        *(text.replace("\n", end) for end in ("\\n", "\\r\\n", "\\\\n", " ", "", " \n\n")),
        *(parameters + text, textwrap.indent(text, "    "), f"read EC key\n{text}$ "),
        *(json.dumps(text).replace("/", "\\/"), f"export KEY='{text}'"),
        base64.b64encode(pem).decode(),
    ]


@every_curve
def test_every_public_form(curve):
    peer = Peer(SCALAR, GROUPS[curve])
    point, compressed = bytes.fromhex(peer.public_key), bytes.fromhex(peer.compressed)
    members = without(jwk(curve, peer, curve.size), "d")
    forms = [members, json.dumps(members, indent=1), json.dumps(json.dumps(members))]
    for data in (point, point[1:], tlv(4, point), spki(peer)):
        forms += as_pasted(data)
    for form in forms + pem_as_pasted(spki(peer, Encoding.PEM)):
        assert public(curve, form) == public(None, form) == (curve, peer.public_key), form
    for form in as_pasted(compressed) + as_pasted(tlv(4, compressed)):
        assert public(curve, form) == (curve, peer.public_key), form


@every_curve
def test_every_private_form(curve):
    peer = Peer(SCALAR, GROUPS[curve])
    members = jwk(curve, peer, curve.size)
    forms = [members, json.dumps(members), without(members, "x", "y")]
    for write in (pkcs8, sec1):
        forms += as_pasted(write(peer)) + pem_as_pasted(write(peer, Encoding.PEM))
    for form in forms:
        assert private(curve, form) == private(None, form) == (curve, peer.private_key), form
        assert "is a private key" in refusal(public, curve, form)
    dense = Peer(curve.n // 3, GROUPS[curve]).private_key
    for scalar in (peer.private_key, dense):
        for form in as_pasted(bytes.fromhex(scalar)):
            assert private(curve, form) == (curve, scalar), form
            assert "may be a private key" in refusal(public, curve, form)
    assert "wrong length" in refusal(private, curve, dense[2:])
    for scalar in (0, curve.n, 256**curve.size - 1):
        assert "out of range" in refusal(private, curve, scalar.to_bytes(curve.size).hex())


@every_curve
def test_a_jwk_with_leading_zeros_dropped_or_added(curve):
    peers = (Peer(scalar, GROUPS[curve]) for scalar in itertools.count(1))
    peer = next(peer for peer in peers if peer.public_key.startswith("0400"))
    for members in (jwk(curve, peer), jwk(curve, peer, curve.size + 1)):
        assert private(None, members) == (curve, peer.private_key)
        assert public(None, without(members, "d")) == (curve, peer.public_key)


def test_a_jwk_whose_absent_members_are_null():
    members = jwk(SECP256K1, PEER)
    assert public(None, members | {"d": None}) == (SECP256K1, PEER.public_key)
    assert private(None, members | {"x": None, "y": None}) == (SECP256K1, PEER.private_key)


def test_sec1_from_an_encoder_that_dropped_leading_zeros():
    named = tlv(0xA0, bytes.fromhex("06052b8104000a"))
    key = tlv(0x30, tlv(2, b"\1"), tlv(4, bytes.fromhex(PEER.private_key).lstrip(b"\0")), named)
    assert private(None, key.hex()) == (SECP256K1, PEER.private_key)


def test_a_slip_in_hex_is_not_read_as_base64():
    assert "not hex digits" in refusal(private, P384, Peer(2**255).private_key[:-1] + "O")


def test_x_only_needs_to_be_asked_for():
    x = PEER.compressed[2:]
    even = public(SECP256K1, f"02{x}")
    assert public(SECP256K1, f"xonly:{x}") == public(SECP256K1, x, xonly=True) == even
    assert "xonly:" in refusal(public, SECP256K1, x)
    assert "public key" in refusal(private, SECP256K1, f"xonly:{x}")


def test_a_public_half_must_match():
    other = Peer(7)
    ours, theirs = bytes.fromhex(PEER.public_key), bytes.fromhex(other.public_key)
    pem = sec1(PEER, Encoding.PEM)
    for form in (
        sec1(PEER).replace(ours, theirs).hex(),
        pkcs8(PEER).replace(ours, theirs).hex(),
        jwk(SECP256K1, other) | {"d": jwk(SECP256K1, PEER)["d"]},
        (spki(other, Encoding.PEM) + pem).decode(),
    ):
        assert "does not match" in refusal(private, None, form)
    assert private(None, (spki(PEER, Encoding.PEM) + pem).decode())[1] == PEER.private_key
    assert "several" in refusal(private, None, (pem + sec1(other, Encoding.PEM)).decode())


def test_a_certificate_or_a_chain(openssl, tmp_path):
    chain = b""
    for peer in (PEER, Peer(7)):
        (tmp_path / "key").write_bytes(pkcs8(peer, Encoding.PEM))
        chain += openssl("req", "-x509", "-key", tmp_path / "key", "-subj", "/CN=peer", "-text")
    for form in (chain.decode(), openssl("x509", "-outform", "der", stdin=chain).hex()):
        assert public(None, form) == (SECP256K1, PEER.public_key)
        assert "is a public key or a certificate" in refusal(private, None, form)


@every_curve
@pytest.mark.parametrize("form", ["uncompressed", "compressed"])
def test_explicit_parameters_must_match_exactly(openssl, curve, form):
    peer = Peer(SCALAR, GROUPS[curve])
    explicit = ("ec", "-param_enc", "explicit", "-conv_form", form)
    pem = openssl(*explicit, stdin=sec1(peer, Encoding.PEM))
    for key in (pem, openssl("pkcs8", "-topk8", "-nocrypt", stdin=pem)):
        assert private(None, key.decode()) == (curve, peer.private_key)
    der = openssl(*explicit, "-pubout", "-outform", "der", stdin=pem).hex()
    assert public(None, der) == (curve, peer.public_key)

    one, two = Peer(1, GROUPS[curve]), Peer(2, GROUPS[curve])
    forged = der.replace(one.public_key, two.public_key).replace(one.compressed, two.compressed)
    order = curve.n.to_bytes(curve.size).hex()
    for key in (forged, der.replace(order, (curve.n + 2).to_bytes(curve.size).hex())):
        assert "explicit parameters" in refusal(public, curve, key)


@every_curve
def test_explicit_parameters_in_a_certificate(openssl, tmp_path, curve):
    peer, key = Peer(SCALAR, GROUPS[curve]), tmp_path / "key"
    key.write_bytes(openssl("ec", "-param_enc", "explicit", stdin=sec1(peer, Encoding.PEM)))
    request = ("req", "-new", "-key", key, "-subj", "/CN=peer")
    version_3 = openssl(*request, "-x509", "-outform", "der")
    version_1 = openssl("x509", "-req", "-key", key, "-outform", "der", stdin=openssl(*request))
    one, two = Peer(1, GROUPS[curve]).public_key, Peer(2, GROUPS[curve]).public_key
    for certificate in (version_1.hex(), version_3.hex()):
        assert public(None, certificate) == (curve, peer.public_key)
        assert "match none exactly" in refusal(public, curve, certificate.replace(one, two))
        off_curve = certificate.replace(peer.public_key, peer.public_key[:-8] + "00" * 4)
        assert "point_not_on_curve" in refusal(public, curve, off_curve)


@pytest.mark.parametrize("command", ["pkcs8 -topk8", "ec -aes256"])
def test_explicit_parameters_under_a_passphrase(openssl, command):
    def locked(peer, generator=1):
        explicit = ("ec", "-param_enc", "explicit", "-no_public", "-outform", "der")
        der = openssl(*explicit, stdin=sec1(peer, Encoding.PEM)).hex()
        der = der.replace(*(Peer(each, peer.key.curve).public_key for each in (1, generator)))
        options = ("-inform", "der", "-passout", "pass:x")
        return openssl(*command.split(), *options, stdin=bytes.fromhex(der))

    peer = Peer(SCALAR, GROUPS[P256])
    assert private(None, locked(peer).decode(), "x") == (P256, peer.private_key)
    for key in (locked(peer, generator=2), locked(PEER)):
        said = refusal(private, None, key.decode(), "x")
        assert said.startswith("unsupported_curve")
        assert "explicit parameters" in said
    advised = ("pkey", "-aes256", "-ec_param_enc", "named_curve")
    assert " ".join(advised) in said
    named = openssl(*advised, "-passin", "pass:x", "-passout", "pass:x", stdin=key)
    assert private(None, named.decode(), "x") == (SECP256K1, PEER.private_key)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("RSA -pkeyopt rsa_keygen_bits:1024", "an RSA key"),
        ("ED25519", "an Ed25519 key"),
        ("X25519", "an X25519 key"),
        ("DH -pkeyopt group:ffdhe2048", "a Diffie-Hellman key"),
        ("EC -pkeyopt group:brainpoolP256r1", "brainpoolP256r1"),
        ("EC -pkeyopt group:sect283k1", "OID 1.3.132.0.16"),
        ("EC -pkeyopt group:secp160k1 -pkeyopt encoding:explicit", "explicit parameters"),
        ("EC -pkeyopt group:sect283k1 -pkeyopt encoding:explicit", "explicit parameters"),
        ("EC -pkeyopt group:P-384", "P-384, but P-256 is needed"),
    ],
)
def test_another_kind_of_key_is_named_and_not_echoed(openssl, options, named):
    pem = openssl("genpkey", "-algorithm", *options.split())
    for read, key in ((private, pem), (public, openssl("pkey", "-pubout", stdin=pem))):
        body = "".join(key.decode().splitlines()[1:-1])
        for form in (key.decode(), body):
            said = refusal(read, P256, form)
            assert named in said
            assert not any(body[at : at + 8] in said for at in range(len(body) - 8))


def test_another_kind_of_jwk_or_point_is_named():
    assert "an RSA key" in refusal(private, P256, JWK.generate(kty="RSA", size=1024).export())
    assert "Ed25519" in refusal(
        public, P256, JWK.generate(kty="OKP", crv="Ed25519").export_public()
    )
    for ours, theirs in itertools.permutations(CURVES, 2):
        point = Peer(SCALAR, GROUPS[theirs]).public_key
        for form in (point, point[2:]):
            said = refusal(public, ours, form)
            assert f"curve {theirs.name}," in said or len(form) == 2 * ours.size
    assert "brainpool" in refusal(public, P256, Peer(7, ec.BrainpoolP256R1()).public_key)


@pytest.mark.parametrize(
    "command",
    [
        *("pkcs8 -topk8", "pkcs8 -topk8 -scrypt", "pkcs8 -topk8 -v1 PBE-SHA1-3DES"),
        *("ec -aes256", "ec -des3"),
    ],
)
def test_a_passphrase(openssl, command):
    pem = openssl(*command.split(), "-passout", "pass:sésame ", stdin=sec1(PEER, Encoding.PEM))
    for end in ("\\r\\n", ""):
        assert private(None, pem.decode().replace("\n", end), "sésame ")[1] == PEER.private_key
    assert "wrong_passphrase" in refusal(private, None, pem.decode(), "sesame")
    assert "Send its passphrase" in refusal(private, None, pem.decode())
    assert "is a private key" in refusal(public, None, pem.decode())


@pytest.mark.parametrize("command", ["pkcs8 -topk8 -v2 camellia128", "ec -camellia128"])
def test_an_unknown_cipher_is_not_blamed_on_the_passphrase(openssl, command):
    pem = openssl(*command.split(), "-passout", "pass:x", stdin=sec1(PEER, Encoding.PEM))
    assert "cipher or a KDF that is not supported" in refusal(private, None, pem.decode(), "x")


@pytest.mark.parametrize(
    ("options", "cost", "costly"),
    [
        ("-iter 65537", "0203010001", "02037fffff"),
        ("-iter 65537 -v1 PBE-SHA1-3DES", "0203010001", "02037fffff"),
        ("-scrypt", "020108020101", "02010802017f"),
    ],
)
def test_a_costly_kdf_is_refused_unrun(openssl, options, cost, costly):
    command = ("pkcs8", "-topk8", "-outform", "der", "-passout", "pass:x", *options.split())
    key = openssl(*command, stdin=sec1(PEER, Encoding.PEM)).hex()
    assert private(None, key, "x")[1] == PEER.private_key
    assert "beyond the limit" in refusal(private, None, key.replace(cost, costly), "x")


def test_decrypting_a_key_shows_no_secret_stalls_no_one_and_ends(openssl, monkeypatch):
    pem = openssl("pkcs8", "-topk8", "-passout", "pass:sesame", stdin=sec1(PEER, Encoding.PEM))
    calls, run = [], subprocess.run

    def watched(command, **options):
        calls.append((threading.current_thread(), repr((command, options.get("env")))))
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", watched)
    monkeypatch.setattr(encrypted, "LONGEST_SECONDS", 0)
    said = refusal(private, None, pem.decode(), "sesame")
    assert "seconds to decrypt" in said
    [(thread, shown)] = calls
    assert thread is not threading.current_thread()
    for secret in ("sesame", pem.decode().splitlines()[1]):
        assert secret not in shown + said


async def test_the_line_of_keys_to_decrypt_is_bounded_and_frees_its_places(openssl, monkeypatch):
    pem = openssl("pkcs8", "-topk8", "-passout", "pass:sesame", stdin=sec1(PEER, Encoding.PEM))
    plain, may_finish = sec1(PEER, Encoding.DER), threading.Event()
    monkeypatch.setattr(encrypted, "_run", lambda *_: may_finish.wait(30) and plain)

    def read():
        return reader.read_private_key(None, pem.decode(), "sesame")

    line = [asyncio.create_task(read()) for _ in range(encrypted.MOST_IN_LINE)]
    await asyncio.sleep(0)
    with pytest.raises(Refusal) as error:
        await read()
    may_finish.set()
    assert error.value.code is Code.SERVER_BUSY
    await asyncio.gather(*line)
    assert (await read()).scalar.hex() == PEER.private_key


def test_curves_go_by_their_other_names():
    for curve, group in GROUPS.items():
        assert curves.read_curve(group.name) == curves.read_curve(curve.name.lower()) == curve
    assert curves.read_curve(" prime256v1\n") == curves.read_curve("NIST P-256") == P256


def damaged(original):
    edits = st.tuples(st.integers(0, len(original)), st.integers(0, 3), st.binary(max_size=3))
    return edits.map(lambda e: original[: e[0]] + e[2] + original[e[0] + e[1] :])


@settings(derandomize=True, deadline=None, max_examples=600)
@given(
    st.text()
    | st.binary(max_size=140).map(bytes.hex)
    | st.one_of(map(damaged, [spki(PEER), pkcs8(PEER), sec1(PEER)])).map(bytes.hex)
    | damaged(sec1(PEER, Encoding.PEM)).map(lambda pem: pem.decode("latin-1"))
    | damaged(json.dumps(jwk(SECP256K1, PEER)).encode()).map(lambda pem: pem.decode("latin-1"))
    | st.binary(min_size=32, max_size=32).map(lambda x: f"02{x.hex()}")
)
def test_any_text_is_a_key_that_openssl_accepts_or_a_refusal(text):
    for read in (public, private):
        try:
            _, key = read(SECP256K1, text)
        except Refusal as refused:
            key, said = None, refused.detail
        if key is None:
            assert len(text) < 30 or text not in said
        elif read is public:
            assert Peer(1).secret_with(key) == key[2:66]
        else:
            assert Peer(int(key, 16)).private_key == key
