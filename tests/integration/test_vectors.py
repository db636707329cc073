"""The public test vectors through HTTP. The simulator gets a sample, unless --all-vectors."""

import csv
import json
import random
import re
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import ecies
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import CURVES, P256
from lutlock_driver.openssl import GROUPS
from lutlock_service.keys.curves import BY_NAME
from tests.api.checks import EVERY_USAGE, assert_refused
from tests.api.test_decrypt import hpke_by_pycryptodome
from tests.integration.board import Board
from tests.integration.processes import PROFILE, SIMULATOR, Server
from tests.service.peer import Peer

SAMPLE = 2
NIST = [curve.name for curve in CURVES[1:]]


class Backend:
    """A server with every request pinned to one backend, and checked to have run there."""

    def __init__(self, server, name, everything):
        self.server = server
        self._pin = "software" if name == "software" else "device"
        self._expected = "software" if name == "software" else "simulator"
        self._everything = everything or name == "software"

    def sample(self, cases):
        assert cases
        return cases if self._everything else random.Random(4).sample(cases, SAMPLE)

    def attempt(self, path, **body):
        return self.server.http.post(path, json={"backend": self._pin, **body})

    def post(self, path, **body):
        reply = self.attempt(path, **body).raise_for_status().json()
        assert reply["backend"] == self._expected
        return reply

    def load(self, scalar, curve="secp256k1", *, public_key=""):
        key = self.post("/v1/keys/import", private_key=scalar, curve=curve, usage=EVERY_USAGE)
        assert key["public_key"].startswith(public_key.lower())
        return f"/v1/keys/{key['id']}"


@pytest.fixture(scope="module")
def backends(tmp_path_factory, pytestconfig):
    with ExitStack() as stack:

        @cache
        def start(device):
            folder = tmp_path_factory.mktemp("vectors")
            if device == "pcie":
                device = stack.enter_context(Board(folder / "card", bus=device)).url
            options = ("--workers", 1, "--allow-p192", "--device", device)
            return stack.enter_context(Server(folder, *options))

        everything = pytestconfig.getoption("--all-vectors")
        devices = {"multi": "sim:multi", "pcie": "pcie"}
        yield lambda name: Backend(start(devices.get(name, SIMULATOR)), name, everything)


def on(*names):
    """Whatever the `PROFILE` does behind its UART, it does on PCIe too."""
    return pytest.mark.parametrize(
        "backend", [*names, *["pcie"] * ("uart" in names)], indirect=True
    )


@pytest.fixture
def backend(request, backends):
    return backends(request.param)


def cavp(path, curve):
    """The cases for one curve. NIST pads P-521's numbers to 131 or 136 digits."""
    cases, width = [], 2 * BY_NAME[curve].size
    sections = re.findall(rf"^\[{curve},?(.*)\]([^\[]*)", path.read_text(), re.MULTILINE)
    for algorithm, section in sections:
        for block in section.strip().split("\n\n"):
            case = dict(re.findall(r"(\w+) = (\w+)", block))
            numbers = case.keys() - {"Msg", "Result", "COUNT"}
            case |= {name: f"{int(case[name], 16):0{width}x}" for name in numbers}
            cases.append(case | {"hash": algorithm})
    return cases


@on("software", "multi")
@pytest.mark.parametrize("curve", NIST)
def test_nist_ecdh(vectors, backend, curve):
    cases = cavp(vectors / "nist-ecc-cdh.txt", curve)
    assert len(cases) == 25
    for case in backend.sample(cases):
        key = backend.load(case["dIUT"], curve, public_key=f"04{case['QIUTx']}{case['QIUTy']}")
        reply = backend.post(f"{key}/ecdh", peer_public_key=f"04{case['QCAVSx']}{case['QCAVSy']}")
        assert reply["shared_secret"] == case["ZIUT"]


