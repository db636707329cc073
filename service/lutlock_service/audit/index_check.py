"""Whether searches can find every record. The index is not signed, so it is worked out again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

from sqlalchemy import Connection, case, select
from sqlalchemy.exc import DBAPIError

from lutlock_service.audit import postings
from lutlock_service.audit.chain import Record
from lutlock_service.audit.walk import Tampered
from lutlock_service.store import database, schema

_index = schema.audit_index.c


class IndexCheck:
    def __init__(self, connection: Connection, newest: int) -> None:
        self._connection = connection
        self._newest = newest
        self._records: list[Sequence[Any]] = []
        self._end = 0
        self._span = -1
        self._stored: Iterator[tuple[int, set[Any]]] = iter(())
        self._hidden: int | None = None

    def step(self, record: Record) -> None:
        """Takes the records in order."""
        if record.seq >= self._end:
            if self._records and self._hidden is None:
                self._check_block(self._end // postings.BLOCK - 1)
            self._records, self._end = [], (record.seq // postings.BLOCK + 1) * postings.BLOCK
        self._records.append(postings.fields_of(record))

    def close(self) -> None:
        """Lets go of its cursor, which must not outlive the connection."""
        self._stored = iter(())

    def finish(self) -> None:
        """Comes last, since any other fault says more. The newest block is never indexed."""
        if self._hidden is not None:
            raise _damaged(f"hides record {self._hidden} from searches")
        if (early := self._too_early()) is not None:
            raise _damaged(f"names record {early!r:.20} too early, which can make commits fail")

    def _too_early(self) -> object:
        """A posting that is not due yet may have the place of one that will be."""
        edges = {n: postings.indexed_before(n, self._newest) for n in range(postings.PARTS)}
        part = _index.term % postings.term(1) // (postings.term(1) // postings.PARTS)
        open_spans = _index.term >= postings.term(min(edges.values()) // postings.SPAN)
        early = select(_index.seq).where(open_spans, _index.seq >= case(edges, value=part))
        return self._connection.scalar(early.limit(1))

    def _check_block(self, block: int) -> None:
        start = block * postings.BLOCK
        if (span := start // postings.SPAN) != self._span:
            self._span, self._stored = span, self._read(span)
        stored = next((found for number, found in self._stored if number == block), set[Any]())
        parts = enumerate(postings.gather(self._records))
        due = [part for n, part in parts if start < postings.indexed_before(n, self._newest)]
        expected = chain.from_iterable(postings.merge(block, [part]) for part in due)
        if not (unmatched := set(expected) - stored):
            return
        # Where pruning stopped, postings also name records that have gone.
        named, missing = _bits(stored), 0
        for name, bits in _bits(unmatched).items():
            missing |= bits & ~named[name]
        if missing:
            self._hidden = start + postings.lowest(missing)

    def _read(self, span: int) -> Iterator[tuple[int, set[Any]]]:
        within = _index.term.between(postings.term(span), postings.term(span + 1) - 1)
        query = select(schema.audit_index).where(within).order_by(_index.seq)
        with suppress(DBAPIError, TypeError):  # What cannot be read is not there.
            rows, size = map(tuple, database.stream(self._connection, query)), postings.BLOCK
            for block, some in groupby(rows, lambda row: row[1] // size):
                yield block, set(some)


def _damaged(fault: str) -> Tampered:
    return Tampered(
        f"The log is whole, but its index {fault}. A backup and a restore make the index anew."
    )


def _bits(some: Iterable[postings.Posting]) -> defaultdict[tuple[int, int], int]:
    found: defaultdict[tuple[int, int], int] = defaultdict(int)
    for term, seq, traits, records in some:
        with suppress(TypeError):
            found[term, traits] |= postings.bits_of(records) << seq % postings.BLOCK
    return found
