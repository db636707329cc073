"""Lutlock, a hardware security module with a REST API.

`Client` and `AsyncClient` are loaded on first use, since the server and the command live here too.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lutlock.client.clients import AsyncClient, Client

__all__ = ["AsyncClient", "Client"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'lutlock' has no attribute {name!r}")
        from lutlock.client import clients

        return getattr(clients, name)
