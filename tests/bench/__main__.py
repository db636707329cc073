"""Lutlock beside Vault, SoftHSM and bare libsecp256k1: `make bench`.

Each round measures every contender in turn, and the table has the medians. This is a benchmark,
never a test. The load generator shares the machine with the servers.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tests.bench import in_process, ours, vault, wrk

KEYS = 1000
CAN_WEIGH = os.geteuid() == 0
CORES = len(os.sched_getaffinity(0))


class Contest:
    """Each public method takes one measurement. Servers start when they are first needed."""

    def __init__(self, stack, seconds):
        self._stack, self._seconds = stack, seconds
        (build := vault.HOME.parent).mkdir(exist_ok=True)  # /tmp may be in memory.
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=build)))

    def our_signing(self):
        return self._load(self._ours, self._our_signatures)

    def vaults_signing(self):
        return self._load(self._vault, self._vaults_signatures)

    def our_lone_signing(self):
        return self._load(self._ours, self._our_signatures, connections=1)

    def vaults_lone_signing(self):
        return self._load(self._vault, self._vaults_signatures, connections=1)

    def our_creation(self):
        return self._load(self._ours, self._ours.creations())

    def vaults_creation(self):
        return self._load(self._vault, self._vault.creations())

    def our_ecdh(self):
        return self._load(self._ours, self._our_exchanges[0])

    def our_batches(self):
        run = self._load(self._ours, self._our_exchanges[1], connections=16)
        return run._replace(rate=run.rate * ours.BATCH)

    def softhsm(self, processes=1):
        work = in_process.softhsm_ecdh
        return in_process.rate(work, self._seconds, self._folder, processes=processes)

    def softhsm_a_core(self):
        return self.softhsm(CORES)

    def bare(self):
        return in_process.rate(in_process.libsecp256k1_ecdh, self._seconds, processes=CORES)

    def fsync(self):
        return in_process.fsync_ms(self._folder)

    def _load(self, server, requests, connections=64):
        wrk.run(server.http, requests, connections=max(connections, 16), seconds=1)  # Warms it.
        pid = server.pid if CAN_WEIGH else None
        return wrk.run(
            server.http, requests, connections=connections, seconds=self._seconds, pid=pid
        )

    def _start(self, contender):
        (folder := self._folder / contender.__name__).mkdir()
        return self._stack.enter_context(contender.serving(folder))

    _ours = cached_property(lambda self: self._start(ours))
    _vault = cached_property(lambda self: self._start(vault))
    _our_signatures = cached_property(lambda self: self._ours.signatures(KEYS))
    _vaults_signatures = cached_property(lambda self: self._vault.signatures(KEYS))
    _our_exchanges = cached_property(lambda self: self._ours.exchanges(KEYS))


class Row(NamedTuple):
    name: str
    title: str
    figure: str
    """A field of `wrk.Run`. For all but the rate, less is better."""
    ours: str
    peers: str
    must: float | None = None
    aim: float | None = None
    allowance: str | None = None
    """A measurement that is taken off ours."""


ROWS = (
    Row("sign", "P-256 signatures/s; Vault's", "rate", "our_signing", "vaults_signing", 2, 3),
    Row("ecdh", "ECDH/s; Vault's signatures", "rate", "our_ecdh", "vaults_signing", 1.5, 2),
    Row("softhsm", "ECDH/s; SoftHSM's", "rate", "our_ecdh", "softhsm", 4, 6),
    Row("softhsms", "ECDH/s; a SoftHSM on each core", "rate", "our_ecdh", "softhsm_a_core"),
    Row("create", "Stored keys/s; Vault's", "rate", "our_creation", "vaults_creation", 2, 4),
    Row("p99", "p99 in ms; Vault's", "p99_ms", "our_signing", "vaults_signing", 0.5, 0.25),
    Row(
        "median",
        "Median in ms, alone; Vault's",
        "median_ms",
        "our_lone_signing",
        "vaults_lone_signing",
        1.5,
        1,
        allowance="fsync",
    ),
    Row("batch", "ECDH/s in batches; libsecp256k1's", "rate", "our_batches", "bare", 0.5, 0.7),
    Row("memory", "PSS in MiB; Vault's", "pss_mib", "our_signing", "vaults_signing", 0.6, 0.4),
)


def measure(rows, rounds, seconds):
    """Keys are made last, so that both servers hold as many when all else is measured."""
    results = defaultdict(list)
    with ExitStack() as stack:
        contest = Contest(stack, seconds)
        for is_last in (False, True):
            chosen = (row for row in rows if (row.name == "create") == is_last)
            names = (name for row in chosen for name in (row.ours, row.peers, row.allowance))
            for name in list(dict.fromkeys(filter(None, names))) * rounds:
                results[name].append(result := getattr(contest, name)())
                print(f"{name:<20}{_describe(result)}", file=sys.stderr)
    return results


def _describe(result):
    if isinstance(result, wrk.Run):
        return "{1:8,.0f}/s  median {2:.3f} ms  p99 {3:.2f} ms  {4:.0f} MiB".format(*result)
    return f"{_number(result):>8}"


def report(rows, results):
    def median(name, figure):
        return statistics.median(getattr(result, figure, result) for result in results[name])

    print(f"\n{'':<36}{'Lutlock':>9}{'Peer':>9}{'Ratio':>7}   {'Must':<13}Aim")
    for row in rows:
        our, peers = median(row.ours, row.figure), median(row.peers, row.figure)
        allowance = median(row.allowance, row.figure) if row.allowance else 0
        ratio, sign = (our - allowance) / peers, 1 if row.figure == "rate" else -1
        verdicts = (
            f"{goal:<5g}{'met' if sign * ratio >= sign * goal else 'MISSED':<8}"
            for goal in filter(None, (row.must, row.aim))
        )
        note = f"after {allowance:.3f} for an {row.allowance}" if allowance else ""
        figures = f"{_number(our):>9}{_number(peers):>9}{ratio:>7.2f}"
        print(f"{row.title:<36}{figures}   {''.join(verdicts)}{note}".rstrip())


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main():
    parser = argparse.ArgumentParser("python -m tests.bench", description=__doc__.split("\n")[0])
    names = [row.name for row in ROWS]
    parser.add_argument("--rows", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=3, help="of each measurement")
    options = parser.parse_args()
    if not (shutil.which("wrk") and in_process.SOFTHSM.exists()):
        sys.exit("The benchmark needs wrk and SoftHSM: apt-get install wrk softhsm2")
    if not (vault.HOME.exists() or shutil.which("micromamba")):
        sys.exit("The benchmark needs micromamba, to install Vault from conda-forge.")
    rows = [row for row in ROWS if row.name in options.rows]
    if "memory" in options.rows and not CAN_WEIGH:
        print("Memory is left out: only root can weigh Lutlock's processes.", file=sys.stderr)
        rows = [row for row in rows if row.name != "memory"]
    report(rows, measure(rows, options.rounds, options.seconds))


if __name__ == "__main__":
    main()
