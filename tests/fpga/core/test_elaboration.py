"""The core's modules refuse, when they are elaborated, a parameter that they cannot work with."""

import re
import subprocess

import pytest

from lutlock_fpga import design
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.simulator import verilator


def elaborate(sources, top, *options):
    command = [verilator.find(), "--lint-only", "--top-module", top, *options, *sources]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stderr if done.returncode else None


@pytest.mark.parametrize("parameter", ["InBits", "OutBits"])
def test_limbs_with_no_room_for_a_carry(tmp_path, parameter):
    sources = design.emit(tmp_path)
    assert elaborate(sources, "limb_carry") is None
    assert "wider than a word" in elaborate(sources, "limb_carry", f"-G{parameter}={WORD_BITS}")


def test_a_prime_that_the_fold_is_not_built_for(tmp_path):
    sources = design.emit(tmp_path)
    assert elaborate(sources, "core") is None
    package = tmp_path / "core_pkg.sv"
    package.write_text(re.sub(r"FoldFactor = \d+", "FoldFactor = 189", package.read_text()))
    assert "multiplies by 977" in elaborate(sources, "core")
