import os
import subprocess
from pathlib import Path

from lutlock_fpga import export
from lutlock_fpga.simulator import verilator


def test_the_exported_core_runs_its_example_with_nothing_else(tmp_path):
    export.export(tmp_path)
    path = os.pathsep.join([str(Path(verilator.find()).parent), os.environ["PATH"]])
    done = subprocess.run(
        export.RUN_EXAMPLE,
        shell=True,
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "both sides have x = " in done.stdout
