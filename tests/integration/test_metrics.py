"""`/metrics`, and the alerts that read it."""

import os
import re
import signal
import ssl
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from lutlock.server.authority import SERVER_LIFE, Authority
from tests.databases import query
from tests.integration.containers import CHECKOUT
from tests.integration.processes import Server, wait_for
from tests.service.peer import Peer

EXCHANGE = {"peer_public_key": Peer().public_key}
ANY_WORKER = {"Connection": "close"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its one device is not there."""
    folder = tmp_path_factory.mktemp("metrics")
    (authority := Authority(folder)).keep_current([])
    options = ("--tls-cert", authority.server_file, "--device", f"serial://{folder}/my-board")
    trust = ssl.create_default_context(cafile=authority.ca_file)
    with Server(folder, *options, "--workers", 2, tls=trust) as server:
        yield server


def scrape(server):
    return server.http.get("/metrics", headers=ANY_WORKER | {"Authorization": ""}).text


def samples(server):
    return [
        each for family in text_string_to_metric_families(scrape(server)) for each in family.samples
    ]


def figure(server, name, **labels):
    named = [each for each in samples(server) if each.name == f"lutlock_{name}"]
    return sum(each.value for each in named if labels.items() <= each.labels.items())


def test_counts_are_summed_over_workers_and_outlast_them(server):
    server.post("/v1/keys", name="alice")
    for _ in range(20):
        server.http.post("/v1/keys/alice/ecdh", json=EXCHANGE, headers=ANY_WORKER)
        server.http.post("/v1/keys/absent/ecdh", json=EXCHANGE, headers=ANY_WORKER)
    server.post("/v1/batch", operations=[{"op": "ecdh", "key": "alice", **EXCHANGE}] * 5)

    assert figure(server, "operations_total", action="ecdh", outcome="ok", backend="software") == 25
    assert figure(server, "operations_total", outcome="key_not_found") == 20
    assert figure(server, "fallbacks_total", reason="device_down") == 26
    assert figure(server, "audit_head_seq") == server.get("/v1/audit/head")["seq"]
    wait_for(lambda: figure(server, "http_responses_total", status="404") == 20)
    assert figure(server, "http_request_duration_seconds_bucket", le="+Inf") > 40

    os.kill(server.children(workers=True)[0], signal.SIGKILL)
    wait_for(lambda: "is being replaced" in server.log)
    assert figure(server, "worker_restarts_total") == 1
    assert figure(server, "http_responses_total", status="404") == 20


def test_nothing_that_a_person_wrote_is_shown(server, promtool):
    key = server.post("/v1/keys", name="my-key")
    server.http.post("/v1/batch", json={"operations": [{"op": "my-op"}]})
    server.http.get("/my-path")
    text = scrape(server)
    assert "my-" not in text
    assert key["id"] not in text
    promtool("check", "metrics", stdin=text.encode())


def test_the_certificates_end_is_shown(server):
    left = figure(server, "tls_expiry_time_seconds") - time.time()
    assert left == pytest.approx(SERVER_LIFE.total_seconds(), abs=3600)


def test_a_failing_log_and_a_seal_are_shown_with_no_token(server):
    assert (figure(server, "sealed"), figure(server, "audit_writable")) == (0, 1)
    store = server.data / "lutlock.db"
    query(store, "CREATE TRIGGER jam BEFORE INSERT ON audit BEGIN SELECT RAISE(FAIL, 'x'); END")
    assert server.http.post("/v1/keys").status_code == 503
    assert figure(server, "audit_writable") == 0
    assert figure(server, "audit_commit_failures_total") == 1
    query(store, "DROP TRIGGER jam")
    wait_for(lambda: figure(server, "audit_writable") == 1)

    server.post("/v1/seal")
    assert figure(server, "sealed") == 1
    server.post("/unseal", material=(server.data / "unseal.key").read_text())


def test_every_alert_reads_series_that_exist_before_they_matter(server):
    rules = (CHECKOUT / "deploy" / "alerts.yml").read_text()
    selectors = re.findall(r'(lutlock_\w+)(?:\{(\w+)!?="(\w+)"\})?', rules)
    assert len(selectors) > 5
    found = samples(server)
    for name, label, value in selectors:
        assert any(each.name == name and each.labels.get(label, "") == value for each in found), (
            name
        )


def test_the_alerts_fire_when_they_should(promtool):
    promtool("check", "rules", CHECKOUT / "deploy" / "alerts.yml")
    promtool("test", "rules", CHECKOUT / "tests" / "integration" / "alert_cases.yml")
