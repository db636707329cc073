"""The two ways in which the service says no: to a request, and to an operator."""

from enum import StrEnum, auto


class Code(StrEnum):
    """Why a request was refused. Clients and audit records rely on these, so none is renamed."""

    INVALID_JSON = auto()
    INVALID_REQUEST = auto()
    INVALID_NAME = auto()
    INVALID_PUBLIC_KEY = auto()
    INVALID_PRIVATE_KEY = auto()
    WRONG_PASSPHRASE = auto()
    WRONG_UNSEAL_MATERIAL = auto()
    POINT_AT_INFINITY = auto()
    POINT_NOT_ON_CURVE = auto()
    WRONG_CURVE = auto()
    UNSUPPORTED_CURVE = auto()
    WEAK_CURVE = auto()
    UNSUPPORTED_PROTECTION = auto()
    UNSUPPORTED_BACKEND = auto()
    DECRYPTION_FAILED = auto()
    DRY_RUN = auto()
    BODY_TOO_LARGE = auto()
    HEADERS_TOO_LARGE = auto()
    REQUEST_TIMEOUT = auto()
    ROUTE_NOT_FOUND = auto()
    METHOD_NOT_ALLOWED = auto()
    UNAUTHENTICATED = auto()
    FORBIDDEN = auto()
    NOT_EXPORTABLE = auto()
    USAGE_FORBIDDEN = auto()
    KEY_NOT_FOUND = auto()
    ALIAS_NOT_FOUND = auto()
    TOKEN_NOT_FOUND = auto()
    KEY_NOT_ACTIVE = auto()
    TOKEN_REVOKED = auto()
    LAST_ADMIN = auto()
    NAME_TAKEN = auto()
    CHANGED_MEANWHILE = auto()
    DEVICE_UNAVAILABLE = auto()
    DEVICE_BUSY = auto()
    SERVER_BUSY = auto()
    SEALED = auto()
    AUDIT_UNAVAILABLE = auto()
    STORE_UNAVAILABLE = auto()
    STORE_TAMPERED = auto()
    INTERNAL_ERROR = auto()


class Refusal(Exception):  # noqa: N818
    """A request gets no result. `detail` says what to change, and never quotes a secret.

    Any text from a caller may be a secret in the wrong field, so it is not quoted either.
    """

    def __init__(self, code: Code, detail: str, audit_seq: int | None = None) -> None:
        super().__init__(code, detail, audit_seq)
        self.code = code
        self.detail = detail
        self.audit_seq = audit_seq


def sealed() -> Refusal:
    return Refusal(Code.SEALED, "The server is sealed. An operator must run `lutlock unseal`.")


def audit_unavailable() -> Refusal:
    return Refusal(
        Code.AUDIT_UNAVAILABLE,
        "The audit log cannot be written, so nothing is released. Try again; the server's log "
        "gives the cause.",
    )


class SetupError(Exception):
    """A store, a device or a setting cannot be used. The message advises the operator."""
