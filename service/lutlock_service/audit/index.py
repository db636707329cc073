"""Writes, reads and prunes the postings of `audit_index`, all in the caller's transaction."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, Select, bindparam, delete, func, select

from lutlock_service.audit import postings
from lutlock_service.audit.chain import Head
from lutlock_service.audit.postings import BLOCK, KEPT, PARTS, SPAN, STEP, Part, Probe
from lutlock_service.store import database, schema

MOST_SPANS = 512
"""That one page looks into."""

_audit, _index = schema.audit.c, schema.audit_index.c
_FIELDS = (
    select(*(_audit[name] for name in postings.FIELDS))
    .where(_audit.seq.between(bindparam("first"), bindparam("last")))
    .order_by(_audit.seq)
)


class Indexer:
    """What it remembers only saves work, so any writer can take over from any other."""

    def __init__(self) -> None:
        self._gathered: dict[int, list[Part]] = {}
        self._recent: list[Sequence[Any]] = []
        """The newest rows of `audit`, if this writer wrote them."""
        self._sure = 0
        """The records after this one may have been rolled back."""

    def follow(self, connection: Connection, before: Head, rows: Sequence[Sequence[Any]]) -> None:
        """Takes the rows that have just been added to `audit`, and writes what has come due."""
        if not self._recent or self._recent[-1][-2].hex() != before.hash:
            self._keep(range(self._sure // STEP))
            self._recent = []
        self._sure = before.seq
        self._recent += rows
        if before.seq // STEP != (after := before.seq + len(rows)) // STEP:
            self._write(connection, before.seq, after)
            del self._recent[:-STEP]

    def rebuild(self, connection: Connection, head: Head) -> None:
        """For an empty index. It passes over the blocks that pruning has emptied."""
        end = 0
        while seq := connection.scalar(select(func.min(_audit.seq)).where(_audit.seq >= end)):
            end = (seq // BLOCK + 1) * BLOCK
            self._write(connection, end, min(end + BLOCK, head.seq))

    def _write(self, connection: Connection, before: int, after: int) -> None:
        for step in range(before // STEP + 1, after // STEP + 1):
            self._parts(connection, step - 1)  # Ahead of need, or one commit would do a block.
            block, part = postings.due_at(step)
            steps = range(block * PARTS, (block + 1) * PARTS) if block >= 0 else ()
            if due := postings.merge(block, [self._parts(connection, n)[part] for n in steps]):
                database.insert_many(connection, schema.audit_index, due)
            self._keep(range(block * PARTS, step))

    def _parts(self, connection: Connection, step: int) -> list[Part]:
        if step not in self._gathered:
            first = step * STEP
            records: Iterable[Sequence[Any]]
            if self._recent and (start := first - self._recent[0][1]) >= 0:
                records = map(postings.fields_of, self._recent[start : start + STEP])
            else:
                database.read_bad_text(connection)  # A damaged record must not stop the log.
                records = connection.execute(_FIELDS, {"first": first, "last": first + STEP - 1})
            self._gathered[step] = postings.gather(records)
        return self._gathered[step]

    def _keep(self, steps: range) -> None:
        self._gathered = {step: parts for step, parts in self._gathered.items() if step in steps}


def forget(connection: Connection, before: int, after: int) -> None:
    """Follows pruning from record `before` to record `after`."""
    if before // BLOCK == after // BLOCK:
        return
    # Blocks that were pruned before they were due may have been written since.
    first, last = (before - 2 * BLOCK) // SPAN, after // SPAN
    connection.execute(
        delete(schema.audit_index).where(
            _index.term.between(postings.term(first), postings.term(last + 1)),
            _index.seq < after - after % BLOCK,
            _index.traits.bitwise_and(KEPT) == 0,
        )
    )


class Found(NamedTuple):
    candidates: list[int]
    through: int
    """No other record up to this one passes the filters."""
    is_cut_short: bool
    """If not, the records that follow are too new for the index."""


def look_up(
    connection: Connection,
    filters: Mapping[str, str],
    within: range,
    count: int,
    *,
    newest: int,
    pruned: int,
) -> Found:
    probe, after = Probe.of(filters), within.start - 1
    indexed = min(within.stop, postings.indexed_before(postings.part_of(probe.subject), newest)) - 1
    last = min(indexed, (within.start // SPAN + MOST_SPANS) * SPAN - 1)
    if last <= after:
        return Found([], after, is_cut_short=False)

    def fetch(first: int, last: int, limit: int) -> list[Any]:
        spans = range(first // SPAN, last // SPAN + 1)
        terms = database.listed(postings.term(span, probe.subject) for span in spans)
        values = {"terms": terms, "first": first, "last": last, "limit": limit, "span": SPAN}
        values |= probe._asdict()
        return list(connection.execute(_postings(connection.dialect.name), values).all())

    def named(some: list[Any]) -> list[int]:
        first = islice(postings.candidates(some, after, pruned), count)
        return [seq for seq in first if seq <= last]

    # Each posting of a later block has a candidate. Those of the block of `after` may not.
    start = within.start - within.start % BLOCK
    later = min(start + BLOCK, last + 1) if after else 0
    opening = fetch(start, later - 1, BLOCK) if after else []
    found, is_cut_short = named(opening), last < indexed
    if len(found) < count and later <= last:
        following = fetch(later, last, count)
        if len(following) == count:
            last, is_cut_short = following[-1].seq, True
        found = named(opening + following)
    return (
        Found(found, found[-1], True) if len(found) == count else Found(found, last, is_cut_short)
    )


@cache
def _postings(dialect: str) -> Select[int, int, bytes]:
    return (
        select(_index.seq, _index.traits, _index.records)
        .where(
            database.among(dialect, _index.term, "terms"),
            _index.seq.between(bindparam("first"), bindparam("last")),
            _index.traits.bitwise_and(bindparam("mask", type_=BigInteger)) == bindparam("traits"),
            # One from another span would be out of order, and a page would jump to it.
            _index.term // postings.term(1) == _index.seq // bindparam("span", type_=BigInteger),
        )
        .order_by(_index.term, _index.seq)
        .limit(bindparam("limit"))
    )
