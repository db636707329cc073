"""No input is known to crash a handler, so here one is made to."""

import httpx
import pytest

from lutlock.server.app import create_app
from lutlock_service.backends import software
from lutlock_service.custodian import Custodian
from lutlock_service.data_directory import DataDirectory


@pytest.mark.anyio
async def test_a_crash_is_recorded_and_its_message_goes_nowhere(tmp_path, monkeypatch, caplog):
    secret = tmp_path.name

    def crash(_curve):
        raise ValueError(secret)

    monkeypatch.setattr(software, "random_scalar", crash)
    directory = DataDirectory.at(tmp_path / "data")
    directory.set_up()
    headers = {"Authorization": f"Bearer {directory.admin_token.read_text().strip()}"}
    async with Custodian(directory, [], allow_p192=False).running() as custodian:
        app = create_app(custodian)
        async with app.router.lifespan_context(app) as state:
            transport = httpx.ASGITransport(lambda scope, *io: app(scope | {"state": state}, *io))
            async with httpx.AsyncClient(transport=transport, headers=headers) as client:
                response = await client.post("http://127.0.0.1/v1/keys")
                records = (await client.get("http://127.0.0.1/v1/audit")).json()["records"]

    problem = response.json()
    assert (response.status_code, problem["code"]) == (500, "internal_error")
    [record] = (each for each in records if each["seq"] == problem["audit_seq"])
    assert (record["action"], record["outcome"]) == ("create_key", "internal_error")
    assert "ValueError" in caplog.text
    assert secret not in caplog.text + response.text
