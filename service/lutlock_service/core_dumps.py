"""Keeps a process's memory, and so its keys, out of core dumps."""

import ctypes
import resource
import sys
from contextlib import suppress
from pathlib import Path

_PR_SET_DUMPABLE = 4


def forbid() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        # A crash handler that dumps are piped to may ignore the limit. Like the limit, the filter
        # passes to every program started from here, and leaves no memory in its dump.
        with suppress(OSError):
            Path("/proc/self/coredump_filter").write_text("0")
        # This process then makes no dump at all, and its user's other programs cannot trace it.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, *[ctypes.c_ulong(0)] * 4)
