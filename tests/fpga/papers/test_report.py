"""The recorded figures are those of today's units, and only a changed unit is measured again."""

import json
from xml.etree import ElementTree

import pytest

from lutlock_driver.commands import Profile
from lutlock_fpga import design
from lutlock_fpga.papers import report, results, routing
from lutlock_fpga.papers.units import UNITS

ADVICE = "run python -m lutlock_fpga.papers"


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_a_units_record_is_current(unit):
    recorded = results.recorded()[unit.name]
    assert recorded | results.describe(unit) == recorded, ADVICE


def test_the_page_and_its_chart_are_current():
    for path, text in report.render(results.recorded()).items():
        assert path.read_text(encoding="utf-8") == text, ADVICE


def test_only_what_has_changed_or_lacks_a_clock_is_measured(monkeypatch, tmp_path):
    stored = json.loads(results.RESULTS.read_text())
    for entry in stored["designs"].values():
        entry["routed"] = True
    stored["designs"]["li_imm"]["sources"] = "older"
    stored["designs"]["li_divider"]["routed"] = False
    stored["designs"]["islam_design_1"]["sources"] = "older"  # Hossain's is the same circuit.
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results.json")
    results.RESULTS.write_text(json.dumps(stored))
    measured = []

    def measure(unit, directory, *, route):
        measured.append((unit.name, route))
        return {"routed": route}

    monkeypatch.setattr(routing, "measure", measure)
    for route in (False, True, True, False):
        list(results.refresh(tmp_path, route=route))
    assert measured == [("li_imm", False), ("li_imm", True), ("li_divider", True)]
    assert json.loads(results.RESULTS.read_text())["profiles"] == stored["profiles"]


def test_a_unit_that_was_not_routed_is_marked_and_left_off_the_chart():
    designs = results.recorded()
    designs["li_ssmmpre"] |= {"routed": False, "mhz": None}
    rendered = report.render(designs)
    assert "| Li SSMMPRE | a·b | n + 1 | 257 | synthesised only |" in rendered[report.PAGE]
    assert "| not routed |" in rendered[report.PAGE]
    labels = set(ElementTree.fromstring(rendered[report.CHART]).itertext())
    assert "Li SSMMCSA" in labels
    assert "Li SSMMPRE" not in labels


@pytest.mark.parametrize("profile", Profile, ids=lambda profile: profile.label)
def test_no_profile_includes_a_unit_whose_latency_varies(profile, tmp_path):
    modules = {unit.module for unit in UNITS if not unit.constant_time}
    assert not modules & {path.stem for path in design.emit(tmp_path, profile)}
