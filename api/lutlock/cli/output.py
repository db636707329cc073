"""Results go to standard output, and everything else to standard error.

Tables are plain columns that never wrap or cut a value, so an id can be copied from one.
"""

import itertools
import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from lutlock.client.replies import Reply


AsJson = Annotated[bool, typer.Option("--json", help="Print the server's reply as JSON.")]
Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the first N.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write the bytes to this new file, or - for stdout."),
]

_MEASURED_ROWS = 1000
_PROGRESS_SECONDS = 0.5
_FRACTION = re.compile(r"(?<=^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.\d+(?=Z$)")


def plain(text: str) -> str:
    """Another user's text must not move the cursor, forge a row or turn one round."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def show(reply: Reply, as_json: bool, *, without: Iterable[str] = ()) -> None:
    fields = {name: value for name, value in reply.json.items() if name not in without}
    if as_json:
        print(json.dumps(fields))
    else:
        pairs(fields)


def result(reply: Reply, field: str, file: IO[bytes] | None, as_json: bool) -> None:
    """A reply that is one value, which goes to only one place."""
    if file:
        file.write(getattr(reply, field))
    if as_json and file is not sys.stdout.buffer:
        show(reply, as_json, without=[field] if file else [])
    elif not file:
        print(reply.json[field])


def pairs(fields: Mapping[str, Any]) -> None:
    _align([name, _cell(value)] for name, value in fields.items() if value not in (None, "", {}))


def table(replies: Iterable[Reply], columns: str, as_json: bool) -> None:
    """In constant memory. JSON is one array, with an item on each line."""
    rows = (reply.json for reply in progress(replies, "Read", prints=True))
    if not as_json:
        names = columns.split()
        cells = ([_cell(row[name]) for name in names] for row in rows)
        _align(itertools.chain([columns.upper().split()], cells))
        return
    opening = "["
    for row in rows:
        print(opening, json.dumps(row), sep="\n", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


@contextmanager
def saving(path: Path | None) -> Iterator[IO[bytes] | None]:
    """Entered before the request, so that a path which cannot be written costs no result."""
    from lutlock_service import private_files

    if path is None or str(path) == "-":
        yield None if path is None else sys.stdout.buffer
    else:
        with private_files.creating(path) as file:
            yield file


def progress[T](
    items: Iterable[T],
    verb: str,
    total: int | None = None,
    *,
    size: Callable[[T], int] = lambda _: 1,
    prints: bool = False,
) -> Iterator[T]:
    """Counts on a terminal once the work has lasted, unless the work `prints` there itself."""
    if not sys.stderr.isatty() or (prints and sys.stdout.isatty()):
        yield from items
        return
    done, due, line = 0, time.monotonic() + _PROGRESS_SECONDS, ""
    try:
        for item in items:
            yield item
            done += size(item)
            if time.monotonic() >= due:
                due = time.monotonic() + _PROGRESS_SECONDS
                line = f"{verb} {done:,}" + (f" of {total:,} ({done / total:.0%})" if total else "")
                print(line, end="\r", file=sys.stderr, flush=True)
    finally:
        print(" " * len(line), end="\r" if line else "", file=sys.stderr, flush=True)


def _cell(value: object) -> str:
    match value:
        case None | [] | "":
            return "-"
        case bool():
            return "yes" if value else "no"
        case list():
            return ",".join(map(_cell, value))
        case dict():
            return " ".join(f"{plain(name)}={_cell(each)}" for name, each in value.items())
    return plain(_FRACTION.sub("", str(value)))


def _align(rows: Iterable[list[str]]) -> None:
    rows = iter(rows)
    first = list(itertools.islice(rows, _MEASURED_ROWS))
    widths = [max(map(len, column)) for column in zip(*first, strict=True)]
    for row in itertools.chain(first, rows):
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
