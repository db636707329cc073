"""What the operations' requests and replies have in common. Limits are botocore's."""

import base64
from abc import abstractmethod
from datetime import datetime
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator
from pydantic.alias_generators import to_pascal

from lutlock.server.kms import references
from lutlock.server.kms.errors import AwsRefusal, unsupported
from lutlock_service import encoding
from lutlock_service.access.actions import Action
from lutlock_service.hsm import Hsm
from lutlock_service.operations.attempt import Caller

Reply = dict[str, Any]


class Call(NamedTuple):
    hsm: Hsm
    caller: Caller
    region: str
    """Whichever the request was signed for."""

    def key_arn(self, key_id: str) -> str:
        return references.arn(self.region, f"key/{key_id}")


class Request(BaseModel):
    """One operation, under its name at AWS. Unknown fields are refused."""

    model_config = ConfigDict(
        extra="forbid", strict=True, hide_input_in_errors=True, alias_generator=to_pascal
    )
    action: ClassVar[Action]
    """What the token must allow, and what the audit log calls it."""

    @abstractmethod
    async def answer(self, call: Call) -> Reply: ...


def blob(longest: int) -> PlainValidator:
    def read(text: object) -> bytes:
        data = encoding.read_base64(text) if isinstance(text, str) else b""
        if not 1 <= len(data) <= longest:
            raise ValueError(f"must be 1 to {longest} bytes, in base64")
        return data

    return PlainValidator(read)


def refused(advice: str) -> PlainValidator:
    """For a field of AWS's that would not be enforced. False or an empty list asks nothing."""

    def check(value: object) -> None:
        if value not in (None, False, []):
            raise unsupported(advice)

    return PlainValidator(check)


_KeyText = Annotated[str, Field(min_length=1, max_length=2048)]
KeyReference = Annotated[_KeyText, AfterValidator(references.read_key)]
KeyId = Annotated[_KeyText, AfterValidator(references.read_key_id)]
Limit = Annotated[int, Field(ge=1, le=1000)]
Marker = Annotated[str, Field(max_length=1024)]


class KeyRequest(Request):
    key_id: KeyReference
    grant_tokens: Annotated[
        None, refused("There are no grants. Leave out GrantTokens, and use a token with a scope.")
    ] = None


def invalid_marker() -> AwsRefusal:
    return AwsRefusal("InvalidMarkerException", "Marker must be the NextMarker of the page before.")


def paged(field: str, entries: list[Reply], marker: str | None) -> Reply:
    rest = {} if marker is None else {"NextMarker": marker}
    return {field: entries, "Truncated": marker is not None, **rest}


def write_blob(data: bytes) -> str:
    return base64.b64encode(data).decode()


def write_time(text: str) -> float:
    return round(datetime.fromisoformat(text).timestamp(), 3)
