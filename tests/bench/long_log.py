"""Times pages of a long audit log: `python -m tests.bench.long_log [RECORDS]`.

The database makes the records itself, with no chain, since a search reads none.
"""

import sys
import time
from pathlib import Path

from lutlock_service.audit import search
from lutlock_service.audit.search import Search
from lutlock_service.data_directory import DataDirectory
from lutlock_service.store import database, schema
from tests import databases

# A thousand keys take turns, with two tokens that each do one thing. A third stops early.
FILL = """
INSERT INTO audit WITH RECURSIVE numbers (n) AS
  (SELECT CAST(2 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
SELECT 1, n, 'T' || (1000000000 + n),
  CASE WHEN n < {count} / 10 THEN 'early' WHEN n & 1 = 0 THEN 'signer' ELSE 'other' END,
  CASE WHEN n & 1 = 0 THEN 'sign' ELSE 'ecdh' END, 'key-' || (n & 1023), 'ok', 'software', NULL,
  'digest-' || (n * 2654435761 & 4294967295), NULL, NULL, hash, tag
FROM numbers, (SELECT hash, tag FROM audit) AS first
"""


def searches(count):
    middle = count // 4 * 2
    return {
        "No filter": Search(after=middle),
        "Key": Search(key_id="key-7", after=middle),
        "A busy token, after its last use": Search(principal="early", after=middle),
        "Action": Search(action="sign", after=middle),
        "Digest": Search(digest=f"digest-{middle * 2654435761 & 4294967295}"),
        "Key and time": Search(key_id="key-7", since=f"T{10**9 + middle}", until="U"),
        "Two busy filters that never agree": Search(principal="signer", action="ecdh"),
    }


def measure(url, folder, count):
    directory = DataDirectory.at(folder, url)
    directory.set_up()
    with database.transaction(directory.database, writable=True) as connection:
        for index in schema.audit.indexes:
            index.drop(connection)
        connection.exec_driver_sql(FILL.format(count=count))
        for index in schema.audit.indexes:
            index.create(connection)
        if url:
            connection.exec_driver_sql("ANALYZE audit")  # As autovacuum would.
    with database.transaction(directory.database, writable=False) as connection:
        for name, wanted in searches(count).items():
            seconds = []
            for _ in range(12):  # Enough for psycopg to prepare the statement.
                started = time.perf_counter()
                page = search.page(connection, wanted)
                seconds.append(time.perf_counter() - started)
            median, worst = 1000 * sorted(seconds)[6], 1000 * max(seconds)
            kind, found = connection.dialect.name, len(page.records)
            print(f"{kind:11} {name:35} {found:4} found {median:7.1f} ms, worst {worst:.1f}")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    with databases.scratch_folder() as folder:
        measure(None, Path(folder, "sqlite"), count)
        with databases.Postgres(databases.find_programs(), folder) as postgres:
            measure(postgres.url(), Path(folder, "postgres"), count)
