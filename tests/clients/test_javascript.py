from datetime import UTC, datetime

from eth_account import Account

from tests.clients.aws import credentials

TRANSACTION = {"type": 2, "chainId": 1, "to": "0x" + "11" * 20, "value": 1, "gasLimit": 21000}


def test_the_aws_sdk_and_an_ethereum_signer(server, script):
    token = credentials(server)
    seen = script(
        "sdk.js",
        endpoint=server.url,
        accessKeyId=token["access_key_id"],
        secretAccessKey=token["secret_access_key"],
        transaction=TRANSACTION,
    )
    ours, theirs = seen["secrets"]
    assert (ours, len(ours)) == (theirs, 64)
    assert seen["year"] == datetime.now(UTC).year
    assert (seen["absent"], seen["attemptsWhenLate"]) == ("NotFoundException", 2)

    address = server.get("/v1/keys/wallet/public", format="ethereum")["public_key"]
    assert seen["address"] == address
    assert [Account.recover_transaction(each) for each in seen["signed"]] == [address] * 8
