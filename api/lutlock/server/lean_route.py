"""The route class that every route of the native API uses.

FastAPI reads each handler's signature for the OpenAPI document, and this class calls the handler
from the same signature, without dependency injection or a second validation of the reply. A
handler may take:

    gate: Service      the way to the service, which may be sealed; no token is needed
    call: Call         the service and an authenticated caller; the handler's name is its `Action`
    body: Model        the JSON body, whatever the request's content type
    query: Annotated[Model, Query()]
    its path's parameters, as text

Anything else fails at import, so the document cannot promise what is not done.
"""

import codecs
import logging
import os
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Any, get_type_hints
from urllib.parse import parse_qsl

from fastapi import Depends, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from lutlock.server import problems
from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.errors import Code, Refusal
from lutlock_service.gate import Gate
from lutlock_service.hsm import Hsm
from lutlock_service.operations.attempt import Caller

BODY_LIMIT = 1024 * 1024
STRANGERS_BODY_LIMIT = 128 * 1024
"""For one that is read before its sender is known. Anyone can have a thousand under way."""

Header = tuple[bytes, bytes]

_ADVICE: dict[int, list[Header]] = {
    HTTPStatus.UNAUTHORIZED: [(b"www-authenticate", b"Bearer")],
    HTTPStatus.SERVICE_UNAVAILABLE: [(b"retry-after", b"1")],
}
_PROBLEM = {"content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}

logger = logging.getLogger(__name__)


class _NoFields(BaseModel, extra="forbid"):
    pass


@dataclass(slots=True)
class Authenticated:
    hsm: Hsm
    caller: Caller


Call = Annotated[Authenticated, Security(HTTPBearer(scheme_name="token"))]
Service = Annotated[Gate, Depends(lambda: None)]


class LeanRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["responses"] = {
            "4XX": {"description": "The request was refused", **_PROBLEM},
            "5XX": {"description": "The server cannot serve it now", **_PROBLEM},
        }
        options["operation_id"] = endpoint.__name__
        hints = get_type_hints(endpoint)
        fields = hints.get("body", _NoFields).model_fields.values()
        if fields and not any(field.is_required() for field in fields):
            options["openapi_extra"] = {"requestBody": {"required": False}}
        super().__init__(path, endpoint, **options)
        unknown = hints.keys() - {"gate", "call", "body", "query", "return", *self.param_convertors}
        if unknown or self.dependencies:
            raise TypeError(f"{self.name} asks for what a lean route does not supply")
        if path.startswith("/v1/") and "call" not in hints:
            raise TypeError(f"{self.name} is under /v1, so it must take an authenticated call")
        self._action = Action(self.name) if "call" in hints else None
        self._status = int(self.status_code or HTTPStatus.OK)
        self._takes_gate = "gate" in hints
        self._body = hints["body"].__pydantic_validator__ if "body" in hints else None
        self._json = TypeAdapter(hints["return"]).serializer.to_json
        self._query = hints.get("query")

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_id = new_request_id()
        try:
            reply = await self._answer(scope, receive, request_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            await send_problem(send, failure(error, request_id), request_id)
        else:
            # A warning of a value that is not of its type would quote it.
            body = self._json(reply, warnings=False) + b"\n"
            await send_reply(send, self._status, b"application/json", body, request_id)

    async def _answer(self, scope: Scope, receive: Receive, request_id: str) -> object:
        gate: Gate = scope["state"]["gate"]
        has_body = self._body or scope["method"] in ("POST", "DELETE")
        if self._action is None:
            body = await read_body(receive, STRANGERS_BODY_LIMIT) if has_body else None
            return await self.endpoint(**self._arguments(scope, body, gate))
        hsm = gate.hsm or await gate.open()
        # The body is not read until the caller is known, and may do this.
        caller = await hsm.authenticate(_bearer_token(scope), request_id)
        try:
            policy.check_action(caller.token, self._action)
            body = await read_body(receive, BODY_LIMIT) if has_body else None
            arguments = self._arguments(scope, body, gate)
            arguments["call"] = Authenticated(hsm, caller)
            return await self.endpoint(**arguments)
        except ClientDisconnect:
            raise
        except Exception as error:
            raise await hsm.record(caller, self._action, failure(error, request_id)) from None

    def _arguments(self, scope: Scope, body: bytes | None, gate: Gate) -> dict[str, Any]:
        arguments: dict[str, Any] = scope["path_params"]
        if self._takes_gate:
            arguments["gate"] = gate
        try:
            if body is not None:
                json = body.removeprefix(codecs.BOM_UTF8) or b"{}"
                if self._body:
                    arguments["body"] = self._body.validate_json(json)
                else:
                    # Ignoring {"days": 30} would destroy a key sooner than its caller believed.
                    _NoFields.model_validate_json(json)
            if self._query:
                arguments["query"] = self._query.model_validate(_read_query(scope))
            elif scope["query_string"] and self._action:
                # Ignoring ?backend=device would leave a caller believing that it had held.
                raise Refusal(Code.INVALID_REQUEST, "This route takes no query parameters.")
        except ValidationError as error:
            raise problems.invalid(error) from None
        return arguments


class RawRoute(Route, ABC):
    """One outside the OpenAPI document, which reads its request and writes its reply by itself."""

    def __init__(self, path: str, method: str) -> None:
        super().__init__(path, self.answer, include_in_schema=False)
        self.methods = {method}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.answer(scope, receive, send)

    @abstractmethod
    async def answer(self, scope: Scope, receive: Receive, send: Send) -> None: ...


def failure(error: Exception, request_id: str) -> Refusal:
    """What the caller is told of any exception."""
    if isinstance(error, Refusal):
        return error
    # An exception's message may quote a secret; its type and its frames cannot.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("Request %s raised %s\n%s", request_id, type(error).__name__, frames)
    return Refusal(Code.INTERNAL_ERROR, f"The server failed; see {request_id} in its log.")


def new_request_id() -> str:
    return os.urandom(8).hex()


async def send_problem(send: Send, refusal: Refusal, request_id: str, *extra: Header) -> None:
    problem = problems.problem(refusal)
    headers = (*_ADVICE.get(problem.status, ()), *extra)
    media_type = problems.MEDIA_TYPE.encode()
    await send_reply(
        send, problem.status, media_type, to_json(problem) + b"\n", request_id, *headers
    )


async def send_reply(
    send: Send, status: int, media_type: bytes, body: bytes, request_id: str, *extra: Header
) -> None:
    headers = [
        (b"content-type", media_type),
        (b"content-length", b"%d" % len(body)),
        (b"cache-control", b"no-store"),
        (b"x-request-id", request_id.encode()),
        *extra,
    ]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def _bearer_token(scope: Scope) -> str | None:
    for name, value in scope["headers"]:
        if name == b"authorization":
            scheme, _, token = value.decode("latin-1").partition(" ")
            return str(token.strip()) if scheme.lower() == "bearer" else None
    return None


def _read_query(scope: Scope) -> dict[str, str]:
    """Only paging may be blank. Dropping a blank `taproot=` would give another key's address."""
    pairs = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    return {name: value for name, value in pairs if value or name not in ("after", "limit")}


def body_too_large(limit: int) -> Refusal:
    return Refusal(Code.BODY_TOO_LARGE, f"The body is over the limit of {limit} bytes.")


async def read_body(receive: Receive, limit: int) -> bytes:
    body = b""
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        body += bytes(message["body"])
        if len(body) > limit:
            raise body_too_large(limit)
        if not message["more_body"]:
            return body
