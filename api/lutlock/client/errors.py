"""What a client raises. No message holds a token, a key or a secret."""

from typing import Any


class LutlockError(Exception):
    """The base of all of them."""


class SettingsError(LutlockError):
    """The URL, the token or a certificate cannot be used. Nothing was sent."""


class TransportError(LutlockError):
    """No reply came from Lutlock. If it had connected, the request may have taken effect."""


class TimedOutError(TransportError):
    pass


class RefusedError(LutlockError):
    """The server's problem document. `code` is stable, and `detail` says what to change."""

    def __init__(self, problem: dict[str, Any], request_id: str | None = None) -> None:
        super().__init__(problem, request_id)
        self.json = problem
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.audit_seq: int | None = problem.get("audit_seq")
        self.request_id = request_id

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


class InvalidRequestError(RefusedError, ValueError):
    """400 and 413: the input is at fault."""


class UnauthenticatedError(RefusedError):
    """401: the token is unknown, expired, suspended or revoked."""


class ForbiddenError(RefusedError):
    """403: the token or the key does not allow it."""


class NotFoundError(RefusedError):
    """404: there is none, or none within the token's scope."""


class ConflictError(RefusedError):
    """409: the name is taken, or the state of the key or token forbids it."""


class UnavailableError(RefusedError):
    """503: sealed, busy, or without its device or its store. It may be tried again."""


_BY_STATUS = {
    400: InvalidRequestError,
    401: UnauthenticatedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidRequestError,
    503: UnavailableError,
}


def refusal(problem: dict[str, Any], request_id: str | None = None) -> RefusedError:
    return _BY_STATUS.get(problem["status"], RefusedError)(problem, request_id)
