"""Which server gets which token, and what each side must prove."""

import socket
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from lutlock import Client, dev_server
from lutlock.client import errors
from lutlock.client.settings import Settings
from tests.integration.processes import Server


@contextmanager
def stranger(status=200, headers=()):
    """Gives the URL of a server that is not Lutlock, and the requests' headers."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b'{"status": "ok"}')

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}", seen
        finally:
            listener.shutdown()


@pytest.fixture
def no_token(monkeypatch):
    monkeypatch.delenv("LUTLOCK_TOKEN")


def test_beside_a_dev_server_no_setting_is_needed(no_token, run, server, monkeypatch):
    monkeypatch.delenv("LUTLOCK_URL")
    monkeypatch.setenv("LUTLOCK_DATA_DIR", str(server.data))
    assert server.url in run("status").text


def test_the_dev_servers_token_goes_only_to_it_and_while_it_runs(no_token, tmp_path, monkeypatch):
    Path("admin.token").write_text("local\n")
    with stranger() as (own, _), stranger() as (other, seen):
        with dev_server.announced(tmp_path, own):
            assert Settings.read(f"{own}/", {}).token == "local"
            assert Settings.read(own, {"token": "given"}).token == "given"
            with pytest.raises(errors.SettingsError, match="no token"):
                Client(other).read_status()
            monkeypatch.delenv("LUTLOCK_URL")
            assert (Settings.read(None, {}).url, Settings.read(None, {}).token) == (own, "local")
        assert Settings.read(own, {}).token is None
    assert not seen


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_a_token_file_from_any_editor(server, encoding, monkeypatch):
    Path("token").write_text(f"{server.token} \r\n", encoding)
    monkeypatch.setenv("LUTLOCK_TOKEN", "overruled")
    assert Client(token_file="token").read_status().seal.state == "unsealed"
    monkeypatch.setenv("LUTLOCK_TOKEN_FILE", "token")
    with pytest.raises(errors.SettingsError, match="not both"):
        Client()


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("127.0.0.1:8400", {}, "must look like"),
        ("", {}, "must look like"),
        ("http://user:hunter2@127.0.0.1", {}, "no password"),
        ("http://hsm.invalid", {}, "in the clear"),
        ("http://127.0.0.1.invalid", {"allow_http": False}, "in the clear"),
        (None, {"token": "hunter2\nX-Other: 1"}, "one token"),
        (None, {"token": ""}, "one token"),
        (None, {"token_file": "hunter2"}, "No such file"),
        (None, {"timeout": 0}, "seconds"),
        ("https://127.0.0.1", {"ca_file": "/dev/null"}, "no PEM certificate"),
        ("https://127.0.0.1", {"client_key_file": "key.pem"}, "needs its certificate"),
    ],
)
def test_a_bad_setting_is_refused_before_any_connection(url, options, cause):
    with pytest.raises(errors.SettingsError, match=cause) as raised:
        Settings.read(url, options)
    assert "hunter2" not in str(raised.value)


def test_plain_http_beyond_loopback_can_be_allowed(monkeypatch):
    monkeypatch.setenv("LUTLOCK_ALLOW_HTTP", "true")
    assert Settings.read("http://hsm.invalid", {}).url == "http://hsm.invalid"


def test_neither_a_proxy_nor_a_redirect_gets_the_token(client, monkeypatch):
    with stranger() as (other, seen):
        monkeypatch.setenv("HTTP_PROXY", other)
        monkeypatch.setenv("NO_PROXY", "")
        Client().read_status()
        with (
            stranger(status=307, headers=[("Location", other)]) as (url, _),
            pytest.raises(errors.TransportError, match="does not answer as Lutlock"),
        ):
            Client(url).read_status()
    assert not seen


def test_a_server_that_is_silent_or_absent(run):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        url = "http://{}:{}".format(*port.getsockname())
        absent = run(f"status --url {url}")
        assert (absent.status, "Cannot reach" in absent.error) == (4, True)
        port.listen()
        with pytest.raises(errors.TimedOutError, match=r"0\.05 s"):
            Client(url, timeout=0.05).read_status()


def test_tls_with_a_ca_and_a_client_certificate(run, openssl, tmp_path, monkeypatch):
    assert run("certificate --data-dir tls").status == 0
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=client -keyout own.key -out own.pem"
    openssl(*request.split())
    Path("ca.pem").write_text(Path("tls/ca.pem").read_text(), "utf-16", newline="\r\n")
    tls = ssl.create_default_context(cafile="tls/ca.pem")
    tls.load_cert_chain("own.pem", "own.key")
    options = "--tls-cert tls/server.pem --tls-client-ca own.pem --device none --workers 1"
    identity = "--client-cert-file own.pem --client-key-file own.key"
    with Server(tmp_path, *options.split(), tls=tls) as server:
        monkeypatch.setenv("LUTLOCK_URL", server.url)
        monkeypatch.setenv("LUTLOCK_TOKEN", server.token)
        assert "LUTLOCK_CA_FILE" in run(f"status {identity}").error
        monkeypatch.setenv("LUTLOCK_CA_FILE", "ca.pem")
        assert "LUTLOCK_CLIENT_CERT_FILE" in run("status").error
        assert "belong together" in run("status --client-cert-file own.pem").error
        assert "unsealed" in run(f"status {identity}").text


def test_an_empty_token_variable_is_not_taken_for_none(monkeypatch):
    monkeypatch.setenv("LUTLOCK_TOKEN", "")
    with pytest.raises(errors.SettingsError, match="is empty"):
        Client()
