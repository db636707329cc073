"""Any number of operations, in as many requests as the server's limits need."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from lutlock.client import errors, fields
from lutlock.client.replies import Agreement, NewKey, Signature
from lutlock.client.scripts import Script
from lutlock.client.wire import Wire

MOST_OPERATIONS = 1000
MOST_BYTES = 1000 * 1000
"""Leaves room for the envelope within the server's 1 MiB."""

type Result = NewKey | Agreement | Signature | errors.LutlockError

_Part = list[dict[str, Any]]
_REPLIES: dict[str, type[NewKey | Agreement | Signature]] = {
    "create_key": NewKey,
    "ecdh": Agreement,
    "sign": Signature,
}


def run(wire: Wire, operations: Iterable[fields.BatchOperation]) -> Script[list[Result]]:
    written = [fields.write(operation) for operation in operations]
    results: list[Result] = []
    for part in list(_parts(written)):
        try:
            body = {"operations": part}
            results += yield from wire.ask(partial(_read, part), "POST /v1/batch", body=body)
        except errors.LutlockError as error:
            if not results:
                raise
            # The keys of earlier parts exist by now, so their results must not be dropped.
            return results + [error] * (len(written) - len(results))
    return results


def _parts(operations: _Part) -> Iterator[_Part]:
    part: _Part = []
    size = 0
    for operation in operations:
        length = len(json.dumps(operation)) + 1
        if part and (len(part) == MOST_OPERATIONS or size + length > MOST_BYTES):
            yield part
            part, size = [], 0
        part.append(operation)
        size += length
    if part:
        yield part


def _read(part: _Part, reply: Any) -> list[Result]:
    return [
        errors.refusal(result["error"])
        if "error" in result
        else _REPLIES[operation["op"]].read(result)
        for operation, result in zip(part, reply["results"], strict=True)
    ]
