"""How a client finds the `lutlock serve --dev` of its own account.

The server writes its URL beside its admin token, and holds a lock on that file while it listens.
Once it has ended, however it ended, the port may be anyone's, and the free lock says so.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_URL_FILE = "dev.url"


@contextmanager
def announced(data_dir: Path, url: str) -> Iterator[None]:
    """To be entered only while this process holds the port."""
    import fcntl

    with tempfile.NamedTemporaryFile("w", dir=data_dir, prefix=".url.", delete=False) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(url, file=file, flush=True)
        Path(file.name).replace(data_dir / _URL_FILE)
        yield


def find(data_dir: Path) -> str | None:
    """The URL of the server that is running on that directory now."""
    try:
        with (data_dir / _URL_FILE).open() as file:
            import fcntl  # Windows has none, and no such file either.

            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read().strip()
    except OSError:
        pass
    return None