@on("software", "multi")
@pytest.mark.parametrize("curve", NIST[1:])
def test_nist_signing(vectors, backend, curve):
    """NIST's nonces are random, so its signatures are verified and ours are held to its keys."""
    cases = cavp(vectors / "nist-ecdsa-siggen.txt", curve)
    assert len(cases) == 60
    for case in backend.sample(cases):
        point, terms = f"04{case['Qx']}{case['Qy']}", {"message": case["Msg"], "hash": case["hash"]}
        key = backend.load(case["d"], curve, public_key=point)
        ours = bytes.fromhex(backend.post(f"{key}/sign", **terms)["signature"])
        verifier = ec.EllipticCurvePublicKey.from_encoded_point(
            GROUPS[BY_NAME[curve]], bytes.fromhex(point)
        )
        algorithm = getattr(hashes, case["hash"].replace("-", ""))()
        verifier.verify(ours, bytes.fromhex(case["Msg"]), ec.ECDSA(algorithm))
        theirs = {"public_key": point, "signature": case["R"] + case["S"]}
        assert backend.server.post("/v1/verify", **theirs, **terms)["valid"]


@on("software")
@pytest.mark.parametrize("curve", NIST)
def test_nist_verification(vectors, backend, curve):
    cases = cavp(vectors / "nist-ecdsa-sigver.txt", curve)
    assert len(cases) == 60
    for case in cases:
        theirs = {"public_key": f"04{case['Qx']}{case['Qy']}", "signature": case["R"] + case["S"]}
        reply = backend.post("/v1/verify", message=case["Msg"], hash=case["hash"], **theirs)
        assert reply["valid"] == (case["Result"] == "P")


@on("software", "uart", "multi")
def test_bip_340(vectors, backend):
    cases = list(csv.DictReader((vectors / "bip340.csv").read_text().splitlines()))
    assert len(cases) == 19
    for case in backend.sample([case for case in cases if case["secret key"]]):
        key = backend.load(case["secret key"], public_key=f"04{case['public key']}")
        terms = {"scheme": "schnorr", "message": case["message"]}
        terms["signature"] = backend.post(f"{key}/sign", **terms)["signature"]
        assert backend.server.post("/v1/verify", public_key=case["public key"], **terms)["valid"]
    for case in cases:
        body = {"scheme": "schnorr", "public_key": case["public key"]}
        body |= {"message": case["message"], "signature": case["signature"]}
        reply = backend.server.http.post("/v1/verify", json=body).json()
        if case["comment"].startswith("public key"):
            assert reply["code"] == "point_not_on_curve"
        else:
            assert reply["valid"] == (case["verification result"] == "TRUE")


@on("software", "uart", "multi")
def test_nip_44(vectors, backend):
    cases = json.loads((vectors / "nip44.json").read_text())["v2"]
    for case in backend.sample(cases["valid"]["get_conversation_key"]):
        path = f"{backend.load(case['sec1'])}/ecdh"
        reply = backend.post(path, peer_public_key=case["pub2"], kdf={"name": "nip44"})
        assert reply["shared_secret"] == case["conversation_key"]
    for case in cases["invalid"]["get_conversation_key"]:
        if case["note"].startswith("sec1"):
            response = backend.attempt("/v1/keys/import", private_key=case["sec1"])
            assert_refused(backend.server, response, 400, "invalid_private_key", "range")
        else:
            path = f"{backend.load(case['sec1'])}/ecdh"
            response = backend.attempt(path, peer_public_key=case["pub2"], kdf={"name": "nip44"})
            assert_refused(backend.server, response, 400, "point_not_on_curve", "secp256k1")


