"""Whether searches can find every record. The index is not signed, so it is worked out again."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from lutlock_service.audit import postings
from lutlock_service.audit.chain import Record
from lutlock_service.audit.walk import Tampered
from lutlock_service.store import database, schema

_index = schema.audit_index.c
_fields = itemgetter(*map(Record._fields.index, postings.FIELDS))


class IndexCheck:
    def __init__(self, connection: Connection, newest: int) -> None:
        self._connection = connection
        self._newest = newest
        self._records: list[Record] = []
        self._end = 0
        self._span = -1
        self._stored: Iterator[tuple[int, postings.Part]] = iter(())
        self._hidden: int | None = None

    def step(self, record: Record) -> None:
        """Takes the records in order."""
        if record.seq >= self._end:
            if self._records and self._hidden is None:
                self._check_block(self._end // postings.BLOCK - 1)
            self._records, self._end = [], (record.seq // postings.BLOCK + 1) * postings.BLOCK
        self._records.append(record)

    def finish(self) -> None:
        """Comes last, since any other fault says more. The newest block is never indexed."""
        self._stored = iter(())
        if self._hidden is not None:
            raise Tampered(
                f"The log is whole, but its index hides record {self._hidden} from searches. A "
                "backup and a restore make the index anew."
            )

    def _check_block(self, block: int) -> None:
        start = block * postings.BLOCK
        if (span := start // postings.SPAN) != self._span:
            self._span, self._stored = span, self._read(span)
        blocks = (found for number, found in self._stored if number == block)
        stored = next(blocks, defaultdict(int))
        missing = 0
        for number, part in enumerate(postings.gather(map(_fields, self._records))):
            if start < postings.indexed_before(number, self._newest):
                for name, bits in part.items():
                    missing |= bits & ~stored.get(name, 0)
        if missing:
            self._hidden = start + postings.lowest(missing)

    def _read(self, span: int) -> Iterator[tuple[int, postings.Part]]:
        base, size = postings.term(span), postings.BLOCK
        within = _index.term.between(base, postings.term(span + 1) - 1)
        query = select(schema.audit_index).where(within).order_by(_index.seq)
        with suppress(DBAPIError, TypeError):  # What cannot be read is not there.
            rows = database.stream(self._connection, query)
            for block, some in groupby(rows, lambda row: row[1] // size):
                found: postings.Part = defaultdict(int)
                for term, seq, traits, records in some:
                    found[term - base, traits] |= int.from_bytes(records, "little") << seq % size
                yield block, found
