"""Follows the chain a record at a time, wherever the records come from. Nothing here does I/O."""

import hmac
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lutlock_service.audit import chain
from lutlock_service.audit.chain import Head, Record
from lutlock_service.seal import AuditKeys


class Tampered(Exception):  # noqa: N818
    """The message names the first bad record or row."""


class Mark(NamedTuple):
    """A hash that the chain must have at `seq`, if it passes there."""

    seq: int
    hash: str
    source: str


class Walk:
    def __init__(self, seq: int, digest: bytes, marks: Iterable[Mark] = ()) -> None:
        self.seq, self.digest = seq, digest
        self._marks = sorted((mark for mark in marks if mark.seq >= seq), reverse=True)
        self._pass_marks()

    def step(self, record: tuple[Any, ...], claimed: object) -> None:
        seq = self.seq + 1
        if record[1] != seq:
            raise Tampered(f"Record {seq} is missing: record {record[1]!r:.20} is in its place.")
        digest = chain.link(self.digest, record)
        if digest != claimed:
            raise Tampered(f"Record {seq} was edited or moved: its hash does not match.")
        self.seq, self.digest = seq, digest
        if self._marks and self._marks[-1].seq == seq:
            self._pass_marks()

    def step_stored(self, row: Sequence[Any], keys: AuditKeys | None) -> Record:
        """Takes a row of `audit`, whose tag can be checked with the keys."""
        fields, tag = tuple(row[:-2]), row[-1]
        self.step(fields, row[-2])
        tag = tag if isinstance(tag, bytes) else b""
        if keys and not hmac.compare_digest(tag, chain.tag(self.digest, keys)):
            raise Tampered(f"Record {self.seq} was rewritten: its tag does not match.")
        return Record._make(fields)

    def end_at(self, head: Head, public_key: str) -> None:
        if not head.is_signed_by(public_key):
            raise Tampered(f"The head, after record {self.seq}, has a bad signature.")
        if self.seq < head.seq:
            raise Tampered(
                f"Record {self.seq + 1} is missing: the log was cut short, and the signed head is "
                f"at record {head.seq}."
            )
        if self.seq > head.seq:
            raise Tampered(f"Record {head.seq + 1} was added after the signed head.")
        if self.digest.hex() != head.hash:
            raise Tampered(f"The chain was rewritten at or before record {self.seq}.")

    def _pass_marks(self) -> None:
        while self._marks and self._marks[-1].seq == self.seq:
            mark = self._marks.pop()
            if mark.hash != self.digest.hex():
                raise Tampered(
                    f"The log differs from {mark.source} at or before record {self.seq}."
                )


def marks_of(saved: Head | None, head: Head | None = None) -> list[Mark]:
    if saved is None:
        return []
    return [Mark(saved.seq, saved.hash, f"the saved head{_restored(saved, head)}")]


def check_saved(saved: Head | None, public_key: str, *, after: int, head: Head) -> None:
    """A walk from `after` to `head` must have passed the saved head."""
    if saved is None:
        return
    if not saved.is_signed_by(public_key):
        raise Tampered("The saved head is not one of this log's: its signature does not match.")
    if saved.seq > head.seq:
        raise Tampered(
            f"Record {head.seq + 1} is missing: the log was cut short, and the saved "
            f"head{_restored(saved, head)} is at record {saved.seq}."
        )
    if saved.seq < after:
        raise Tampered(
            f"Record {saved.seq}, where the saved head is, comes before these records. Verify the "
            "archives with it, or use a newer head."
        )


def _restored(saved: Head, head: Head | None) -> str:
    return (
        ", which is from before a restore," if head and saved.generation < head.generation else ""
    )
