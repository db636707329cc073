"""The seal. No token can be checked while sealed, so unsealing is outside `/v1`."""

from fastapi import APIRouter
from pydantic import Field

from lutlock.server.lean_route import Call, LeanRoute, Service
from lutlock.server.routes.fields import Input
from lutlock_service.custody import SealState, SealStatus

router = APIRouter(tags=["seal"], route_class=LeanRoute)


class UnsealBody(Input):
    material: str = Field(max_length=16_384, repr=False)
    """The text of the unseal key's file, or of one or more shares."""


@router.post("/v1/seal")
async def seal(call: Call) -> SealStatus:
    """Make this replica let go of its keys, on all its workers, until it is unsealed."""
    return await call.hsm.seal(call.caller)


@router.get("/unseal")
async def read_seal(gate: Service) -> SealStatus:
    """Whether this replica is sealed, and how many shares it has been given."""
    return await gate.custody.unseal(None)


@router.post("/unseal")
async def unseal(gate: Service, body: UnsealBody) -> SealStatus:
    """Give this replica its unseal key, or shares. A wrong share leaves the others in place."""
    status = await gate.custody.unseal(body.material)
    if status.state is SealState.UNSEALED:
        await gate.open()
    return status
