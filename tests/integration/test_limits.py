"""The limits on a request's size and time, on one worker, and how it stops."""

import re
import resource
from contextlib import ExitStack, suppress
from select import select

import pytest

from lutlock.server import connection
from lutlock.server.lean_route import BODY_LIMIT
from tests.databases import query
from tests.integration.load import Load
from tests.integration.processes import Server, is_running, lutlock, wait_for
from tests.integration.wire import Wire, head, refuses_connections

PROBE = b"GET /healthz HTTP/1.1\r\n"
LAST_RECORD = "SELECT seq, action FROM audit ORDER BY seq DESC LIMIT 1"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("limits"), "--workers", 1, "--device", "none") as server:
        yield server
    assert all(" INFO " in line for line in server.log.splitlines()), server.log


@pytest.fixture(scope="module")
def many_files():
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 65_536), hard))


def test_a_body_declared_too_large_is_refused_before_it_is_sent(server):
    with Wire(server, head(server, "/v1/keys", BODY_LIMIT + 1)) as wire:
        status, problem = wire.reply()
    assert (status, server.record(problem["audit_seq"])["outcome"]) == (413, "body_too_large")
    at_the_limit = server.http.post("/v1/keys", content=b"{}".ljust(BODY_LIMIT))
    assert at_the_limit.status_code == 201
    unannounced = server.http.post("/v1/keys", content=iter([b" " * BODY_LIMIT, b"{}"]))
    assert unannounced.status_code == 413


@pytest.mark.parametrize("end", [b"", b"\r\n\r\n"])
@pytest.mark.parametrize("start", [b"GET /", PROBE + b"X-Long: "])
def test_long_headers_are_refused_whether_or_not_they_end(server, start, end):
    end = b" HTTP/1.1" + end if end and start == b"GET /" else end
    with Wire(server, start + b"a" * connection.HEAD_LIMIT + end) as wire:
        assert wire.refusal() == (431, "headers_too_large")


def test_headers_within_the_limit_are_served_beside_a_long_body(server):
    padding = {"X-Long": "a" * (connection.HEAD_LIMIT - 1000)}
    assert server.http.post("/v1/keys", headers=padding, content=b"{}".ljust(99_999)).is_success


@pytest.mark.parametrize("data", [b"\x16\x03\x01hello", b"CONNECT localhost:1 HTTP/1.1\r\n\r\n"])
def test_what_is_not_http_gets_a_problem_document(server, data):
    with Wire(server, data) as wire:
        assert wire.refusal() == (400, "invalid_request")


def test_a_client_that_reads_nothing_gets_its_replies_in_order_once_it_does(server):
    paths = [b"/openapi.json", b"/absent"] * 30
    last = b"HEAD /healthz HTTP/1.1\r\nConnection: close\r\n\r\n"
    with Wire(server, b"".join(b"GET %s HTTP/1.1\r\n\r\n" % path for path in paths) + last) as wire:
        assert server.http.get("/healthz").is_success
        replies = b"".join(iter(lambda: wire.socket.recv(1 << 20), b""))
    assert re.findall(rb"(?m)^HTTP/1.1 (\d+)", replies) == [b"200", b"404"] * 30 + [b"200"]
    assert replies.endswith(b"connection: close\r\n\r\n")


def test_a_refusal_closes_the_connection_if_the_body_was_never_asked_for(server):
    """Its client will not send it, so the next request would be taken for it."""
    with Wire(server, head(server, "/v1/absent", 2, "Expect: 100-continue")) as wire:
        assert wire.refusal() == (404, "route_not_found")
        assert wire.response.will_close
        assert wire.is_closed()


@pytest.mark.parametrize(("rest", "replies"), [(b"0\r\n\r\n", [b"200"]), (b"no chunk\r\n", [])])
def test_a_request_refused_before_its_body_gets_no_second_reply(server, rest, replies):
    with Wire(server, b"POST /v1/keys HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n") as wire:
        assert wire.refusal() == (401, "unauthenticated")
        wire.socket.sendall(rest + PROBE + b"Connection: close\r\n\r\n")
        more = b"".join(iter(lambda: wire.socket.recv(65_536), b""))
    assert re.findall(rb"HTTP/1.1 (\d+)", more) == replies


