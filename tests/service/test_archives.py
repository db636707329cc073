"""Exporting and pruning the log."""

import json
import random

import pytest

from lutlock_service import clock, maintenance
from lutlock_service.audit import chain, export, prune, search
from lutlock_service.audit.entry import Entry
from lutlock_service.audit.search import Search
from lutlock_service.audit.walk import Mark, Tampered
from lutlock_service.store import database
from tests.service.harness import running, sql, verified


def master_of(directory):
    return directory.unseal(directory.read_seal())


def add(directory, count, seed=0):
    pick, master = random.Random(seed).choice, master_of(directory)
    with database.transaction(directory.database, writable=True) as connection:
        for _ in range(count // 10):
            entries = [
                Entry(pick(["sign", "ecdh"]), pick("pq"), key_id=pick("abc"), input=pick("xyz"))
                for _ in range(10)
            ]
            maintenance.record(connection, master, entries)


def find(connection, **wanted):
    records, after = [], wanted.pop("after", 0)
    while after is not None:
        page, after = search.page(connection, Search(after=after, **wanted))
        records += page
    return records


def exported(directory, path):
    head = chain.Head(*sql(directory, "SELECT * FROM head")[0])
    with database.transaction(directory.database, writable=False) as connection:
        found = find(connection, after=head.pruned_seq)
    records = [record._asdict() | {"hash": digest.hex()} for record, digest in found]
    with path.open("wb") as file:
        export.write(file, Mark(head.pruned_seq, head.pruned_hash, ""), records, head)
    return path


def check(*paths, **options):
    return export.verify(paths, **{"public_key": None, "saved": None} | options)


def test_time_does_not_go_backwards_unless_a_clock_was_far_out(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: clock.read("2030-01-01"))
    near, far = clock.read("2030-01-01 01:00:30 01:00"), clock.read("2031-01-01T00:00z")
    assert chain.time_after(chain.Head(time=near)) == "2030-01-01T00:00:30.000000Z"
    assert chain.time_after(chain.Head(time=far)) == clock.now()


def test_each_change_to_an_export_is_named(directory, tmp_path):
    add(directory, 10)
    path = exported(directory, tmp_path / "log.jsonl")
    lines, head = path.read_text().splitlines(), verified(directory)
    record = json.loads(lines[5])

    def with_fifth(text):
        return [*lines[:5], text, *lines[6:]]

    early = chain.Record(
        1, -(2**70), "", "p", "disable_key", "a", "ok", None, None, None, None, "a"
    )
    far_back = [
        lines[0].replace('"seq":0', f'"seq":{early.seq - 1}'),
        json.dumps(early._asdict() | {"hash": chain.link(chain.GENESIS, early).hex()}),
    ]
    changes = [(with_fifth(json.dumps(record | {name: "0"})), "Record 5 ") for name in record]
    changes += [
        (with_fifth(json.dumps(record | {"approved": True})), "Record 5 was edited"),
        (with_fifth(lines[5][:-9]), "Record 5 cannot be read"),
        (with_fifth("7"), "Record 5 cannot be read"),
        (with_fifth(""), "Record 5 is missing"),
        (lines[:8], "Record 8 or the signed head is missing"),
        (lines[:8] + lines[-1:], "Record 8 is missing"),
        (lines + lines[-2:-1], "follows the signed head"),
        (lines[1:], "does not begin"),
        ([], "does not begin"),
        ([lines[0].replace('"seq":0', '"seq":1e999'), *lines[1:]], "does not begin"),
        (far_back, "cannot be read"),
        ([json.dumps({"start": record}), *lines[6:]], "Record 1 is missing"),
        ([lines[0].replace('"version":1', '"version":2'), *lines[1:]], "newer"),
    ]
    for changed, finding in changes:
        path.write_text("\n".join(changed))
        with pytest.raises(Tampered, match=finding):
            check(path, public_key=head.public_key)

    resaved = [json.dumps(json.loads(line), sort_keys=True) for line in lines]
    path.write_text("\r\n\r\n".join(resaved), "utf-8-sig")
    assert check(path, saved=head) == (0, head)
    with pytest.raises(Tampered, match="bad signature"):
        check(path, public_key="11" * 32)
    add(directory, 10)
    with pytest.raises(Tampered, match="Record 12 is missing"):
        check(path, saved=verified(directory))


async def test_archives_and_the_pruned_store_make_one_chain(any_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(prune, "STEP", 7)
    directory, master, archives = any_directory, master_of(any_directory), []
    async with running(directory) as service:
        for number in range(3):
            await service.create(f"key-{number}")
            add(directory, 20)
            archives.append(exported(directory, tmp_path / f"{number}.jsonl"))
            assert len(prune.prune(directory.database, master, archives[-1], None)) > 20
            assert not prune.prune(directory.database, master, archives[-1], None)
        assert (await service.key("key-0")).name == "key-0"
    archives.append(exported(directory, tmp_path / "now.jsonl"))
    assert check(*reversed(archives)) == (0, verified(directory))
    actions = [action for [action] in sql(directory, "SELECT action FROM audit ORDER BY seq")]
    assert actions == ["create_token", *["create_key"] * 3, "prune", "stop"]
    with pytest.raises(Tampered, match=f"Record {check(archives[0]).head.seq + 1} is missing"):
        check(archives[0], *archives[2:])
    with pytest.raises(Tampered, match="Verify the archives"):
        verified(directory, saved=check(archives[0]).head)
    sql(directory, "DELETE FROM audit WHERE action = 'create_key'")
    sql(directory, "DELETE FROM keys")
    with pytest.raises(Tampered, match="records kept"):
        verified(directory, unseal=False)


def test_a_prune_keeps_recent_records_and_destroys_no_evidence(directory, tmp_path):
    add(directory, 20)
    master, archive = master_of(directory), exported(directory, tmp_path / "log.jsonl")
    [[time]] = sql(directory, "SELECT time FROM audit WHERE seq = 12")
    assert prune.prune(directory.database, master, archive, time) == range(1, 12)
    sql(directory, "UPDATE audit SET principal = 'nobody' WHERE seq = 15")
    with pytest.raises(Tampered, match="Record 15 was edited"):
        prune.prune(directory.database, master, archive, None)
    archive.write_text(archive.read_text()[:-500])
    with pytest.raises(Tampered, match="cannot be read"):
        prune.prune(directory.database, master, archive, None)
    assert sql(directory, "SELECT min(seq) FROM audit WHERE changed IS NULL") == [(12,)]


def test_archives_of_two_histories_do_not_join(directory, tmp_path):
    copy = directory.database.read_bytes()
    add(directory, 10)
    one = exported(directory, tmp_path / "one.jsonl")
    for file in directory.database.parent.glob("lutlock.db-*"):
        file.unlink()
    directory.database.write_bytes(copy)
    add(directory, 20, seed=1)
    with pytest.raises(Tampered, match="differs from"):
        check(one, exported(directory, tmp_path / "other.jsonl"))
    with pytest.raises(Tampered, match="differs from"):
        check(tmp_path / "other.jsonl", one.rename(tmp_path / "z.jsonl"))
    with pytest.raises(Tampered, match="differs from"):
        prune.prune(directory.database, master_of(directory), tmp_path / "z.jsonl", None)
