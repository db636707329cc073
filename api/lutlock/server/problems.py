"""Refusals as problem documents (RFC 9457)."""

from dataclasses import dataclass
from http import HTTPStatus

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from lutlock_service.errors import Code, Refusal

MEDIA_TYPE = "application/problem+json"

_STATUSES = {
    Code.UNAUTHENTICATED: HTTPStatus.UNAUTHORIZED,
    Code.FORBIDDEN: HTTPStatus.FORBIDDEN,
    Code.NOT_EXPORTABLE: HTTPStatus.FORBIDDEN,
    Code.USAGE_FORBIDDEN: HTTPStatus.FORBIDDEN,
    Code.KEY_NOT_FOUND: HTTPStatus.NOT_FOUND,
    Code.ALIAS_NOT_FOUND: HTTPStatus.NOT_FOUND,
    Code.TOKEN_NOT_FOUND: HTTPStatus.NOT_FOUND,
    Code.ROUTE_NOT_FOUND: HTTPStatus.NOT_FOUND,
    Code.METHOD_NOT_ALLOWED: HTTPStatus.METHOD_NOT_ALLOWED,
    Code.KEY_NOT_ACTIVE: HTTPStatus.CONFLICT,
    Code.TOKEN_REVOKED: HTTPStatus.CONFLICT,
    Code.LAST_ADMIN: HTTPStatus.CONFLICT,
    Code.NAME_TAKEN: HTTPStatus.CONFLICT,
    Code.CHANGED_MEANWHILE: HTTPStatus.CONFLICT,
    Code.BODY_TOO_LARGE: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    Code.HEADERS_TOO_LARGE: HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
    Code.REQUEST_TIMEOUT: HTTPStatus.REQUEST_TIMEOUT,
    Code.STORE_TAMPERED: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.INTERNAL_ERROR: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.DEVICE_UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.DEVICE_BUSY: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.SERVER_BUSY: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.SEALED: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.AUDIT_UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.STORE_UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
}
"""Every other code is a 400."""

_LONGEST_QUOTED_NAME = 24
"""A longer field name might be a secret."""

_MOST_CAUSES = 5


@dataclass
class Problem:
    """`code` is stable, `detail` says what to change, and `audit_seq` is the refusal's record."""

    title: str
    status: int
    code: Code
    detail: str
    audit_seq: int | None


def problem(refusal: Refusal) -> Problem:
    status = _STATUSES.get(refusal.code, HTTPStatus.BAD_REQUEST)
    return Problem(status.phrase, status.value, refusal.code, refusal.detail, refusal.audit_seq)


def invalid(error: ValidationError) -> Refusal:
    """pydantic's findings, without the input that it would quote."""
    causes = error.errors(include_url=False, include_input=False)
    if causes[0]["type"] == "json_invalid":
        cause = causes[0]["ctx"]["error"]
        return Refusal(Code.INVALID_JSON, f"The body is not valid JSON: {cause}.")
    return Refusal(Code.INVALID_REQUEST, " ".join(map(_describe, causes[:_MOST_CAUSES])))


def _describe(cause: ErrorDetails) -> str:
    field = ".".join(map(str, cause["loc"])) or "The body"
    if len(field) > _LONGEST_QUOTED_NAME:
        field = "A long name"
    match cause["type"]:
        case "missing":
            return f"{field} is required."
        case "extra_forbidden":
            return f"{field} is an unknown field here."
        case "value_error":
            return f"{field} {cause['ctx']['error']}."
        case _:
            return f"{field}: {cause['msg']}."
