"""From a loaded server to a new host, and from its log to an auditor, by the commands alone."""

import json
import shutil

import pytest

from tests.integration.load import Load, assert_keys_work
from tests.integration.processes import Server, lutlock, wait_for

OPTIONS = ("--device", "none", "--workers", 1)


def succeeds(*arguments, **options):
    result = lutlock(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(("source", "target"), [("sqlite", "postgres"), ("postgres", "sqlite")])
def test_a_backup_under_load_gives_the_same_secrets(tmp_path, new_database, source, target):
    old, new, backup = tmp_path / "old", tmp_path / "new", tmp_path / "lutlock.backup"
    old.mkdir()
    store = ("--database", new_database(source))
    with Server(old, *OPTIONS, *store) as server, Load(server) as load:
        wait_for(lambda: len(load.replies) > 100)
        before = [reply for reply in load.replies if "id" in reply]
        succeeds("backup", backup, *store)
    made = {reply["id"]: reply for reply in load.replies if "id" in reply}
    key = shutil.move(server.data / "unseal.key", tmp_path / "copy.key")
    shutil.rmtree(old)

    store = ("--database", new_database(target), "--unseal-key", key)
    assert "generation 2" in succeeds("restore", backup, "--data-dir", new / "data", *store)
    with Server(new, *OPTIONS, *store, dev=False) as restored:
        kept = {key["id"] for key in restored.pages("/v1/keys", "keys")}
        assert kept >= {key["id"] for key in before}
        assert_keys_work(restored, [made[key_id] for key_id in kept])
        stale = {"Authorization": f"Bearer {server.token}"}
        assert restored.http.get("/v1/keys", headers=stale).status_code == 401


def test_the_log_is_exported_pruned_and_checked_offline(tmp_path):
    first, second, saved = (tmp_path / name for name in ("1.jsonl", "2.jsonl", "head.json"))
    with Server(tmp_path, *OPTIONS) as server:
        auditor = server.post("/v1/tokens", name="auditor", role="auditor", keys=["*"])
        env = {"LUTLOCK_URL": server.url, "LUTLOCK_TOKEN": auditor["token"]}
        server.post("/v1/keys", name="alice", usage=["sign"])
        signing = [{"op": "sign", "key": "alice", "digest": f"{n:064x}"} for n in range(1000)]
        for _ in range(3):
            replies = server.post("/v1/batch", operations=signing)["results"]
        found = server.get("/v1/audit", key="alice", digest=f"0x{255:064X}", since="2020-01-01")
        assert [record["seq"] for record in found["records"]][2:] == [replies[255]["audit_seq"]]
        saved.write_text(json.dumps(head := server.get("/v1/audit/head")))

        succeeds("audit", "export", first, env=env)
        assert "will not be replaced" in lutlock("audit", "export", first, env=env).stderr
        assert f"1 to {head['seq']}." in succeeds(
            "audit", "prune", first, "--data-dir", server.data
        )
        assert server.get("/v1/audit", action="sign")["records"] == []
        last = server.post("/v1/keys/alice/sign", digest="00" * 32)["audit_seq"]
        second.write_text(succeeds("audit", "export", "-", env=env))

    check = ("audit", "verify", "--public-key", head["public_key"].upper(), "--file", second)
    assert f"records 1 to {last}," in succeeds(*check, "--file", first, "--head", saved)
    assert "Record 1 is missing" in lutlock(*check).stderr
    succeeds(*check, "--after", head["seq"])
    succeeds("audit", "verify", "--data-dir", server.data, "--head", saved)
