"""What a log may record of a key after it was taken out of use."""

import tracemalloc
from contextlib import closing

import pytest

from lutlock_service.audit import barred
from lutlock_service.audit.chain import Record
from lutlock_service.audit.conduct import Conduct
from lutlock_service.audit.walk import Tampered


@pytest.fixture
def conduct():
    with closing(Conduct()) as conduct:
        yield conduct


def record(seq, action, key_id, detail=None):
    changed = None if action == "sign" else key_id
    return Record(1, seq, "", "token", action, key_id, "ok", None, None, None, detail, changed)


@pytest.mark.parametrize("slots", [1, barred._SLOTS], ids=["colliding", "apart"])
def test_a_key_is_barred_from_its_disabling_to_its_enabling(conduct, slots, monkeypatch):
    monkeypatch.setattr(barred, "_SLOTS", slots)
    conduct.step(record(1, "disable_key", "a"))
    conduct.step(record(2, "sign", "b"))
    with pytest.raises(Tampered, match="Record 3 succeeded with a in spite of record 1, disable"):
        conduct.step(record(3, "sign", "a"))
    conduct.step(record(3, "enable_key", "a", "state=active"))
    conduct.step(record(4, "sign", "a"))
    conduct.step(record(5, "destroy_key", "a"))
    with pytest.raises(Tampered, match="in spite of record 5"):
        conduct.step(record(6, "enable_key", "a", "state=active"))


def test_many_retired_keys_are_remembered_outside_memory(conduct):
    tracemalloc.start()
    for seq in range(30_000):  # They outgrow SQLite's cache.
        conduct.step(record(seq, "destroy_key", f"{seq:0100}"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100_000
    with pytest.raises(Tampered, match="in spite of record 7,"):
        conduct.step(record(30_000, "sign", f"{7:0100}"))
