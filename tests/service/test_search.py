"""Searches agree with a scan, whatever has become of the log and its index."""

import hashlib
import itertools
import multiprocessing
import os
import random
import signal
import sqlite3
from contextlib import closing

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lutlock_service import maintenance
from lutlock_service.audit import index, index_check, postings, prune, search
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry
from lutlock_service.audit.search import Search
from lutlock_service.audit.walk import Tampered
from lutlock_service.audit.writer import Writer
from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import SetupError
from lutlock_service.store import database, schema
from lutlock_service.store.rows import Rows
from tests.integration.processes import is_running, lutlock, wait_for
from tests.service.harness import sql, verified
from tests.service.test_archives import exported, find, master_of
from tests.service.test_backup import backup_of, restore_into


@pytest.fixture
def short_blocks(monkeypatch):
    for module in (postings, index):
        for name, size in {"STEP": 3, "PARTS": 4, "BLOCK": 12, "SPAN": 48}.items():
            monkeypatch.setattr(module, name, size)
    monkeypatch.setattr(index, "MOST_SPANS", 2)


def new_writer(master):
    return Writer(master.audit_keys(), Rows(master.store_keys().rows))


def grow(directory, commits, seed=0):
    """Two writers take turns, and some of their commits fail."""
    chance, master = random.Random(seed), master_of(directory)
    writers, pick = [new_writer(master), new_writer(master)], chance.choice

    def entry():
        if chance.random() < 0.1:
            return maintenance.new_admin(str(chance.random()))._replace(principal="p", key_id="b")
        return Entry(pick(["sign", "ecdh"]), pick("pq"), key_id=pick("abc"), input=pick("xyz"))

    with database.connect(directory.database, writable=True) as connection:
        for _ in range(commits):
            with connection.begin() as transaction:
                entries = [entry() for _ in range(pick([1, 1, 2, 5, 30]))]
                pick(writers).append(connection, entries, None)
                if chance.random() < 0.3:
                    transaction.rollback()


