"""The ids of keys and tokens."""

import os
import time
from uuid import UUID


def new_id() -> str:
    """A version 7 UUID (RFC 9562, method 3). Ids sort by age, so lists do and indexes stay hot.

    Those of `uuid.uuid7` do so within a millisecond only if one process made them all.
    """
    milliseconds, nanoseconds = divmod(time.time_ns(), 1_000_000)
    fraction = nanoseconds * 4096 // 1_000_000
    random = int.from_bytes(os.urandom(8)) >> 2
    return str(UUID(int=milliseconds << 80 | 7 << 76 | fraction << 64 | 2 << 62 | random))
