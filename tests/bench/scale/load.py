"""Signatures a second at 64 connections, with wrk."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from tests.bench import wrk
from tests.bench.scale.filling import BUSY_SIGNER, key_name

CONNECTIONS = 64
SECONDS = 4
DRAWS = 200_000
"""Of a key: more than a run sends, so that a large store's do not come round again."""


def measure(stores):
    with stores.small() as small:
        print("Keys                    Replicas      Small      Large  Ratio")
        cases = [("one", 1), ("any", 1), *([("one", 2)] if small.url else [])]
        for keys, replicas in cases:
            rates = [_rate(store, keys, replicas) for store in (small, stores.large)]
            ratio = rates[0] / rates[1]
            print(f"{keys:23} {replicas:8} {rates[0]:8,.0f}/s {rates[1]:8,.0f}/s {ratio:5.2f}x")


def _rate(store, keys, replicas):
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        served = [stack.enter_context(store.serving()) for _ in range(replicas)]
        names = (
            [served[0].any_key() for _ in range(DRAWS)]
            if keys == "any"
            else [key_name(BUSY_SIGNER)]
        )
        body = {"digest": wrk.UNIQUE + os.urandom(28).hex()}
        requests = [wrk.Request(f"/v1/keys/{name}/sign", body) for name in names]
        run = partial(
            wrk.run, requests=requests, connections=CONNECTIONS // replicas, seconds=SECONDS
        )
        servers = [each.server.http for each in served]
        list(threads.map(run, servers))  # Until their caches are full.
        return sum(each.rate for each in threads.map(run, servers))
