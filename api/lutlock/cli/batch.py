"""`lutlock batch`."""

import json
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lutlock.cli import inputs, output
from lutlock.cli.connection import connected
from lutlock.client import files
from lutlock.client.errors import LutlockError, RefusedError
from lutlock_service.errors import SetupError

if TYPE_CHECKING:
    from lutlock import Client
    from lutlock.client.batches import Result

_NOT_BLANK = re.compile(r"\S")


@connected
def batch(
    client: Client,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Operations as JSON Lines, or a JSON array.")
    ] = "-",
) -> None:
    """Run many operations, and print a line of JSON for each. Exits with 1 if any fails."""
    with inputs.opened(file) as source:
        operations = _read(files.text(source.read(), "strict"))
    failed = 0
    for result in output.progress(_run(client, operations), "Ran", len(operations), prints=True):
        if isinstance(result, RefusedError):
            failed += 1
            print(json.dumps({"error": result.json}))
        elif isinstance(result, LutlockError):
            raise result
        else:
            print(json.dumps(result.json))
    if failed:
        sys.exit(f"{failed:,} of {len(operations):,} operations failed.")


def _run(client: Client, operations: list[Any]) -> Iterator[Result]:
    from lutlock.client.batches import MOST_OPERATIONS

    for start in range(0, len(operations), MOST_OPERATIONS):
        yield from client.batch(operations[start : start + MOST_OPERATIONS])


def _read(text: str) -> list[Any]:
    """All of it before any is run, so that a slip on the last line changes nothing."""
    decoder, operations, position = json.JSONDecoder(), [], 0
    while start := _NOT_BLANK.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (RecursionError, ValueError) as error:
            raise SetupError(f"The operations are not valid JSON: {error}.") from None
        match value:
            case {"operations": list(several)} | list(several):
                operations += several
            case _:
                operations.append(value)
    for number, operation in enumerate(operations, 1):
        if not isinstance(operation, dict):
            raise SetupError(f"Operation {number} is not a JSON object.")
    if not operations:
        raise SetupError("There are no operations in that input.")
    return operations
