"""Fuzzes one parser with atheris, and keeps its corpus and findings in a folder.

python -m tests.fuzz frames|keys FOLDER SECONDS
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["lutlock_driver", "lutlock_service"]):
    from tests.fuzz.targets import TARGETS

name, folder, seconds = sys.argv[1:]
check, seeds = TARGETS[name]
(corpus := Path(folder, name)).mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds()):
    (corpus / f"seed-{number}").write_bytes(seed)
options = [f"-max_total_time={seconds}", "-timeout=10", f"-artifact_prefix={corpus}-"]
atheris.Setup([sys.argv[0], str(corpus), *options], atheris.instrument_func(check))
atheris.Fuzz()
