"""Files that appear whole, synced and readable by their owner alone, or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lutlock_service.errors import SetupError


def exists(path: Path) -> bool:
    """`Path.exists` would take a closed folder or a failing disk for an absent file."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


@contextmanager
def creating(path: Path) -> Iterator[IO[bytes]]:
    """Never replaces a file."""
    if path.exists():
        raise SetupError(f"{path} exists, and will not be replaced.")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
        yield draft
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)  # Unlike a rename, this fails rather than replace a file.
    sync(path)


def create(path: Path, text: str) -> None:
    with creating(path) as file:
        file.write(text.encode())


def replace(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    create(draft, text)
    draft.replace(path)
    sync(path)


def sync(path: Path) -> None:
    for each in (path, *path.absolute().parents[:2]):  # The directory may be as new as the file.
        if os.access(each, os.R_OK):
            descriptor = os.open(each, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            except OSError as error:  # A read-only mount of secrets has nothing to sync.
                if error.errno not in (errno.EINVAL, errno.EROFS):
                    raise
            finally:
                os.close(descriptor)


def read(path: Path) -> str:
    """A secret is ASCII, so bytes that are not text can only be an editor's marks."""
    return path.read_text("utf-8-sig", errors="ignore").replace("\0", "")
