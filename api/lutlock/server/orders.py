"""What the parent tells a worker on its command line. Secrets go over the channel instead."""

from typing import Any, TypedDict

NOTICE_SECONDS = 1
"""For this long after SIGTERM, requests are still taken, and each reply closes its connection."""

DRAIN_SECONDS = 5
"""For this long after that, requests under way may finish."""


class Orders(TypedDict):
    listener: int
    channel: int
    tls: dict[str, Any] | None
    log_format: str