@on("software", "uart", "multi")
def test_the_papers_exchange_and_doubling(vectors, backend):
    paper = json.loads((vectors / "li-2023-secp256k1.json").read_text())
    case, point = paper["ecdh"], {"name": "point"}
    for us, them in (("alice", "bob"), ("bob", "alice")):
        key = backend.load(case[f"{us}_private"], public_key=case[f"{us}_public"])
        reply = backend.post(f"{key}/ecdh", peer_public_key=case[f"{them}_public"], kdf=point)
        assert reply["shared_secret"] == case["shared_point"]
    case, two = paper["affine_double"], backend.load(f"{2:064x}")
    reply = backend.post(f"{two}/ecdh", peer_public_key=case["Px"] + case["Py"], kdf=point)
    assert reply["shared_secret"] == f"04{case['Rx']}{case['Ry']}"


@on("software", "multi")
def test_a_p256_exchange_whose_x_is_zero(backend):
    # Half of the point (0, √b). OpenSSL gives only its x, and either y then gives the same secret.
    zero = "02" + "00" * 32
    half = "02" + Peer(pow(2, -1, P256.n), GROUPS[P256]).secret_with(zero)
    for scalar, peer in ((1, zero), (2, half)):
        key = backend.load(f"{scalar:064x}", "P-256")
        assert backend.post(f"{key}/ecdh", peer_public_key=peer)["shared_secret"] == "00" * 32


@on("software", "multi")
@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
def test_a_one_time_key_on_every_curve(backend, curve):
    peer = Peer(curve=GROUPS[curve])
    reply = backend.post("/v1/ecdh", curve=curve.name, peer_public_key=peer.compressed)
    assert reply["shared_secret"] == peer.secret_with(reply["public_key"])


@on("uart", "multi")
def test_a_device_decrypts_and_its_failures_look_alike(backend):
    peer = Peer()
    path, good = f"{backend.load(peer.private_key)}/decrypt", ecies.encrypt(peer.public_key, b"\1")
    assert backend.post(path, scheme="eciespy", ciphertext=good.hex())["plaintext"] == "01"
    for bad in (b"", good + b"\0"):
        problem = backend.attempt(path, scheme="eciespy", ciphertext=bad.hex()).json()
        record = backend.server.record(problem["audit_seq"])
        assert (record["outcome"], record["backend"]) == ("decryption_failed", "simulator")


@on("multi")
def test_a_host_key_signs_on_the_device_only_where_the_bytes_are_the_same(backend):
    path = f"{backend.load(f'{0xC0FFEE:064x}', 'P-256')}/sign"
    for name, is_alike in (("sha256", True), ("keccak256", True), ("sha512-256", False)):
        free, software, device = (
            backend.server.post(path, message="00", hash=name, backend=pin)
            for pin in (None, "software", "device")
        )
        assert free["backend"] == ("simulator" if is_alike else "software")
        assert free["signature"] == software["signature"]
        assert (device["signature"] == software["signature"]) == is_alike


@on("multi")
def test_a_device_key_on_a_nist_curve_signs_and_opens_hpke(backend):
    key = backend.post("/v1/keys", curve="P-256", usage=EVERY_USAGE, protection="device")
    path, signing = f"/v1/keys/{key['id']}", {"message": "00", "hash": "sha384"}
    signing["signature"] = backend.post(f"{path}/sign", **signing)["signature"]
    assert backend.server.post("/v1/verify", key=key["id"], **signing)["valid"]
    sealed = hpke_by_pycryptodome(P256, SimpleNamespace(**key), "aes-128-gcm", b"\1").hex()
    opened = backend.post(f"{path}/decrypt", scheme="hpke", ciphertext=sealed, info="utf8:context")
    assert opened["plaintext"] == "01"


@on("uart")
@pytest.mark.skipif(PROFILE == "multi", reason="It lacks none.")
def test_a_device_that_lacks_the_curve(backend):
    assert backend.server.post("/v1/keys", curve="P-256")["backend"] == "software"
    response = backend.attempt("/v1/keys", curve="P-256")
    assert_refused(backend.server, response, 503, "device_unavailable", "No device with P-256")
    assert backend.server.get("/v1/status")["devices"][0]["state"] == "in_service"
