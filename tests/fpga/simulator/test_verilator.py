"""The build cache, on a design of one wire."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from lutlock_fpga.simulator import verilator
from lutlock_fpga.simulator.verilator import SimulatorError

RTL = "module answer #(int Offset = 0) (output int n); assign n = {} + Offset; endmodule"
HARNESS = '#include "Vanswer.h"\nint main() { Vanswer top; top.eval(); return top.n; }'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    return tmp_path / "my cache" / "lutlock"


@pytest.fixture
def build(tmp_path, cache):
    source, harness = tmp_path / "answer.sv", tmp_path / "main.cpp"
    harness.write_text(HARNESS)

    def build(value=None, **parameters):
        if value is not None:
            source.write_text(RTL.format(value))
        return verilator.build(
            "answer", harness=harness, profile=None, sources=[source], parameters=parameters
        )

    return build


def test_a_change_of_source_or_parameter_builds_anew_and_nothing_else_does(build, capsys):
    programs = [build(1), build(1), build(2), build(2, Offset=5), build(1)]
    assert [subprocess.call([program]) for program in programs] == [1, 1, 2, 7, 1]
    assert capsys.readouterr().err.count("Building answer") == 3


def test_after_an_interrupted_build_one_of_many_builders_does_the_work(build, capsys, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.rename", interrupt)
        with pytest.raises(KeyboardInterrupt):
            build(3)
    capsys.readouterr()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: subprocess.call([build()]), range(4)))
    assert results == [3] * 4
    assert capsys.readouterr().err.count("Building answer") == 1


def test_a_failed_build_says_why_and_caches_nothing(build, cache):
    with pytest.raises(SimulatorError, match="undeclared"):
        build("undeclared")
    assert [path.suffix for path in cache.iterdir()] == [".lock"]