def check_searches(directory, limit=12):
    verified(directory)
    with database.transaction(directory.database, writable=False) as connection:
        every = [record for record, _ in find(connection)]
        since, until = every[len(every) // 10].time, every[-9].time
        tests = {
            ("digest", "x"): lambda record: (record.action, record.input) == ("sign", "x"),
            ("key_id", "b"): lambda record: record.key_id == "b",
            ("principal", "p"): lambda record: record.principal == "p",
            ("action", "sign"): lambda record: record.action == "sign",
            ("since", since): lambda record: record.time >= since,
            ("until", until): lambda record: record.time < until,
        }
        for count in range(1, 7):
            for chosen in itertools.combinations(tests, count):
                expected = [each for each in every if all(tests[one](each) for one in chosen)]
                found = find(connection, limit=limit, **dict(chosen))
                assert [record for record, _ in found] == expected != []


@pytest.mark.usefixtures("short_blocks")
def test_every_combination_of_filters_finds_what_a_scan_does(any_directory, tmp_path):
    directory = any_directory
    grow(directory, 50)
    check_searches(directory)
    archive = exported(directory, tmp_path / "log.jsonl")
    grow(directory, 40, seed=1)
    gone = prune.prune(directory.database, master_of(directory), archive, None)
    check_searches(directory, limit=1000)
    left = sql(directory, "SELECT traits FROM audit_index WHERE seq < ?", gone[-1] - postings.BLOCK)
    assert {traits & postings.KEPT for [traits] in left} == {postings.KEPT}

    restored = DataDirectory.at(tmp_path / "new", None, directory.unseal_key)
    restore_into(restored, backup_of(directory))
    check_searches(restored, limit=2)


@pytest.mark.usefixtures("short_blocks")
def test_values_whose_hashes_collide_are_told_apart(directory, monkeypatch):
    monkeypatch.setattr(postings, "crc32", lambda _: 2**32 - 1)
    grow(directory, 50)
    check_searches(directory)


@pytest.mark.usefixtures("short_blocks")
def test_verifying_finds_any_posting_that_was_removed_or_edited(directory):
    grow(directory, 20)
    stored = sql(directory, "SELECT * FROM audit_index")
    edits = itertools.cycle(["term = term + 8", "traits = traits + 2", "records = x'00'"])
    for (term, seq, traits, records), edit in zip(stored[::7], edits, strict=False):
        sql(directory, f"UPDATE audit_index SET {edit} WHERE term = ? AND seq = ?", term, seq)
        with pytest.raises(Tampered, match=f"hides record {seq} "):
            verified(directory)
        sql(directory, "REPLACE INTO audit_index VALUES (?, ?, ?, ?)", term, seq, traits, records)
    sql(directory, "UPDATE audit_index SET records = 'text'")
    with pytest.raises(Tampered, match="hides record 1 "):
        verified(directory)


@pytest.mark.usefixtures("short_blocks")
def test_added_postings_hide_nothing(directory):
    grow(directory, 50)
    term = postings.Probe.of({"action": "sign"}).subject
    too_long, in_another_span = (1, bytes(8) + b"\xff" * 3), [(n, b"\1") for n in range(80, 94)]
    odd_list = 2, b"\0\0\xff\xff\xff\xff\1"
    for seq, records in (too_long, odd_list, *in_another_span):
        sql(directory, "INSERT INTO audit_index VALUES (?, ?, 0, ?)", term, seq, records)
    with database.transaction(directory.database, writable=False) as connection:
        expected = [each for each in find(connection) if each[0].action == "sign"]
        assert find(connection, action="sign", limit=12) == expected


def test_the_command_finds_a_posting_in_the_way_and_names_a_worse_fault_first(directory):
    def complaint():
        result = lutlock("audit", "verify", "--data-dir", directory.path)
        assert (result.returncode, result.stdout, "Traceback" in result.stderr) == (1, "", False)
        return result.stderr

    sql(directory, "INSERT INTO audit_index VALUES (3, 2, 0, x'01')")
    assert "names record 2 too early" in complaint()
    sql(directory, "UPDATE audit SET input = CAST(x'ff' AS TEXT)")
    assert "Record 1 cannot be read" in complaint()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("end", [lambda _: os._exit(0), lambda _: 1 / 0], ids=["exit", "error"])
def test_an_index_whose_check_did_not_end_is_not_passed(directory, end, monkeypatch):
    monkeypatch.setattr(index_check, "check", end)
    with (
        pytest.raises(SetupError, match="not be checked"),
        index_check.meanwhile(directory.database),
    ):
        pass


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_check_of_the_index_ends_with_a_command_that_is_killed(directory, monkeypatch):
    context = multiprocessing.get_context("fork")
    checkers = context.SimpleQueue()

    def never_end(_):
        checkers.put(os.getpid())
        signal.pause()

    def command():
        with index_check.meanwhile(directory.database):
            pass

    monkeypatch.setattr(index_check, "check", never_end)
    (process := context.Process(target=command)).start()
    checker = checkers.get()
    process.kill()
    process.join()
    try:
        wait_for(lambda: not is_running(checker))
    except AssertionError:
        os.kill(checker, signal.SIGKILL)
        raise


@pytest.mark.usefixtures("short_blocks")
@pytest.mark.parametrize(
    ("table", "columns"), [("audit", postings.FIELDS), (schema.head.name, ["seq"])]
)
def test_a_false_index_of_sqlites_own_covers_for_no_missing_posting(directory, table, columns):
    """SQLite answers a query from any index that has all its columns. This one has no rows."""
    grow(directory, 20)
    with closing(sqlite3.connect(directory.database)) as intruder:
        intruder.executescript(f"""
            DELETE FROM audit_index;
            CREATE INDEX decoy ON {table} ({", ".join(columns)}) WHERE 0;
            PRAGMA writable_schema = ON;
            UPDATE sqlite_master SET sql = replace(sql, ' WHERE 0', '') WHERE name = 'decoy';
        """)
    with pytest.raises(Tampered, match="hides record 1 "):
        verified(directory)


@pytest.mark.usefixtures("short_blocks")
def test_a_record_that_cannot_be_decoded_stops_no_commit(directory):
    master, entries = master_of(directory), [Entry("sign", input="x")] * 20
    with database.transaction(directory.database, writable=True) as connection:
        maintenance.record(connection, master, entries)
    sql(directory, "UPDATE audit SET input = CAST(x'ff' AS TEXT) WHERE seq = 9")
    with database.transaction(directory.database, writable=True) as connection:
        assert maintenance.record(connection, master, entries).seq == 41


def test_rebuilding_spends_nothing_on_pruned_records(directory):
    with database.transaction(directory.database, writable=True) as connection:
        statements = []
        connection.connection.driver_connection.set_trace_callback(statements.append)
        index.Indexer().rebuild(connection, Head(seq=10**6, pruned_seq=10**6))
    assert 0 < len(statements) < 100


def test_the_stored_format_is_that_of_this_revision():
    """If this fails, searches would miss the records of every existing store."""
    seq = 131072 + 4096
    parts = postings.gather([(n, "p", "sign", "k", "d", None) for n in (seq, seq + 9, seq + 200)])
    parts[0].append((8, 0, seq, 0b1011))
    stored = [(n, each) for n, part in enumerate(parts) for each in postings.merge(33, [part])]
    digest = hashlib.sha256(repr([*stored, postings.due_at(99), postings.STEP]).encode())
    assert (schema.REVISION, digest.hexdigest()[:16]) == ("0001", "eeecbea6f4dfd7af")


@given(st.sets(st.integers(1, postings.BLOCK - 1), max_size=300))
@example(set(range(postings.BLOCK)))
@example({31})
@example({32})
def test_a_posting_names_its_records_in_two_bytes_each_at_most(distances):
    seqs = [postings.BLOCK + distance for distance in sorted({0, *distances})]
    [(_, *posting)] = postings.merge(1, [[(8, 0, seq, 1) for seq in seqs]])
    assert list(postings.candidates([posting], 0, 0)) == seqs
    assert len(posting[-1]) <= min(2 * len(seqs), postings.BLOCK // 8)


def test_a_search_reads_only_its_matches_and_the_newest_records(directory, monkeypatch):
    """SQLite counts the steps of its machine, which needs no clock."""
    for module in (postings, index):
        for name, size in {"STEP": 8, "BLOCK": 128, "SPAN": 4096}.items():
            monkeypatch.setattr(module, name, size)
    writer, steps = new_writer(master_of(directory)), []
    searches = [
        Search(limit=5, key_id="b"),
        Search(digest="7"),
        Search(principal="nobody"),
        Search(principal="p", action="ecdh"),
        Search(key_id="a", action="ecdh"),
        Search(limit=5, action="sign", since="2000", until="3000"),
    ]
    for first in range(0, 8192, 1024):
        entries = []
        for number in range(first, first + 1024, 2):
            entries += [Entry("sign", "p", key_id="a", input=str(number + 1))]
            entries += [Entry("ecdh", "q", key_id="b")]
        with database.transaction(directory.database, writable=True) as connection:
            writer.append(connection, entries, None)
        with database.transaction(directory.database, writable=False) as connection:
            counts = [0] * len(searches)
            for place, wanted in enumerate(searches):
                ticks = []
                driver = connection.connection.driver_connection
                driver.set_progress_handler(lambda ticks=ticks: ticks.append(1), 10)
                search.page(connection, wanted)
                counts[place] = len(ticks)
            steps.append(counts)
    assert all(late < 1.5 * early for early, late in zip(steps[0], steps[-1], strict=True)), steps
