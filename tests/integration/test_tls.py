"""HTTPS, with OpenSSL's command and Python's `ssl` as the clients."""

import ipaddress
import shutil
import signal
import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509

from lutlock.server import listening
from lutlock.server.authority import RENEW_WITHIN, SERVER_LIFE, Authority
from lutlock.server.tls import Tls
from lutlock_service.errors import SetupError
from tests.integration.load import assert_keys_work
from tests.integration.processes import Server, lutlock, wait_for
from tests.integration.wire import Wire


def authority_in(folder, *hosts):
    (authority := Authority(folder)).keep_current(hosts)
    return authority


def trusting(authority, *own):
    context = ssl.create_default_context(cafile=authority.ca_file)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    if own:
        context.load_cert_chain(*own)
    return context


def probe(server, context):
    return httpx.get(f"{server.url}/healthz", verify=context, trust_env=False, timeout=30)


@pytest.fixture(scope="module")
def client_files(tmp_path_factory, openssl):
    """Gives a self-signed certificate and its key."""
    folder = tmp_path_factory.mktemp("clients")

    def make(name):
        files = folder / f"{name}.pem", folder / f"{name}.key"
        options = f"-x509 -newkey ed25519 -nodes -subj /CN={name}".split()
        openssl("req", *options, "-out", files[0], "-keyout", files[1])
        return files

    return make


@pytest.fixture(scope="module")
def site(tmp_path_factory, client_files):
    folder, own = tmp_path_factory.mktemp("tls"), client_files("known")
    authority = authority_in(folder / "tls")
    options = ("--tls-cert", authority.server_file, "--tls-client-ca", own[0], "--device", "none")
    with Server(folder, *options, "--workers", 2, tls=trusting(authority, *own)) as server:
        yield server, authority, own


def test_an_ecdh_needs_both_a_certificate_and_a_token(site, client_files):
    server, authority, _ = site
    assert server.url.startswith("https://127.0.0.1:")
    assert_keys_work(server, [server.post("/v1/keys")])
    assert server.http.get("/v1/keys", headers={"Authorization": ""}).status_code == 401
    for stranger in ((), client_files("stranger")):
        with pytest.raises(httpx.TransportError):
            probe(server, trusting(authority, *stranger))


def test_plain_http_and_ciphers_without_aead_get_no_answer(site):
    server, authority, own = site
    with Wire(server, b"GET /healthz HTTP/1.1\r\n\r\n") as wire:
        assert not wire.socket.recv(100).startswith(b"HTTP")
    context = trusting(authority, *own)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    assert probe(server, context).is_success
    context.set_ciphers("ECDHE-ECDSA-AES128-SHA256")
    with pytest.raises(httpx.TransportError):
        probe(server, context)


def test_sighup_takes_a_new_certificate_but_not_a_broken_one(site, tmp_path):
    server, authority, own = site
    authority.server_file.write_text("half written")
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "The TLS files in use are kept" in server.log)
    assert probe(server, trusting(authority, *own)).is_success

    renewed = authority_in(tmp_path)
    shutil.copy(renewed.server_file, authority.server_file)
    server.process.send_signal(signal.SIGHUP)

    def every_worker_has_it():
        try:
            return all(probe(server, trusting(renewed, *own)) for _ in range(20))
        except httpx.TransportError:
            return False

    wait_for(every_worker_has_it)
    assert server.get("/v1/status")["seal"]["state"] == "unsealed"  # On the old connection.


def test_a_declared_proxy_allows_plain_http_beyond_loopback(tmp_path):
    assert lutlock("init", "--data-dir", tmp_path / "data").returncode == 0
    options = ("--host", "0.0.0.0", "--behind-proxy", "--workers", 1)
    with Server(tmp_path, *options, dev=False) as server:
        assert "Listening on http://0.0.0.0:" in server.log
        assert server.post("/v1/keys")["state"] == "active"


@pytest.mark.parametrize("host", ["127.0.0.1", " localhost ", "[::1]", "127.0.0.2"])
def test_loopback_needs_no_tls(host):
    assert listening.choose_address(host, None, dev=True, behind_proxy=False).is_loopback


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "::", "[::]"])
def test_every_spelling_of_all_addresses_needs_tls(host):
    with pytest.raises(SetupError, match="in the clear"):
        listening.choose_address(host, None, dev=False, behind_proxy=False)


def test_files_that_cannot_serve_are_explained(tmp_path, openssl):
    ours, other = (str(authority_in(tmp_path / name).server_file) for name in "ab")
    locked, empty = str(tmp_path / "locked.key"), "/dev/null"
    openssl("pkey", "-in", ours, "-aes128", "-passout", "pass:secret", "-out", locked)
    for files, advice in [
        ((ours, other), "do not belong together"),
        ((ours, locked), "under a passphrase"),
        ((ours, empty), "not PEM"),
        ((ours, ours, empty), "clients' CA"),
    ]:
        with pytest.raises(SetupError, match=advice):
            Tls(*files).check()


def test_a_certificate_is_renewed_when_due_or_renamed_and_its_ca_never(tmp_path, openssl):
    authority = authority_in(tmp_path, "HSM.example.", "[::1]")
    ca = authority.ca_file.read_bytes()
    due = datetime.now(UTC) + SERVER_LIFE - RENEW_WITHIN
    assert not authority.keep_current(["::1", "hsm.example"], due - timedelta(days=1))
    assert authority.keep_current([], due + timedelta(days=1))
    certificate = x509.load_pem_x509_certificate(authority.server_file.read_bytes())
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert {name.value for name in names} == {"hsm.example", ipaddress.ip_address("::1")}

    assert authority.keep_current(["other.example"])
    strictly = ("-x509_strict", "-purpose", "sslserver", "-verify_hostname", "other.example")
    openssl("verify", *strictly, "-CAfile", authority.ca_file, authority.server_file)
    assert authority.ca_file.read_bytes() == ca
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"ca.key": 0o600, "ca.pem": 0o644, "server.pem": 0o600}


def test_an_operators_own_certificate_is_never_replaced(tmp_path):
    ours, theirs = authority_in(tmp_path / "ours"), authority_in(tmp_path / "theirs")
    shutil.copy(theirs.server_file, ours.server_file)
    with pytest.raises(SetupError, match="another CA's"):
        ours.keep_current(["other.example"])
    (tmp_path / "theirs" / "ca.key").unlink()
    with pytest.raises(SetupError, match="not its CA's key"):
        theirs.keep_current([])
    with pytest.raises(SetupError, match="Leave out https"):
        ours.keep_current(["https://hsm.example:8400"])
