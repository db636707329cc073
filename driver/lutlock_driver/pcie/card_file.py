"""Opens the file that stands for a card's window."""

import errno
import fcntl
import io
from pathlib import Path

from lutlock_driver.errors import DeviceFailure

IN_USE = "another program is using it"


def take(path: Path, *, absent: str) -> io.FileIO:
    """Open it, and lock it against others that lock it. `absent` is said if it is missing."""
    advice: dict[int | None, str] = {
        errno.ENOENT: absent,
        errno.EACCES: "permission denied; a udev rule can give it to this user",
        errno.EWOULDBLOCK: IN_USE,
    }
    file = None
    try:
        file = io.FileIO(path, "r+")
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if file is not None:
            file.close()
        reason = advice.get(error.errno, error.strerror)
        raise DeviceFailure(f"cannot open {path}: {reason}") from error
    return file