def test_a_trailer_is_no_header(server):
    chunked = b"POST /v1/keys HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n"
    with Wire(server, chunked + f"Authorization: Bearer {server.token}\r\n\r\n".encode()) as wire:
        assert wire.refusal() == (401, "unauthenticated")


def test_an_offer_of_http_2_does_not_lose_the_body(server):
    body = b'{"name": "from-java"}'
    offer = head(server, "/v1/keys", len(body), "Connection: Upgrade", "Upgrade: h2c")
    with Wire(server, offer + body) as wire:
        assert wire.reply()[1]["name"] == "from-java"


@pytest.mark.parametrize(("extra", "answered"), [(0, True), (2, False)])
def test_pipelining_is_bounded(server, extra, answered):
    count, replies = connection.PIPELINE_LIMIT + extra, b""
    with Wire(server, (PROBE + b"\r\n") * count) as wire, suppress(ConnectionResetError):
        while replies.count(b"200 OK") < count and (more := wire.socket.recv(65_536)):
            replies += more
    assert (replies.count(b"200 OK") == count) == answered


@pytest.mark.usefixtures("many_files")
def test_past_the_limit_in_flight_requests_are_refused_but_not_the_probe(server):
    unfinished = b"POST /unseal HTTP/1.1\r\nContent-Length: 2\r\n\r\n"
    with ExitStack() as held:
        for _ in range(connection.IN_FLIGHT_LIMIT):
            held.enter_context(Wire(server, unfinished))
        assert held.enter_context(Wire(server, unfinished)).refusal() == (503, "server_busy")
        refused = server.http.get("/v1/status")
        assert (refused.json()["code"], refused.headers["retry-after"]) == ("server_busy", "1")
        assert server.http.get("/healthz").is_success
    wait_for(lambda: server.http.get("/v1/status").is_success)


@pytest.mark.usefixtures("many_files")
def test_past_the_limit_on_connections_a_new_one_is_refused(server):
    with ExitStack() as held:
        for _ in range(connection.CONNECTION_LIMIT):
            held.enter_context(Wire(server))
        assert held.enter_context(Wire(server)).refusal() == (503, "server_busy")
        assert server.http.get("/v1/status").is_success


def test_sigterm_finishes_the_requests_under_way(tmp_path):
    with Server(tmp_path, "--workers", 2, "--device", "none") as server:
        workers = wait_for(lambda: server.children(workers=True))
        waiting = head(server, "/v1/keys", 2, "Expect: 100-continue")
        with Wire(server, waiting) as unfinished, Load(server, until_it_dies=True) as load:
            assert b"100 Continue" in unfinished.socket.recv(100)
            wait_for(lambda: len(load.replies) > 50)
            server.process.terminate()
            wait_for(lambda: refuses_connections(server))
            unfinished.socket.sendall(b"{}")
            status, key = unfinished.reply()
            assert (status, unfinished.response.headers["connection"]) == (201, "close")
        assert server.process.wait(30) == 0
    assert not any(map(is_running, workers))
    assert "ERROR" not in server.log
    assert lutlock("audit", "verify", "--data-dir", server.data).returncode == 0
    [(last, action)] = query(server.data / "lutlock.db", LAST_RECORD)
    assert (action, last > key["audit_seq"]) == ("stop", True)


def test_slow_clients_are_refused_however_steadily_they_send(server):
    with (
        Wire(server, PROBE + b"\r\n") as idle,
        Wire(server) as silent,
        Wire(server, PROBE + b"X-Slow: ") as in_head,
        Wire(server, head(server, "/v1/keys", 1000)) as in_body,
    ):
        for _ in range(connection.HEAD_SECONDS * 10):
            if select([in_head.socket, in_body.socket], [], [], 0.5)[0]:
                break
            in_head.socket.sendall(b" ")
            in_body.socket.sendall(b" ")
        else:
            pytest.fail("Neither was refused")
        assert in_head.refusal() == (408, "request_timeout")
        status, problem = in_body.reply()
        assert (status, server.record(problem["audit_seq"])["outcome"]) == (408, "request_timeout")
        assert silent.is_closed()
        assert idle.reply()[0] == 200
        idle.socket.sendall(PROBE + b"\r\n")
        assert idle.reply()[0] == 200
