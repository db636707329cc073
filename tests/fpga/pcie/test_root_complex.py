"""The mailbox under a PCIe root complex and an AXI master that we did not write."""

import os
import warnings

from lutlock_fpga.simulator import verilator

from . import echo_card

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # That the runner is experimental.
    from cocotb.runner import get_results, get_runner


def test_enumeration_and_back_pressure(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(verilator.find()), prepend=os.pathsep)  # noqa: PTH120
    monkeypatch.setenv("MAKEFLAGS", "-j2 OPT_FAST=-O0 OPT_GLOBAL=-O0")
    runner = get_runner("verilator")
    runner.build(
        sources=echo_card.sources(tmp_path),
        hdl_toplevel=echo_card.TOP,
        build_args=["-Wno-fatal", "--timescale", "1ns/1ps"],
        build_dir=tmp_path,
    )
    results = runner.test(f"{__package__}.root_complex_bench", echo_card.TOP, seed=0)
    assert get_results(results) == (2, 0)
