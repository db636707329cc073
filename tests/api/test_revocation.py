"""No request that starts after a change has returned gets past it, on any worker or replica."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.api.walk import fresh_name
from tests.integration.processes import wait_for
from tests.service.peer import Peer

CLIENTS = 8
"""Each has a connection of its own, which the kernel gives to one of the workers."""
EXCHANGE = {"peer_public_key": Peer().public_key}

CHANGES = {
    "revoke": ("DELETE", "/v1/tokens/{token}", "unauthenticated"),
    "disable": ("POST", "/v1/keys/{key}/disable", "key_not_active"),
    "delete": ("DELETE", "/v1/keys/{key}", "key_not_active"),
    "unalias": ("DELETE", "/v1/aliases/{alias}", "key_not_found"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_holds_under_load(replicas, change):
    admin = replicas[0]
    method, path, code = CHANGES[change]
    key, alias = admin.post("/v1/keys")["id"], fresh_name()
    admin.http.put(f"/v1/aliases/{alias}", json={"key": key}).raise_for_status()
    token = admin.post("/v1/tokens", name="busy", role="user")
    served, returned = set(), threading.Event()

    def keep_asking(http):
        http.headers["authorization"] = f"Bearer {token['token']}"
        last_success = None
        while True:
            late = returned.is_set()
            reply = http.post(f"/v1/keys/{alias}/ecdh", json=EXCHANGE).json()
            if "shared_secret" in reply:
                served.add(http)
                last_success = reply["audit_seq"]
            if late:
                return last_success, reply.get("code")

    with ExitStack() as stack, ThreadPoolExecutor(CLIENTS) as pool:
        clients = [stack.enter_context(replicas[n % 2].client()) for n in range(CLIENTS)]
        ends = pool.map(keep_asking, clients)
        try:
            wait_for(lambda: len(served) == CLIENTS)
            changed = admin.http.request(
                method, path.format(token=token["id"], key=key, alias=alias)
            )
        finally:
            returned.set()
        for last_success, last_code in ends:
            assert last_success < changed.json()["audit_seq"]
            assert last_code == code
