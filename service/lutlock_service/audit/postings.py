"""The format of the log's index, and when each part of it is due. Nothing here does I/O.

A B-tree over keys or digests would have each record rewrite two random pages, at six times the
cost of the record itself. So the index is written in arrears, in bulk, and near its own end:

- A *subject* is a hash of a digest, a key, a principal, an action, or a principal and an action.
- A *posting* says which records of one block have a subject. Its *traits* hash their other fields,
  so a search with several filters reads no record that fails one.
- A posting's *term* is its span and its subject, so only the newest span's pages ever change.
- A block is written during the next one, a part at each step, so no commit waits long.

The log's length alone thus says what has been indexed, on any replica and after any failure.
Hashes can collide, and so a posting only names candidates. One that should not be there can add to
them, but hides none.

The store's revision is this format's version: a change to a size or a hash needs a migration.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple
from zlib import crc32

from lutlock_service.access.actions import Action
from lutlock_service.audit.chain import Record

STEP = 256
PARTS = 16
BLOCK = STEP * PARTS
SPAN = 32 * BLOCK
"""In records. A longer span has a search make fewer seeks, and a step rewrite more pages."""

FIELDS = ("seq", "principal", "action", "key_id", "input", "changed")
fields_of = itemgetter(*map(Record._fields.index, FIELDS))

KEPT = 1
"""The trait of records that changed a row, which pruning leaves."""

_DIGEST, _KEY, _PRINCIPAL, _ACTION, _BOTH = range(5)
"""The three bits below a subject's hash, so that no two of one record are ever the same."""
_SUBJECT_BITS = 35
_TRAIT = 0x7FFF
_TRAIT_SHIFTS = {"action": 1, "principal": 16, "key_id": 31}

Posting = tuple[int, int, int, bytes]
"""`term`, `seq`, `traits` and `records`, which holds each record's distance from the first, `seq`.

They are little-endian, in the shorter of two forms: a bitmap, or a list of 16-bit numbers. The
first distance is 0, so only a list begins with a zero byte.
"""
Part = list[tuple[int, int, int, int]]
"""Pieces of postings: a subject, traits, `seq`, and `records` as a number."""


class Probe(NamedTuple):
    """Finds the postings of `subject` whose traits are `traits` under `mask`."""

    subject: int
    mask: int
    traits: int

    @classmethod
    def of(cls, filters: Mapping[str, str]) -> Probe:
        """Takes the values that columns must have, and looks up the likeliest to be rare."""
        match filters:
            case {"input": digest}:
                subject, sifted = _subject(_DIGEST, digest), ["key_id", "principal", "action"]
            case {"key_id": key_id}:
                subject, sifted = _subject(_KEY, key_id), ["principal", "action"]
            case {"principal": principal, "action": action}:
                subject, sifted = _subject(_BOTH, principal + action), []
            case {"principal": principal}:
                subject, sifted = _subject(_PRINCIPAL, principal), []
            case _:
                subject, sifted = _subject(_ACTION, filters["action"]), []
        given = filters.keys() & sifted
        mask = sum(_TRAIT << _TRAIT_SHIFTS[name] for name in given)
        return cls(subject, mask, sum(_trait(name, filters[name]) for name in given))


def indexed_before(part: int, newest: int) -> int:
    """The first record that the index cannot yet answer for."""
    return max(0, newest - (part + 1) * STEP) // BLOCK * BLOCK


def due_at(step: int) -> tuple[int, int]:
    """The block, and the part of it, to write as the log reaches record `step` * `STEP`."""
    return divmod(step - 1 - PARTS, PARTS)


def term(span: int, subject: int = 0) -> int:
    return span << _SUBJECT_BITS | subject


def gather(records: Iterable[Sequence[Any]]) -> list[Part]:
    """Takes the `FIELDS` of records of one block, in order. Every request pays for this loop."""
    series: defaultdict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for record in records:
        series[record[1], record[2], record[5] is not None].append(record)
    parts: list[Part] = [[] for _ in range(PARTS)]
    for (principal, action, is_kept), members in series.items():
        traits = is_kept | _trait("action", action) | _trait("principal", principal)
        is_signing, first, every = action == Action.SIGN, members[0][0], 0
        for seq, _, _, key_id, digest, _ in members:
            every |= 1 << seq - first
            hashed = 0
            if isinstance(key_id, str):
                hashed = crc32(key_id.encode())
                parts[hashed * PARTS >> 32].append((hashed << 3 | _KEY, traits, seq, 1))
            if is_signing and isinstance(digest, str):
                of_key = (hashed & _TRAIT) << _TRAIT_SHIFTS["key_id"]
                hashed = crc32(digest.encode())
                parts[hashed * PARTS >> 32].append((hashed << 3 | _DIGEST, traits | of_key, seq, 1))
        common = (_PRINCIPAL, principal), (_ACTION, action), (_BOTH, f"{principal}{action}")
        for subject in (_subject(*each) for each in common):
            parts[part_of(subject)].append((subject, traits & KEPT, first, every))
    return parts


def merge(block: int, pieces: Iterable[Part]) -> list[Posting]:
    """Takes the same part of each of the block's steps."""
    span, found = term(block * BLOCK // SPAN), []
    subject = traits = first = bits = -1
    for piece in (*sorted(chain.from_iterable(pieces)), (-2, 0, 0, 0)):
        if piece[0] == subject and piece[1] == traits:
            bits |= piece[3] << piece[2] - first
            continue
        if bits > 0:
            found.append((span | subject, first, traits, b"\1" if bits == 1 else _written(bits)))
        subject, traits, first, bits = piece
    return found


def _written(bits: int) -> bytes:
    as_bitmap, as_list = (bits.bit_length() + 7) // 8, 2 * bits.bit_count()
    if as_bitmap <= as_list:
        return bits.to_bytes(as_bitmap, "little")
    distances = 0
    while bits:
        highest = bits.bit_length() - 1
        distances, bits = distances << 16 | highest, bits ^ 1 << highest
    return distances.to_bytes(as_list, "little")


def bits_of(records: bytes) -> int:
    """Bit n is for record `seq` + n."""
    if records[:1] != b"\0":
        return int.from_bytes(records, "little")
    distances = struct.unpack_from(f"<{min(len(records) // 2, BLOCK)}H", records)
    return sum(1 << distance for distance in set(distances))


def candidates(
    postings: Iterable[tuple[int, int, bytes]], after: int, pruned: int
) -> Iterator[int]:
    """Takes `seq`, `traits` and `records`, in order."""
    for start, of_block in groupby(postings, lambda posting: posting[0] // BLOCK * BLOCK):
        bits = 0
        for seq, traits, records in of_block:
            gone = max(0, (after if traits & KEPT else max(after, pruned)) + 1 - seq)
            if named := bits_of(records) >> gone:
                bits |= named << (seq % BLOCK + gone)
        bits &= (1 << BLOCK) - 1  # Any beyond the block would be out of order.
        while bits:
            yield start + lowest(bits)
            bits &= bits - 1


def _subject(field: int, value: object) -> int:
    return _hash(value) << 3 | field


def _trait(column: str, value: object) -> int:
    return (_hash(value) & _TRAIT) << _TRAIT_SHIFTS[column]


def _hash(value: object) -> int:
    """SQLite lets any column hold any type, and a damaged record must not stop the log."""
    return crc32(str(value).encode())


def part_of(subject: int) -> int:
    return subject * PARTS >> _SUBJECT_BITS


def lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
