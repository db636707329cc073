"""Which errors a route is likely to give, and a typical `detail` for each."""

from typing import Any

from lutlock_service.errors import Code

DETAILS = {
    Code.INVALID_JSON: "The body is not valid JSON: trailing comma at line 1 column 18.",
    Code.INVALID_REQUEST: "colour is an unknown field here.",
    Code.INVALID_NAME: "name must not be shaped like a UUID, as ids are.",
    Code.INVALID_PUBLIC_KEY: "The public key is PEM that was cut short: it has no END line.",
    Code.INVALID_PRIVATE_KEY: "private_key is a public key or a certificate. Send the private key.",
    Code.WRONG_PASSPHRASE: "private_key is encrypted. Send its passphrase too.",
    Code.WRONG_UNSEAL_MATERIAL: "That is not this store's unseal key.",
    Code.POINT_AT_INFINITY: "The public key is the point at infinity, which is no key.",
    Code.POINT_NOT_ON_CURVE: "The public key is not on the curve secp256k1.",
    Code.WRONG_CURVE: "The key is on the curve P-256, but secp256k1 is needed.",
    Code.UNSUPPORTED_CURVE: "curve must be secp256k1, P-192, P-224, P-256, P-384 or P-521.",
    Code.WEAK_CURVE: "P-192 is below 112 bits of strength, and needs --allow-p192.",
    Code.UNSUPPORTED_PROTECTION: "A device key cannot be exportable.",
    Code.UNSUPPORTED_BACKEND: "A device key is never used in software.",
    Code.DECRYPTION_FAILED: "The ciphertext is damaged, or is not for this key.",
    Code.BODY_TOO_LARGE: "The body is over the limit of 1048576 bytes.",
    Code.UNAUTHENTICATED: "Send a valid token, as Authorization: Bearer TOKEN.",
    Code.FORBIDDEN: "The token's role or its actions do not allow this.",
    Code.NOT_EXPORTABLE: "The key was not made exportable.",
    Code.USAGE_FORBIDDEN: "The key's usage does not allow this.",
    Code.KEY_NOT_FOUND: "No key has that id, name or alias.",
    Code.ALIAS_NOT_FOUND: "No alias has that name.",
    Code.TOKEN_NOT_FOUND: "No token has that id.",
    Code.KEY_NOT_ACTIVE: "The key's state does not allow this.",
    Code.TOKEN_REVOKED: "The token has been revoked for good.",
    Code.LAST_ADMIN: "This is the last admin token without limits. Make another first.",
    Code.NAME_TAKEN: "A key or an alias has had that name, and names are never reused.",
    Code.DEVICE_UNAVAILABLE: "No device is in service; GET /v1/status gives each one's state.",
    Code.DEVICE_BUSY: "Every device's queue is full. Try again.",
    Code.SERVER_BUSY: "The server has too much under way. Try again.",
    Code.SEALED: "The server is sealed. Run lutlock unseal.",
    Code.AUDIT_UNAVAILABLE: "The audit log cannot be written, so no result is released.",
    Code.STORE_UNAVAILABLE: "The store cannot be read.",
    Code.INTERNAL_ERROR: "The server failed; see ed2dd83b30794299 in its log.",
}

_OUTAGE = (Code.SEALED, Code.AUDIT_UNAVAILABLE, Code.STORE_UNAVAILABLE)
_WITH_TOKEN = (Code.UNAUTHENTICATED, Code.FORBIDDEN, Code.INVALID_REQUEST, Code.SERVER_BUSY)
_WITH_BODY = (Code.INVALID_JSON, Code.INVALID_REQUEST, Code.BODY_TOO_LARGE)
_DEVICE = (Code.UNSUPPORTED_BACKEND, Code.DEVICE_UNAVAILABLE, Code.DEVICE_BUSY)
_CURVE = (Code.UNSUPPORTED_CURVE, Code.WEAK_CURVE)
_POINT = (
    Code.INVALID_PUBLIC_KEY,
    Code.POINT_AT_INFINITY,
    Code.POINT_NOT_ON_CURVE,
    Code.WRONG_CURVE,
    Code.UNSUPPORTED_CURVE,
)
_NAME = (Code.INVALID_NAME, Code.NAME_TAKEN)
_NEW_KEY = (*_NAME, *_CURVE, Code.UNSUPPORTED_PROTECTION, *_DEVICE)
_KEY_USE = (Code.KEY_NOT_FOUND, Code.KEY_NOT_ACTIVE, Code.USAGE_FORBIDDEN, *_DEVICE)

_BY_ROUTE: dict[str, tuple[Code, ...]] = {
    "create_key": _NEW_KEY,
    "import_key": (*_NEW_KEY, Code.INVALID_PRIVATE_KEY, Code.WRONG_PASSPHRASE, Code.WRONG_CURVE),
    "get_public_key": (Code.USAGE_FORBIDDEN, Code.WRONG_CURVE),
    "ecdh": (*_KEY_USE, *_POINT),
    "one_time_ecdh": (*_POINT, *_CURVE, *_DEVICE),
    "sign": (*_KEY_USE, Code.WRONG_CURVE),
    "verify": (*_KEY_USE, *_POINT),
    "decrypt": (*_KEY_USE, Code.WRONG_CURVE, Code.DECRYPTION_FAILED),
    "export_key": (Code.KEY_NOT_ACTIVE, Code.NOT_EXPORTABLE, *_POINT),
    "move_key": (Code.KEY_NOT_ACTIVE, Code.UNSUPPORTED_PROTECTION, *_DEVICE),
    "disable_key": (Code.KEY_NOT_ACTIVE,),
    "enable_key": (Code.KEY_NOT_ACTIVE,),
    "delete_key": (Code.KEY_NOT_ACTIVE,),
    "restore_key": (Code.KEY_NOT_ACTIVE,),
    "set_alias": (*_NAME, Code.KEY_NOT_FOUND),
    "delete_alias": (Code.ALIAS_NOT_FOUND,),
    "revoke_token": (Code.TOKEN_NOT_FOUND, Code.LAST_ADMIN),
    "resume_token": (Code.TOKEN_NOT_FOUND, Code.TOKEN_REVOKED),
    "read_audit": (Code.KEY_NOT_FOUND,),
    "zeroise_device": (Code.DEVICE_UNAVAILABLE,),
    "unseal": (Code.WRONG_UNSEAL_MATERIAL,),
    "readyz": _OUTAGE,
}


def codes_of(path: str, operation: dict[str, Any]) -> list[Code]:
    codes = [*_BY_ROUTE.get(operation["operationId"], ())]
    if "{key}" in path:
        codes.append(Code.KEY_NOT_FOUND)
    if "requestBody" in operation:
        codes += _WITH_BODY
    if "security" in operation:
        codes += _WITH_TOKEN + _OUTAGE
    return [*codes, Code.INTERNAL_ERROR]
