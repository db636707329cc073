"""The status page and the API's docs: the files in `static`, which call the API as any client does.

They hold no data, so they need no token and are served while sealed.
"""

from http import HTTPStatus
from pathlib import Path

from starlette.types import Receive, Scope, Send

from lutlock.server.lean_route import RawRoute, new_request_id, send_reply

_STATIC = Path(__file__).with_name("static")
_PAGES = {"/": "status.html", "/ui": "status.html", "/ui/": "status.html", "/docs": "docs.html"}
_MEDIA_TYPES = {
    ".html": b"text/html; charset=utf-8",
    ".css": b"text/css; charset=utf-8",
    ".js": b"text/javascript; charset=utf-8",
    ".svg": b"image/svg+xml",
}
# With Trusted Types required and no policy allowed, a browser will parse no string as markup.
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    b"require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = (
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
)


class _File(RawRoute):
    def __init__(self, path: str, file: Path) -> None:
        super().__init__(path, "GET")
        self._content = _MEDIA_TYPES[file.suffix], file.read_bytes()

    async def answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send_reply(send, HTTPStatus.OK, *self._content, new_request_id(), *_HEADERS)


def routes() -> list[RawRoute]:
    parts = (file for file in _STATIC.iterdir() if file.suffix in _MEDIA_TYPES.keys() - {".html"})
    files = _PAGES | {f"/ui/{file.name}": file.name for file in parts}
    return [_File(path, _STATIC / name) for path, name in files.items()]
