"""The recorded figures are those of today's units, and only a changed unit is measured again."""

import json
from functools import cache
from xml.etree import ElementTree

import pytest

from lutlock_driver.commands import Profile
from lutlock_fpga import design
from lutlock_fpga.papers import report, results, routing
from lutlock_fpga.papers.configurations import ROUTED
from lutlock_fpga.papers.results import DESIGNS
from lutlock_fpga.papers.units import BY_NAME, UNITS

ADVICE = "run make papers"


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_a_units_record_is_current(unit):
    recorded = results.recorded()[unit.name]
    current = results.describe(unit) | {"sources": routing.digest(unit)}
    assert recorded | current == recorded, ADVICE


def test_every_unit_and_a_design_of_each_paper_has_a_clock():
    recorded = results.recorded()
    assert [name for name in (*BY_NAME, *ROUTED) if not recorded[name]["mhz"]] == [], ADVICE


@pytest.mark.parametrize("name", ROUTED)
def test_a_routed_designs_record_is_of_its_present_sources(name):
    assert results.recorded()[name]["sources"] == routing.digest(DESIGNS[name].datapath), ADVICE


def test_the_page_and_its_chart_are_current():
    for path, text in report.render(results.recorded()).items():
        assert path.read_text(encoding="utf-8") == text, ADVICE


def test_only_what_has_changed_or_lacks_a_clock_is_measured(monkeypatch, tmp_path):
    stored = json.loads(results.RESULTS.read_text())
    monkeypatch.setattr(routing, "digest", cache(routing.digest))
    for name, entry in stored["designs"].items():
        entry["routed"] = True
        entry["sources"] = routing.digest(getattr(DESIGNS[name], "datapath", DESIGNS[name]))
    stored["designs"]["li_imm"]["sources"] = "older"
    stored["designs"]["li_divider"]["routed"] = False
    stored["designs"]["islam_design_1"]["sources"] = "older"  # Hossain's is the same circuit.
    stored["designs"]["wu_p384"]["sources"] = "older"  # One that is never routed.
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results.json")
    results.RESULTS.write_text(json.dumps(stored))
    measured = []

    def measure(circuit, directory, *, route, placement):
        measured.append((directory.name, route))
        return {"routed": route}

    monkeypatch.setattr(routing, "measure", measure)
    for route, expected in (
        (False, {("li_imm", False), ("wu_p384", False)}),
        (True, {("li_imm", True), ("li_divider", True)}),
        (True, set()),
    ):
        measured.clear()
        list(results.synthesise(tmp_path, route=route))
        assert sorted(measured) == sorted(expected)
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
