"""One request and its reply, as a script."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx

from lutlock.client import errors, fields
from lutlock.client.replies import Reply
from lutlock.client.scripts import Page, Script
from lutlock.client.settings import Settings

PAGE_SIZE = 1000

_NO_TOKEN = (
    "There is no token for {url}. Set LUTLOCK_TOKEN or LUTLOCK_TOKEN_FILE, or start a server with "
    "`lutlock serve --dev` and leave LUTLOCK_URL unset."
)


@dataclass(frozen=True)
class Wire:
    settings: Settings

    def ask[T](
        self, read: Callable[[Any], T], route: str, *names: str, body: Mapping[str, Any] = {}
    ) -> Script[T]:
        """`names` fill the route's `{}`. For a GET or a DELETE, `body` goes in the query."""
        url = self.settings.url
        outcome = yield self._request(route, names, fields.write(body))
        if isinstance(outcome, httpx.HTTPError):
            raise self._failure(outcome) from outcome
        try:
            if outcome.is_success:
                return read(outcome.json())
            refusal = errors.refusal(outcome.json(), outcome.headers.get("x-request-id"))
        except KeyError, TypeError, ValueError:
            raise errors.TransportError(
                f"{url} does not answer as Lutlock does (HTTP status {outcome.status_code})."
            ) from None
        raise refusal

    def pages[R: Reply](
        self, item: type[R], route: str, field: str, limit: int | None, query: Mapping[str, Any]
    ) -> Script[Page[R]]:
        """At most `limit` items in all."""

        def read(page: Any) -> Page[R]:
            items = [item.read(each) for each in page[field]]
            if page["next"] is None:
                return Page(items, None)
            left = None if limit is None else limit - len(items)
            following = {**query, "after": page["next"]}
            return Page(items, self.pages(item, route, field, left, following))

        if limit == 0:
            return Page([], None)
        size = PAGE_SIZE if limit is None else min(limit, PAGE_SIZE)
        return (yield from self.ask(read, route, body={**query, "limit": size}))

    def _request(self, route: str, names: tuple[str, ...], body: dict[str, Any]) -> httpx.Request:
        method, path = route.split()
        url, token, headers = self.settings.url, self.settings.token, {}
        if path.startswith("/v1/"):
            if token is None:
                raise errors.SettingsError(_NO_TOKEN.format(url=url))
            headers["authorization"] = f"Bearer {token}"
        in_query = method in ("GET", "DELETE")
        return httpx.Request(
            method,
            url + path.format(*map(_segment, names)),
            headers=headers,
            params=body if in_query else None,
            json=None if in_query else body,
        )

    def _failure(self, error: httpx.HTTPError) -> errors.TransportError:
        url, cause = self.settings.url, str(error).rstrip(".") or type(error).__name__
        if isinstance(error, httpx.TimeoutException):
            return errors.TimedOutError(f"{url} did not answer in {self.settings.timeout:g} s.")
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            advice = "Name its CA's certificate in LUTLOCK_CA_FILE."
        elif isinstance(error, httpx.ConnectError):
            advice = "Check LUTLOCK_URL, and that the server is running."
        elif url.startswith("https:"):
            advice = "If it asks for a client certificate, set LUTLOCK_CLIENT_CERT_FILE."
        else:
            advice = "If it uses TLS, its URL must begin with https."
        return errors.TransportError(f"Cannot reach {url}: {cause}. {advice}")


def _segment(name: str) -> str:
    """A slash, a dot segment or nothing at all would lead to another route."""
    if "/" in name or not name.strip().strip("."):
        detail = "An id, a name or an alias cannot be empty or only dots, or hold a slash."
        raise errors.refusal({"status": 400, "code": "invalid_name", "detail": detail})
    return quote(name.strip(), safe="", errors="replace")
