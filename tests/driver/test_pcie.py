"""`pcie://` and `xdma://` on files of our own: each way not to reach a card has its own message."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from lutlock_driver import address
from lutlock_driver.channel import Channel
from lutlock_driver.commands import Opcode
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.pcie import sysfs
from lutlock_driver.pcie.mailbox import Mailbox
from lutlock_driver.pcie.registers import WINDOW_SIZE, Offset
from lutlock_fpga.simulator import launcher

from .sysfs_card import BDF, lay_out

pytestmark = pytest.mark.anyio

URL = f"pcie://{BDF}"
OURS = b"LUTL\x01\0\0\0"
NOBODY = 65534


@pytest.fixture(autouse=True)
def devices(monkeypatch):
    """No test here can see a real device."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setattr(sysfs, "DEVICES", Path(folder))
        yield Path(folder)


@pytest.fixture(params=["pcie", "xdma"])
def url(request, devices):
    return URL if request.param == "pcie" else f"xdma://{devices / BDF}/resource0"


async def refusal(url):
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    with pytest.raises(DeviceFailure) as caught:
        await Device.open(url, deadline=60)
    assert len(os.listdir("/proc/self/fd")) == before  # noqa: PTH208
    return str(caught.value)


@pytest.mark.parametrize("typed", ["0000:0a:1f.7", "0a:1f.7", "0000:0A:1F.7"])
def test_an_address_may_be_typed_as_lspci_gives_it(devices, typed):
    assert address.parse(f"pcie://{typed}").folder == devices / "0000:0a:1f.7"


@pytest.mark.parametrize(
    "malformed",
    [
        *("pcie://", "pcie://03:00", "pcie://03:20.0", "pcie://03:00.8", "pcie://../03:00.0"),
        *("xdma://", "xdma://dev/xdma0_user", "pcie+sim://", "pci://03:00.0"),
    ],
)
def test_a_malformed_url_is_shown_a_good_one(malformed):
    with pytest.raises(ValueError, match="is not a device URL like"):
        address.parse(malformed)


@pytest.mark.parametrize(
    ("window", "message"),
    [
        (b"\xff" * WINDOW_SIZE, "reads all ones: its link is down"),
        (b"\x01\x00\xc0\x1f", "is not a Lutlock: its identity reads 0100c01f"),
        (b"LUTL\x02\0\0\0", "has register map 2, and we 1"),
    ],
    ids=["dead", "stranger", "newer"],
)
async def test_nothing_is_written_to_a_window_that_is_not_ours(devices, url, window, message):
    bar = lay_out(devices, window) / "resource0"
    before = bar.read_bytes()
    assert message in await refusal(url)
    assert bar.read_bytes() == before


async def test_another_makers_card_is_not_even_opened(devices):
    (lay_out(devices, subsystem=0x0007) / "resource0").unlink()
    assert "not a Lutlock: it is 10ee:7021, with subsystem 0007" in await refusal(URL)


async def test_what_is_absent_is_named(devices):
    assert "there is no PCI device 0000:03:00.0" in await refusal(URL)
    assert "is the xdma module loaded" in await refusal(f"xdma://{devices}/xdma0_user")
    assert "no simulator is running" in await refusal(f"pcie+sim://{devices}/link")
    bar = lay_out(devices) / "resource0"
    assert "not the link of `lutlock sim --bus pcie`" in await refusal(f"pcie+sim://{bar}")
    bar.write_bytes(b"")
    assert "cannot map" in await refusal(URL)
    assert "ends too soon" in await refusal(f"xdma://{bar}")


async def test_a_missing_permission(devices, url):
    (lay_out(devices, OURS) / "resource0").chmod(0o400)
    with contextlib.ExitStack() as stack:
        if os.geteuid() == 0:
            os.seteuid(NOBODY)
            stack.callback(os.seteuid, 0)
        assert "resource0: permission denied" in await refusal(url)


async def test_lockdown(devices):
    """A sealed file opens, and then refuses `mmap` with EPERM, just as a locked-down BAR does."""
    bar = lay_out(devices) / "resource0"
    allow_sealing, add_seals, seal_write = 2, 1033, 8  # Not every build of Python names them.
    with os.fdopen(launcher.memory_file("bar", allow_sealing), "r+b") as sealed:
        sealed.truncate(WINDOW_SIZE)
        fcntl.fcntl(sealed, add_seals, seal_write)
        bar.unlink()
        bar.symlink_to(f"/proc/self/fd/{sealed.fileno()}")
        assert "the kernel is locked down" in await refusal(URL)


async def test_a_card_has_one_owner_at_a_time(devices, url):
    lay_out(devices)
    owner = address.parse(url).open()
    assert "another program is using it" in await refusal(url)
    owner.close()
    address.parse(url).open().close()


async def test_a_removed_card_is_not_touched(devices):
    folder = lay_out(devices, OURS)
    transport = address.parse(URL).open()
    os.truncate(folder / "resource0", 0)  # Any access is now SIGBUS, as it is after a removal.
    shutil.rmtree(folder)
    with pytest.raises(DeviceFailure, match="has been removed"):
        await transport.receive()
    transport.close()


async def call_a_card_that(url, answer, deadline=60):
    """One that follows the session, and calls `answer(write, count)` for each ticket."""
    window = address.parse(url).open()._window
    write = window.write

    def react(offset, data):
        write(offset, data)
        if offset == Offset.SESSION:
            write(Offset.STATUS, data[:1] + b"\0\0\x01")
        if offset in (Offset.DOORBELL, Offset.RELEASE):
            answer(write, data[1])

    window.write = react
    await Channel(Mailbox(window), deadline=deadline).call(Opcode.INFO, b"")


async def test_a_link_that_drops_under_a_request(devices, url):
    bar = lay_out(devices, OURS) / "resource0"
    with pytest.raises(DeviceFailure, match="reads all ones"):
        await call_a_card_that(url, lambda write, _: write(0, b"\xff" * WINDOW_SIZE))
    assert set(bar.read_bytes()) == {0xFF}


@pytest.mark.parametrize(("length", "message"), [(8, "no reply within"), (1025, "of 1025 bytes")])
async def test_a_card_that_babbles(devices, length, message):
    def babble(write, count):
        write(Offset.LENGTHS, length.to_bytes(4, "little") * 4)
        write(Offset.STATUS, bytes([1, 1, (count + 1) % 256, 1]))

    lay_out(devices, OURS)
    with pytest.raises(DeviceFailure, match=message):
        await call_a_card_that(URL, babble, deadline=0.05)
