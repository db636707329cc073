"""Puts a server under load with wrk, and meanwhile checks some replies and weighs its processes."""

import itertools
import json
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

UNIQUE = "########"
"""In a path or a body, eight hex digits that differ each time."""

SAMPLES = 8

_SCRIPT = Path(__file__).with_suffix(".lua")
_SCATTER = 2654435761
_starts = itertools.count(2**22, 2**22)
_spare = itertools.count()
"""Below the numbers that wrk is given."""


class Request(NamedTuple):
    path: str
    body: dict
    check: Callable[[dict, dict], None] | None = None
    """Takes the body as it was sent, and the reply."""


class Run(NamedTuple):
    requests: int
    rate: float
    median_ms: float
    p99_ms: float
    pss_mib: float


def run(http, requests, *, connections, seconds, pid=None):
    """`http` is an httpx client with the server's URL and a token. Any failed request is fatal."""
    start = next(_starts)
    with tempfile.NamedTemporaryFile("w") as listing:
        print(f"Authorization: {http.headers['Authorization']}", file=listing)
        listing.writelines(f"{each.path} {json.dumps(each.body)}\n" for each in requests)
        listing.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "10s"]
        command += ["-s", _SCRIPT, str(http.base_url), "--", listing.name, str(start)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as wrk:
            samples = []
            for _ in range(SAMPLES):
                time.sleep(0.8 * seconds / SAMPLES)
                samples.append(_send(http, random.choice(requests)))
            weight = pss(pid) if pid else 0
            report = wrk.communicate()[0]
    assert wrk.returncode == 0, report
    count, microseconds, median, p99, failures = map(float, report.splitlines()[-1].split())
    assert not failures, report
    for check, body, reply in samples:
        if check:
            check(body, reply)
    return Run(int(count), 1e6 * count / microseconds, median / 1e3, p99 / 1e3, weight / 2**20)


def _send(http, request):
    unique = f"{next(_spare) * _SCATTER % 2**32:08x}"
    path, body = (text.replace(UNIQUE, unique) for text in (request.path, json.dumps(request.body)))
    return request.check, json.loads(body), http.post(path, content=body).raise_for_status().json()


def pss(pid):
    """In bytes, of a process and its children. Lutlock's let only root look."""
    process = Path(f"/proc/{pid}")
    own = int(re.search(r"Pss:\s+(\d+)", (process / "smaps_rollup").read_text())[1])
    children = " ".join(each.read_text() for each in process.glob("task/*/children"))
    return 1024 * own + sum(map(pss, children.split()))
