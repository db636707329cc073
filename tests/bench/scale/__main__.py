"""Times Lutlock on a small store and a large one, with default settings. Never a test."""

import argparse
import re
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from tests import databases
from tests.bench.scale import commands, latency, load
from tests.bench.scale.stores import KeptPostgres, Stores

PARTS = {
    "latency": latency.measure,
    "load": load.measure,
    "start": commands.start_up,
    "verify": commands.verify,
    "export": commands.export,
    "backup": commands.backup,
}


def main():
    parser = argparse.ArgumentParser("python -m tests.bench.scale", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the large stores are made and kept")
    parser.add_argument("--keys", type=int, default=1_000_000)
    parser.add_argument("--records", type=int, default=10_000_000)
    parser.add_argument("--databases", nargs="+", choices=databases.KINDS, default=databases.KINDS)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--ways", nargs="+", choices=latency.WAYS, default=list(latency.WAYS))
    parser.add_argument("--matching", type=re.compile, default="", help="only these operations")
    parser.add_argument("--cold", action="store_true", help="read the large store from the disk")
    options = parser.parse_args()
    if options.keys < 10 or options.records < max(10_000, 5 * options.keys):
        parser.error("give at least 10 keys, 10,000 records, and five records for each key")
    parts = PARTS | {
        "latency": partial(latency.measure, ways=options.ways, matching=options.matching)
    }
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for kind in options.databases:
        with KeptPostgres(folder / "postgres") if kind == "postgres" else nullcontext() as postgres:
            stores = Stores(folder, options.keys, options.records, postgres, cold=options.cold)
            for part in options.parts:
                print(f"\n{kind}, {options.keys:,} keys, {options.records:,} records: {part}")
                stores.settle()
                parts[part](stores)


main()
