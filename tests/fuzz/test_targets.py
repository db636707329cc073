"""The fuzzer's checks on its seeds, whole and damaged, so that they do not rot between its runs."""

import random

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_damaged_seeds_pass(name):
    (check, seeds), chance = TARGETS[name], random.Random(0)
    for seed in seeds():
        at = chance.randrange(2, len(seed))
        for data in (seed, seed[:at], seed[:at] + chance.randbytes(1) + seed[at + 1 :]):
            check(data)
