"""Whether searches can find every record. The index is not signed, so it is worked out again."""

import multiprocessing
import os
import threading
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, groupby
from typing import Any

from sqlalchemy import Connection, case, select
from sqlalchemy.exc import DBAPIError

from lutlock_service.audit import postings, verify
from lutlock_service.audit.walk import Tampered
from lutlock_service.errors import SetupError
from lutlock_service.store import database, schema

_index = schema.audit_index.c


@contextmanager
def meanwhile(location: database.Location) -> Iterator[None]:
    """Checks it on another core. The block comes first, since any other fault says more.

    It forks, so it must be entered before there is a secret or a connection.
    """
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def check_and_report() -> None:
        with suppress(KeyboardInterrupt, BrokenPipeError):
            threading.Thread(target=_end_with_parent, daemon=True).start()
            try:
                with database.transaction(location, writable=False) as connection:
                    check(connection)
            except (SetupError, Tampered) as fault:
                theirs.send(fault)
            except Exception as error:
                theirs.send(_unchecked(type(error).__name__))
            else:
                theirs.send(None)

    with theirs:
        (child := context.Process(target=check_and_report)).start()
    try:
        yield
        try:
            fault = ours.recv()
        except EOFError:
            fault = _unchecked("its process was ended")
        if fault is not None:
            raise fault
    finally:
        ours.close()
        child.kill()
        child.join()


def check(connection: Connection) -> None:
    """Against the records as they are, whether or not they are genuine.

    It reads them with `verify`'s own queries: a store can be made to answer narrower ones falsely.
    """
    head = verify.read_head(connection)
    with (
        closing(verify.kept_rows(connection, head)) as kept,
        closing(verify.chained_rows(connection, head)) as chained,
    ):
        records = map(postings.fields_of, chain(kept, chained))
        for span, some in groupby(records, lambda record: record[0] // postings.SPAN):
            with closing(_read(connection, span)) as stored:
                _check_span(some, stored, head.seq)
    if (early := _too_early(connection, head.seq)) is not None:
        raise _damaged(f"names record {early!r:.20} too early, which can make commits fail")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _check_span(
    records: Iterable[Sequence[Any]], blocks: Iterator[tuple[int, set[Any]]], newest: int
) -> None:
    for block, some in groupby(records, lambda record: record[0] // postings.BLOCK):
        stored = next((found for number, found in blocks if number == block), set[Any]())
        if missing := _missing(block, some, stored, newest):
            hidden = block * postings.BLOCK + postings.lowest(missing)
            raise _damaged(f"hides record {hidden} from searches")


def _missing(block: int, records: Iterable[Sequence[Any]], stored: set[Any], newest: int) -> int:
    """A bit for each record of the block."""
    unmatched = {
        posting
        for number, part in enumerate(postings.gather(records))
        if block * postings.BLOCK < postings.indexed_before(number, newest)
        for posting in postings.merge(block, [part])
    } - stored
    # Where pruning stopped, postings also name records that have gone.
    named, missing = _bits(stored if unmatched else ()), 0
    for name, bits in _bits(unmatched).items():
        missing |= bits & ~named[name]
    return missing


def _too_early(connection: Connection, newest: int) -> object:
    """A posting that is not due yet may have the place of one that will be."""
    edges = {n: postings.indexed_before(n, newest) for n in range(postings.PARTS)}
    part = _index.term % postings.term(1) // (postings.term(1) // postings.PARTS)
    open_spans = _index.term >= postings.term(min(edges.values()) // postings.SPAN)
    early = select(_index.seq).where(open_spans, _index.seq >= case(edges, value=part))
    return connection.scalar(early.limit(1))


def _read(connection: Connection, span: int) -> Generator[tuple[int, set[Any]]]:
    within = _index.term.between(postings.term(span), postings.term(span + 1) - 1)
    query = select(schema.audit_index).where(within).order_by(_index.seq)
    with suppress(DBAPIError, TypeError):  # What cannot be read is not there.
        rows, size = map(tuple, database.stream(connection, query)), postings.BLOCK
        for block, some in groupby(rows, lambda row: row[1] // size):
            yield block, set(some)


def _unchecked(cause: str) -> SetupError:
    return SetupError(f"The log is whole, but its index could not be checked: {cause}.")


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
