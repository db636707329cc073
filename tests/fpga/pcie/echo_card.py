"""The real mailbox and link around an echoing core, which builds in seconds."""

import contextlib
import functools
import tempfile
from pathlib import Path

from lutlock_driver import address
from lutlock_driver.channel import Channel
from lutlock_fpga import design, pcie_package
from lutlock_fpga.simulator import launcher, verilator
from tests.fpga.link import echo

TOP = "lutlock_pcie"


def mailbox_sources(directory):
    package = directory / "pcie_pkg.sv"
    package.write_text(pcie_package.render())
    return [package, *sorted((design.RTL / "pcie").glob("*.sv"))]


def sources(directory):
    doubles = (
        Path(echo.__file__).with_name("echo_core.sv"),
        Path(__file__).with_name("echo_engine.sv"),
    )
    return [*echo.link_sources(directory), *mailbox_sources(directory), *doubles]


@functools.cache
def _build():
    with tempfile.TemporaryDirectory() as directory:
        return verilator.build(
            TOP,
            harness=launcher.PCIE_HARNESS,
            profile=None,
            sources=sources(Path(directory)),
            flags=launcher.PCIE_HARNESS_FLAGS,
        )


def run(**options):
    return launcher.run(_build(), bus=launcher.Bus.PCIE, **options)


@contextlib.contextmanager
def connect(transport):
    """A `Channel` over a transport, or over the one that a URL names."""
    if isinstance(transport, str):
        transport = address.parse(transport).open()
    channel = Channel(transport, deadline=60)
    try:
        yield channel
    finally:
        channel.end("the test is over")
