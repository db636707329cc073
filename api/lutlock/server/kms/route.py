"""`POST /`, in AWS's JSON 1.1 protocol: a header names the operation, and the body has the rest."""

from contextlib import suppress

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from lutlock.server import problems
from lutlock.server.kms import aliases, errors, key_use, keys, life_cycle
from lutlock.server.kms.fields import Call, Reply
from lutlock.server.kms.sigv4 import Claim
from lutlock.server.lean_route import (
    STRANGERS_BODY_LIMIT,
    RawRoute,
    failure,
    new_request_id,
    read_body,
    send_reply,
)
from lutlock_service.access import policy
from lutlock_service.errors import Code, Refusal
from lutlock_service.gate import Gate

MEDIA_TYPE = b"application/x-amz-json-1.1"

OPERATIONS = {
    f"TrentService.{operation.__name__}": operation
    for operation in (
        keys.CreateKey,
        keys.DescribeKey,
        keys.ListKeys,
        keys.GetPublicKey,
        keys.ListResourceTags,
        key_use.Sign,
        key_use.Verify,
        key_use.DeriveSharedSecret,
        aliases.CreateAlias,
        aliases.UpdateAlias,
        aliases.DeleteAlias,
        aliases.ListAliases,
        life_cycle.EnableKey,
        life_cycle.DisableKey,
        life_cycle.ScheduleKeyDeletion,
        life_cycle.CancelKeyDeletion,
    )
}
_SERVED = ", ".join(operation.__name__ for operation in OPERATIONS.values())


class KmsRoute(RawRoute):
    def __init__(self) -> None:
        super().__init__("/", "POST")

    async def answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_id = new_request_id()
        try:
            status, reply = 200, await _reply(scope, receive, request_id)
        except ClientDisconnect:
            return
        except Exception as error:
            status, reply = errors.translate(failure(error, request_id))
        named = (b"x-amzn-requestid", request_id.encode())
        await send_reply(send, status, MEDIA_TYPE, to_json(reply), request_id, named)


async def _reply(scope: Scope, receive: Receive, request_id: str) -> Reply:
    if scope["query_string"]:
        raise Refusal(Code.INVALID_REQUEST, "This route takes no query parameters.")
    gate: Gate = scope["state"]["gate"]
    hsm = gate.hsm or await gate.open()
    headers, body = _headers(scope), await read_body(receive, STRANGERS_BODY_LIMIT)
    try:
        claim = Claim.read(headers, body)
    except Refusal:
        with suppress(Refusal):  # It is counted as any request without a token is.
            await hsm.authenticate(None, request_id)
        raise
    caller = await hsm.authenticate_signed(claim.access_key_id, claim.check, request_id)
    if (operation := OPERATIONS.get(headers["x-amz-target"])) is None:
        raise errors.unsupported(f"Of AWS KMS's operations, these are served: {_SERVED}.")
    try:
        policy.check_action(caller.token, operation.action)
        try:
            request = operation.model_validate_json(body or b"{}")
        except ValidationError as error:
            raise problems.invalid(error) from None
        return await request.answer(Call(hsm, caller, claim.region))
    except Exception as error:
        refusal = failure(error, request_id)
        recorded = await hsm.record(caller, operation.action, refusal)
        # The first has AWS's name for it, unless the commit found something worse.
        raise (refusal if recorded.code is refusal.code else recorded) from None


def _headers(scope: Scope) -> dict[str, str]:
    values: dict[bytes, list[bytes]] = {}
    for name, value in scope["headers"]:
        values.setdefault(name, []).append(value)
    return {name.decode(): b",".join(each).decode("latin-1") for name, each in values.items()}
