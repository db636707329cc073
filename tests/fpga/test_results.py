"""The recorded figures are those of today's microcode, and the docs quote them."""

import json

import pytest

from lutlock_driver.commands import Profile
from lutlock_fpga import bitstream, cycle_counts

ROOT = bitstream.RESULTS.parent.parent

each_profile = pytest.mark.parametrize("profile", Profile, ids=lambda profile: profile.label)


def recorded(profile):
    return json.loads(bitstream.RESULTS.read_text())["profiles"][profile.label]


def numbers(figures):
    for value in figures.values():
        yield from numbers(value) if isinstance(value, dict) else [value]


@each_profile
def test_the_recorded_cycles_and_clock_are_current(profile):
    current = {**cycle_counts.measure(profile), "clock_mhz": bitstream.FLOWS[profile].clock_mhz}
    assert {name: recorded(profile)[name] for name in current} == current, "run make bitstream"


@each_profile
def test_the_docs_quote_every_figure(profile):
    page = (ROOT / "docs" / "fpga.md").read_text()
    assert [each for each in numbers(recorded(profile)) if f" {each:,} " not in page] == []


def test_nodsp_has_no_dsp_block_and_takes_half_the_cycles_of_lis_best():
    figures = recorded(Profile.NODSP)
    assert figures["multipliers"] == 0
    assert figures["ecdh_cycles"] <= figures["device_key_ecdh_cycles"] <= 180_000
