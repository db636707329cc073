"""How a command finds a running server: `LUTLOCK_URL` and `LUTLOCK_TOKEN`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from lutlock_service.errors import SetupError

DEFAULT_URL = "http://127.0.0.1:8400"

Url = Annotated[str, typer.Option("--url", envvar="LUTLOCK_URL", metavar="URL", help="The server.")]


@contextmanager
def server(url: str, *, with_token: bool = True) -> Iterator[Callable[..., Any]]:
    """Gives `ask(method, path, **options)`, which returns the reply or raises `SetupError`."""
    import httpx

    headers = {}
    if with_token:
        token = os.environ.get("LUTLOCK_TOKEN", "").strip("\ufeff \t\r\n")
        if not (token.isascii() and token.isidentifier()):
            raise SetupError("Set LUTLOCK_TOKEN to a token, such as the one in DIR/admin.token.")
        headers["Authorization"] = f"Bearer {token}"

    def ask(method: str, path: str, **options: Any) -> Any:
        response = http.request(method, path, **options)
        try:
            reply = response.json()
            if response.is_success:
                return reply
            raise SetupError(reply["detail"])
        except (KeyError, TypeError, ValueError):
            raise SetupError(f"{url} does not answer as Lutlock does.") from None

    try:
        # A proxy named in the environment would be handed tokens and shares.
        with httpx.Client(
            base_url=url.strip(), headers=headers, timeout=30, trust_env=False
        ) as http:
            yield ask
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(f"Cannot reach {url}: {error}. Check --url or LUTLOCK_URL.") from None
