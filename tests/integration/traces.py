"""Looks for a secret in bytes, and in the memory of a server that a test has started."""

import os
from contextlib import suppress
from pathlib import Path

from tests.integration.processes import ENVIRONMENT

_CHUNK = 1 << 24


def forms_of(secret):
    """Either half is enough: as bytes, as hex, and in the limbs of a C or a Python integer."""
    number = int.from_bytes(secret)
    digits = b"".join((number >> at & 2**30 - 1).to_bytes(4, "little") for at in range(0, 240, 30))
    wholes = (secret, secret[::-1], secret.hex().encode(), secret.hex().upper().encode(), digits)
    return [half for each in wholes for half in (each[: len(each) // 2], each[len(each) // 2 :])]


def is_in(secret, data):
    return any(form in data for form in forms_of(secret))


def readable_memory(folder):
    """Variables under which a server does not shut its own user out of its memory."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(
        "from lutlock_service import core_dumps\ncore_dumps.forbid = lambda: None\n"
    )
    path = filter(None, [str(folder), ENVIRONMENT.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(path)}


def is_in_memory(secret, pid):
    return any(is_in(secret, chunk) for chunk in _writable_memory(pid))


def _writable_memory(pid):
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for mapping in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, *_ = mapping.split()
            start, end = (int(address, 16) for address in span.split("-"))
            for at in range(start, end, _CHUNK) if "w" in permissions else ():
                with suppress(OSError):  # It has been unmapped since.
                    chunk = os.pread(memory.fileno(), min(_CHUNK + 64, end - at), at)
                    yield chunk.strip(b"\0")
