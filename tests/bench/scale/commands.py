"""Start-up, and the operator's commands that go through a whole store."""

import os
import re
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.integration.processes import ENVIRONMENT, LUTLOCK


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_mib: float

    def __str__(self):
        return "{:7.1f} s, {:7.1f} s of processor, {:4.0f} MiB".format(*self)


def run(*arguments, env=None):
    """The peak is read from /proc, since `rusage` would give this process's if that is higher."""
    began, peak = time.perf_counter(), 0
    command = [LUTLOCK, *map(str, arguments)]
    with subprocess.Popen(
        command, env=ENVIRONMENT | (env or {}), stdout=subprocess.DEVNULL
    ) as child:
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            peak = max(peak, _peak(child.pid))
            time.sleep(0.02)
    _, status, usage = ended
    assert status == 0, arguments
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak / 1024)


def _peak(pid):
    """In KiB, of the larger of a process and its children."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    except FileNotFoundError, ProcessLookupError:
        return 0
    return max([0, *map(int, own), *map(_peak, children)])


def start_up(stores):
    def once(store):
        began = time.perf_counter()
        with store.serving() as served:
            served.client.sign(served.any_key(), digest=bytes(32))
            return time.perf_counter() - began

    with stores.small() as small:
        times = [statistics.median(once(each) for _ in range(3)) for each in (small, stores.large)]
    print("From `serve` to a first signature: {:.2f} s small, {:.2f} s large".format(*times))


def verify(stores):
    for store, report in _each(stores):
        report("audit verify", run("audit", "verify", *store.options))


def export(stores):
    for store, report in _each(stores):
        with _scratch(store) as file, store.serving() as served:
            env = {"LUTLOCK_URL": served.server.url, "LUTLOCK_TOKEN": served.server.token}
            report("audit export", run("audit", "export", file, env=env))
            report("audit verify --file", run("audit", "verify", "--file", file))


def backup(stores):
    for store, report in _each(stores):
        with _scratch(store) as file, stores.empty("restored") as target:
            report("backup", run("backup", file, *store.options))
            target.data.mkdir(parents=True)
            shutil.copy(store.data / "unseal.key", target.data)
            report("restore", run("restore", file, *target.options))


def _each(stores):
    with stores.small() as small:
        for store in (small, stores.large):

            def report(label, cost, records=store.contents.records):
                print(f"{label:20} {records:>10,} records {cost} {records / cost.seconds:9,.0f}/s")

            yield store, report


@contextmanager
def _scratch(store):
    file = store.folder / "scratch"
    file.unlink(missing_ok=True)
    yield file
    file.unlink()
