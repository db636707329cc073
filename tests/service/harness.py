"""The whole service in one process, on a real store."""

from contextlib import asynccontextmanager

import pytest

from lutlock_service.audit import index_check
from lutlock_service.audit.entry import Entry
from lutlock_service.audit.verify import verify
from lutlock_service.custodian import Custodian
from lutlock_service.errors import Refusal
from lutlock_service.hsm import Hsm
from lutlock_service.keys.key import Usage
from lutlock_service.operations.create_key import CreateKey
from lutlock_service.operations.tokens import CreateToken
from lutlock_service.store import database
from tests.databases import query


class Service:
    def __init__(self, directory, custodian, hsm):
        self.custodian = custodian
        self.hsm = hsm
        self._secret = directory.admin_token.read_text().strip()

    async def caller(self, token=None):
        return await self.hsm.authenticate(token.secret if token else self._secret, "request")

    async def run(self, operation, token=None):
        return await self.hsm.pipeline.run(await self.caller(token), operation)

    async def token(self, role, **limits):
        return (await self.run(CreateToken(name="test", role=role, **limits))).result

    async def create(self, name=None, **fields):
        usual = {
            "curve": "secp256k1",
            "usage": [Usage.ECDH],
            "protection": None,
            "exportable": False,
        }
        return (await self.run(CreateKey(name=name, **usual | fields))).result

    async def key(self, name):
        return await self.hsm.get_key(await self.caller(), name)

    async def change(self, row, **fields):
        [receipt] = await self.custodian.commit([Entry("change", row=row._replace(**fields))])
        return receipt


@asynccontextmanager
async def running(directory, slots=(), **settings):
    async with Custodian(directory, slots, **settings).running() as custodian:
        hsm = Hsm(custodian, await custodian.admit())
        hsm._following.cancel()  # So that a cache stays stale for as long as a test needs.
        yield Service(directory, custodian, hsm)
        await hsm.close()


async def refusal_of(awaitable):
    with pytest.raises(Refusal) as error:
        await awaitable
    return error.value


def sql(directory, statement, *parameters):
    """What someone who can write to the database, and no more, can do."""
    return query(directory.database, statement, *parameters)


def verified(directory, *, unseal=True, saved=None):
    with database.transaction(directory.database, writable=False) as connection:
        master = directory.unseal(directory.read_seal()) if unseal else None
        head = verify(connection, master=master, saved=saved)
        index_check.check(connection)
        return head
