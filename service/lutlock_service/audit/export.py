"""The log as JSON Lines, which anyone with the public key can verify as a stream.

{"start": {"version": 1, "seq": 0, "hash": "00…"}}     where the chain is taken up
{"version": 1, "seq": 1, …, "hash": "…"}               one line a record
{"head": {…}}                                          signed, at the last record
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic_core import from_json, to_json

from lutlock_service.audit import chain
from lutlock_service.audit.chain import Head, Record
from lutlock_service.audit.conduct import Conduct
from lutlock_service.audit.walk import Mark, Tampered, Walk, check_saved, marks_of

_LONGEST_LINE = 1 << 20
_UNREADABLE = (KeyError, OverflowError, TypeError, ValueError)
_fields = itemgetter(*Record._fields)


class Span(NamedTuple):
    after: int
    head: Head


def write(file: IO[bytes], start: Mark, records: Iterable[dict[str, Any]], head: Head) -> None:
    """Takes records as the API gives them, and checks them as they pass."""
    walk = Walk(start.seq, bytes.fromhex(start.hash))
    opening = {"version": chain.VERSION, "seq": start.seq, "hash": start.hash}
    file.write(to_json({"start": opening}) + b"\n")
    for record in records:
        _step(walk, record)
        file.write(to_json(record) + b"\n")
    walk.end_at(head, head.public_key)
    file.write(to_json({"head": head._asdict()}) + b"\n")


def verify(
    paths: Sequence[Path], *, public_key: str | None, saved: Head | None, after: int = 0
) -> Span:
    """The files may overlap and be in any order, but must hold every record that follows `after`.

    The signature covers only where the chain ends, so its start must be asked for.
    """
    public_key = public_key or (saved.public_key if saved else None)
    starts = sorted((_start(path), path) for path in paths)
    marks = [Mark(0, chain.GENESIS.hex(), "a log's beginning"), *marks_of(saved)]
    marks += [start for start, _ in starts]
    furthest: tuple[Head, Mark, Path] | None = None
    for start, path in starts:
        reached = furthest[0].seq if furthest else after
        if start.seq > reached:
            raise Tampered(
                f"Record {reached + 1} is missing: {path} begins at record {start.seq + 1}. Give "
                "the earlier archives too, or --after if you mean to leave them out."
            )
        head = _check(start, path, marks, public_key)
        public_key = public_key or head.public_key
        marks.append(Mark(head.seq, head.hash, str(path)))
        if furthest and head.seq < reached:  # A longer file was walked before this end was known.
            _check(*furthest[1:], marks, public_key)
        else:
            furthest = head, start, path
    assert furthest is not None
    span = Span(starts[0][0].seq, furthest[0])
    check_saved(saved, public_key or "", after=span.after, head=span.head)
    return span


def _check(start: Mark, path: Path, marks: Sequence[Mark], public_key: str | None) -> Head:
    try:
        walk = Walk(start.seq, bytes.fromhex(start.hash), marks)
        with closing(Conduct()) as conduct:
            head = _follow(walk, conduct, path)
        walk.end_at(head, public_key or head.public_key)
    except Tampered as fault:
        raise Tampered(f"{fault} See {path}.") from None
    return head


def _start(path: Path) -> Mark:
    try:
        start = from_json(next(_lines(path), ""))["start"]
        if start["version"] != chain.VERSION:
            raise Tampered(f"{path} was written by a newer Lutlock. Upgrade this one.")
        return Mark(int(start["seq"]), bytes.fromhex(start["hash"]).hex(), str(path))
    except _UNREADABLE:
        raise Tampered(
            f"{path} does not begin as `lutlock audit export` begins a file, in UTF-8."
        ) from None


def _follow(walk: Walk, conduct: Conduct, path: Path) -> Head:
    lines = _lines(path)
    next(lines)
    try:
        for line in lines:
            fields = from_json(line)
            if "head" in fields:
                if next(lines, None):
                    raise Tampered("Something follows the signed head. Give each export as a file.")
                return Head(**fields["head"])
            _step(walk, fields)
            conduct.step(Record._make(_fields(fields)))
    except _UNREADABLE:
        raise Tampered(f"Record {walk.seq + 1} cannot be read.") from None
    raise Tampered(f"Record {walk.seq + 1} or the signed head is missing: the file was cut short.")


def _step(walk: Walk, record: dict[str, Any]) -> None:
    if len(record) != len(Record._fields) + 1:
        raise Tampered(f"Record {walk.seq + 1} was edited: a field was added or removed.")
    walk.step(_fields(record), bytes.fromhex(record["hash"]))


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(_LONGEST_LINE):
            if not line.isspace():
                yield line
