"""What the routes' bodies and replies have in common."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
)

from lutlock_service import encoding
from lutlock_service.backends.fallback import Pin
from lutlock_service.backends.jobs import BackendName
from lutlock_service.keys import curves
from lutlock_service.keys.reader import Pasted

_PUNCTUATION = re.compile(r"[\s_/-]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def any_spelling(choices: type[StrEnum]) -> BeforeValidator:
    """Case and punctuation do not matter, so `SHA-256` is `sha256`."""
    known = {_PUNCTUATION.sub("", choice): choice for choice in choices}

    def respell(word: object) -> object:
        return known.get(_PUNCTUATION.sub("", word).lower(), word) if type(word) is str else word

    return BeforeValidator(respell)


def _read_data(text: object) -> bytes:
    if not isinstance(text, str):
        raise ValueError("must be a string")
    try:
        return encoding.read_data(text)
    except ValueError as error:
        raise ValueError(f"{error}. Send hex, or put base64: or utf8: before it") from None


def _read_key_material(key: object) -> Pasted:
    if not isinstance(key, (str, dict)):
        raise ValueError("must be a string, or a JWK as an object")
    return key


def _read_taproot(value: object) -> bytes | None:
    match value.strip().lower() if isinstance(value, str) else value:
        case None | False | "false":
            return None
        case True | "true":
            return b""
        case str() if len(root := _read_data(value)) == 32:
            return root
    raise ValueError("must be true, or the 32-byte Merkle root of the output's scripts")


def _check_plain(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError("has control characters")
    return text


Plain = AfterValidator(_check_plain)
"""For text that is stored and shown. PostgreSQL takes no NUL, and terminals obey escapes."""
Data = Annotated[
    bytes,
    PlainValidator(_read_data, json_schema_input_type=str),
    Field(description="Hex, or text that begins with `base64:` or `utf8:`."),
]
KeyMaterial = Annotated[Pasted, PlainValidator(_read_key_material, json_schema_input_type=Pasted)]
Taproot = Annotated[
    bytes | None,
    PlainValidator(_read_taproot, json_schema_input_type=bool | str | None),
    Field(description="Tweaks the key (BIP-341): true for no scripts, or their Merkle root."),
]
CurveName = Annotated[str, Field(description=f"{curves.NAMES}, or a SEC or OpenSSL alias.")]
PageSize = Annotated[int, Field(ge=1, le=1000)]


class Input(BaseModel):
    model_config = ConfigDict(
        extra="forbid", hide_input_in_errors=True, use_attribute_docstrings=True
    )


_ID_OR_BLANK = {"anyOf": [{"type": "string", "format": "uuid"}, {"type": "string", "const": ""}]}


class PageQuery(Input):
    after: Annotated[UUID | None, WithJsonSchema(_ID_OR_BLANK)] = None
    """The `next` of the page before, or blank for the first."""
    limit: PageSize = 100


class Computation(Input):
    backend: Annotated[Pin | None, any_spelling(Pin)] = None
    """Runs there or fails. Without it, a device is preferred and a host key falls back."""


@dataclass
class KeyUse:
    key_id: str
    backend: BackendName
    audit_seq: int
