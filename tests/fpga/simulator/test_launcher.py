"""The simulated device as a process, and the commands that start and test it."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lutlock_driver.curves import CURVES
from lutlock_driver.device import Device
from lutlock_fpga import root_store
from lutlock_fpga.simulator import launcher
from lutlock_fpga.simulator.verilator import SCRIPTS
from tests.driver.puppet import ONE, G
from tests.integration.processes import wait_for

LUTLOCK = SCRIPTS / "lutlock"


def lutlock(*arguments):
    return subprocess.run([LUTLOCK, *arguments], capture_output=True, text=True, timeout=600)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


@contextlib.contextmanager
def sim(link, *options):
    with subprocess.Popen([LUTLOCK, "sim", "--link", link, *options]) as process:
        try:
            wait_until(lambda: link.exists() or process.poll() is not None)
            assert process.returncode is None
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("bus", "url"), [("uart", "serial://{}?baud=3000000"), ("pcie", "pcie+sim://{}")]
)
def test_device_test_checks_and_times_what_sim_links(tmp_path, bus, url):
    link = tmp_path / ("longer than the address of a socket " * 4)
    with sim(link, "--bus", bus):
        result = lutlock("device", "test", url.format(link), "--json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["passed"], report["simulated"], report["profile"]) == (True, True, "fast")
    assert 0 < report["keygen_cycles"] < report["ecdh_cycles"]


def test_device_test_starts_a_simulator_of_its_own():
    result = lutlock("device", "test", "sim")
    assert (result.returncode, "ecdh_cycles" in result.stdout) == (0, True)


def test_device_test_covers_every_curve_of_the_profile_that_it_is_given():
    result = lutlock("device", "test", "sim:multi", "--json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["curves"] == list(report["cycles"]) == [curve.name for curve in CURVES]
    assert report["cycles"]["secp256k1"]["ecdh"] == report["ecdh_cycles"]
    assert len({counts["ecdh"] for counts in report["cycles"].values()}) == len(CURVES)


def test_device_test_names_what_is_wrong(tmp_path):
    absent = lutlock("device", "test", f"serial://{tmp_path}/port", "--json")
    assert (absent.returncode, json.loads(absent.stdout)["passed"]) == (1, False)
    assert "no such port" in absent.stderr
    malformed = lutlock("device", "test", "usb")
    assert (malformed.returncode, "not a device URL" in malformed.stderr) == (2, True)


def test_a_link_dies_with_its_simulator_and_only_then_is_replaced(tmp_path):
    link = tmp_path / "port"
    for _ in range(2):
        with sim(link):
            assert "File exists" in lutlock("sim", "--link", link).stderr
        with contextlib.ExitStack() as terminals:  # One of these takes over its name in /dev/pts.
            for end in os.openpty():
                terminals.callback(os.close, end)
            assert not link.exists()


def test_sim_overwrites_no_file_and_knows_its_profiles(tmp_path):
    (tmp_path / "file").write_text("mine")
    assert lutlock("sim", "--link", tmp_path / "file").returncode == 1
    assert (tmp_path / "file").read_text() == "mine"
    assert "choose from fast" in lutlock("sim", "--link", tmp_path / "x", "--profile", "y").stderr


def test_sim_keeps_one_root_secret_to_itself(tmp_path):
    state, roots = tmp_path / "new" / "state", set()
    for _ in range(2):
        with sim(tmp_path / "port", "--state", state):
            [file] = state.iterdir()
            roots.add(file.read_bytes())
    assert (len(roots), file.stat().st_mode & 0o777) == (1, 0o600)

    file.write_bytes(b"cut short")
    for bad, message in ((state, "is not a root secret"), (file, "Cannot keep a root secret")):
        result = lutlock("sim", "--link", tmp_path / "port", "--state", bad)
        assert (result.returncode, message in result.stderr) == (1, True)
    assert file.read_bytes() == b"cut short"


def test_each_program_reads_its_own_root_and_no_file_holds_it(tmp_path):
    build, seen = tmp_path / "build", tmp_path / "seen"
    build.mkdir()
    (build / "root.hex").write_text(root_store.contents(None))
    (build / "program.hex").write_text("c0de\n")
    program = build / "device"
    program.write_text(f"#!/bin/sh\ncat program.hex root.hex > {seen}\n")
    program.chmod(0o700)
    for root in (b"a" * 32, b"b" * 32, None):
        with launcher.run(program, root=root) as simulator:
            simulator.process.wait()
        assert seen.read_text() == "c0de\n" + root_store.contents(root)
    files = [path for path in build.rglob("*") if not path.is_symlink() and path.is_file()]
    assert len(files) == 3


def test_a_child_dies_with_a_parent_that_is_killed():
    script = """
from lutlock_fpga.simulator import launcher
with launcher.child() as simulator:
    print(simulator.process.pid, flush=True)
    simulator.process.wait()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        descriptors = Path(f"/proc/{int(parent.stdout.readline())}/fd")
        assert os.path.lexists(descriptors / "0")
        parent.kill()
    wait_for(lambda: not os.path.lexists(descriptors / "0"), 60)  # A zombie has none.


@pytest.mark.anyio
@pytest.mark.parametrize("clock_hz", [launcher.CLOCK_HZ, 100_000_000], ids=["own", "board's"])
async def test_it_computes_with_either_divisor_and_then_sleeps(clock_hz):
    with launcher.run(launcher.build(clock_hz=clock_hz)) as simulator:
        device = await Device.open(simulator.url, deadline=60)
        assert await device.ecdh(ONE, G) == G
        await device.close()
        stat = Path(f"/proc/{simulator.process.pid}/stat")
        wait_until(lambda: stat.read_text().rpartition(") ")[2].startswith("S"))
