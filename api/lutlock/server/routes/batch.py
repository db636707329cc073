"""`POST /v1/batch`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, cast

from fastapi import APIRouter
from pydantic import Field, ValidationError
from pydantic.json_schema import SkipJsonSchema

from lutlock.server import problems
from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.problems import Problem
from lutlock.server.routes.ecdh import (
    EcdhReply,
    EcdhRequest,
    ecdh_reply,
)
from lutlock.server.routes.fields import Input
from lutlock.server.routes.keys import CreateKeyRequest, NewKeyReply, new_key_reply
from lutlock.server.routes.signatures import SignReply, SignRequest, sign_reply
from lutlock_service.access.actions import Action
from lutlock_service.errors import Code, Refusal
from lutlock_service.operations.attempt import Operation, Refused, Released
from lutlock_service.operations.create_key import CreateKey
from lutlock_service.operations.ecdh import Ecdh
from lutlock_service.operations.sign import Sign

BATCH_LIMIT = 1000

router = APIRouter(prefix="/v1", tags=["batch"], route_class=LeanRoute)


class BatchEcdh(EcdhRequest):
    op: Literal["ecdh"]
    key: str
    """The key's id, name or alias."""

    def operation(self) -> Ecdh:
        return self.with_key(self.key)


class BatchSign(SignRequest):
    op: Literal["sign"]
    key: str
    """The key's id, name or alias."""

    def operation(self) -> Sign:
        return self.with_key(self.key)


class BatchCreateKey(CreateKeyRequest):
    op: Literal["create_key"]


AnyRequest = BatchEcdh | BatchSign | BatchCreateKey
AnyReply = EcdhReply | SignReply | NewKeyReply


_Item = Annotated[
    Annotated[AnyRequest, Field(discriminator="op")] | SkipJsonSchema[Any],
    Field(union_mode="left_to_right"),
]
"""A bad operation is left as it came, so that it fails alone."""


class BatchRequest(Input):
    operations: list[_Item] = Field(max_length=BATCH_LIMIT)


@dataclass
class BatchError:
    error: Problem


@dataclass
class BatchReply:
    results: list[AnyReply | BatchError]


_REQUESTS = {
    "ecdh": BatchEcdh.__pydantic_validator__,
    "sign": BatchSign.__pydantic_validator__,
    "create_key": BatchCreateKey.__pydantic_validator__,
}
_MODELS = BatchEcdh, BatchSign, BatchCreateKey
_REPLIES: dict[Action, Callable[[Released[Any]], AnyReply]] = {
    Action.ECDH: ecdh_reply,
    Action.SIGN: sign_reply,
    Action.CREATE_KEY: new_key_reply,
}


@router.post("/batch")
async def batch(call: Call, body: BatchRequest) -> BatchReply:
    """Run many operations. Results come in order, and each succeeds or fails by itself."""
    if not body.operations:  # There will be no commit to find that the token has been revoked.
        await call.hsm.authorise(call.caller, Action.BATCH)
    results: list[AnyReply | BatchError] = []
    for operations in _stages([_read(item) for item in body.operations]):
        try:
            outcomes = await call.hsm.pipeline.run_batch(call.caller, operations)
        except Refusal as refusal:
            if not results:
                raise
            # The keys of earlier stages exist by now, so their results must not be dropped.
            failed = BatchError(problems.problem(refusal))
            return BatchReply(results + [failed] * (len(body.operations) - len(results)))
        results += [
            BatchError(problems.problem(outcome))
            if isinstance(outcome, Refusal)
            else _REPLIES[operation.action](outcome)
            for operation, outcome in zip(operations, outcomes, strict=True)
        ]
    return BatchReply(results)


def _read(item: Any) -> Operation[Any]:
    if type(item) in _MODELS:
        return cast(AnyRequest, item).operation()
    op = item.get("op") if isinstance(item, dict) else None
    if not isinstance(op, str) or op not in _REQUESTS:
        detail = f"An operation is an object whose op is one of {', '.join(_REQUESTS)}."
        return Refused(Action.BATCH, Refusal(Code.INVALID_REQUEST, detail))
    try:
        return cast(AnyRequest, _REQUESTS[op].validate_python(item)).operation()
    except ValidationError as error:
        return Refused(Action(op), problems.invalid(error))


def _stages(operations: list[Operation[Any]]) -> Iterator[list[Operation[Any]]]:
    """Splits a batch wherever an operation needs a key that is made earlier in it."""
    stage: list[Operation[Any]] = []
    made: set[str] = set()
    for operation in operations:
        if isinstance(operation, CreateKey) and operation.name:
            made.add(operation.name.strip())
        elif made and isinstance(operation, Ecdh | Sign) and operation.key.strip() in made:
            yield stage
            stage, made = [], set()
        stage.append(operation)
    if stage:
        yield stage
