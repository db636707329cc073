"""Refusals under the names that AWS clients catch."""

from http import HTTPStatus

from lutlock.server import problems
from lutlock_service.access import policy
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import KeyState

_NAMES = {
    Code.INVALID_JSON: "SerializationException",
    Code.UNAUTHENTICATED: "UnrecognizedClientException",
    Code.FORBIDDEN: "AccessDeniedException",
    Code.KEY_NOT_FOUND: "NotFoundException",
    Code.ALIAS_NOT_FOUND: "NotFoundException",
    Code.NAME_TAKEN: "AlreadyExistsException",
    Code.KEY_NOT_ACTIVE: "KMSInvalidStateException",
    Code.USAGE_FORBIDDEN: "InvalidKeyUsageException",
    Code.UNSUPPORTED_CURVE: "UnsupportedOperationException",
    Code.UNSUPPORTED_PROTECTION: "UnsupportedOperationException",
    Code.UNSUPPORTED_BACKEND: "UnsupportedOperationException",
    Code.DRY_RUN: "DryRunOperationException",
    Code.DEVICE_UNAVAILABLE: "KeyUnavailableException",
    Code.CHANGED_MEANWHILE: "KMSInternalException",
}
"""Any other is a `ValidationException`, or a `KMSInternalException` if the server is at fault."""

_NAMES_BY_STATE = {
    policy.not_active(KeyState.DISABLED).detail: "DisabledException",
    policy.not_active(KeyState.DESTROYED).detail: "NotFoundException",
}


class AwsRefusal(Refusal):
    """One for which AWS has a closer name than its code would give."""

    def __init__(
        self,
        name: str,
        detail: str,
        code: Code = Code.INVALID_REQUEST,
        audit_seq: int | None = None,
    ) -> None:
        super().__init__(code, detail, audit_seq)
        self.name = name


def unsupported(detail: str) -> AwsRefusal:
    return AwsRefusal("UnsupportedOperationException", detail)


def translate(refusal: Refusal) -> tuple[int, dict[str, str]]:
    """The status and the body. As at AWS, a caller's fault is a 400, and SDKs retry a 5xx."""
    status = problems.problem(refusal).status
    if refusal.code is Code.CHANGED_MEANWHILE:
        status = HTTPStatus.SERVICE_UNAVAILABLE
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        name = "KMSInternalException"
    else:
        status, name = HTTPStatus.BAD_REQUEST, "ValidationException"
    if isinstance(refusal, AwsRefusal):
        name = refusal.name
    else:
        name = _NAMES_BY_STATE.get(refusal.detail) or _NAMES.get(refusal.code, name)
    return status, {"__type": name, "message": refusal.detail}
