"""Scopes and their pages, against a plain reading of what a pattern means."""

import random
from fnmatch import fnmatchcase
from itertools import product

import pytest

from lutlock_service.access.scope import Scope
from lutlock_service.access.tokens import Role
from lutlock_service.operations.aliases import SetAlias
from tests.service.harness import running

NAMES = ["".join(name) for size in range(3) for name in product("aZz", *["-_z"] * size)]
PATTERNS = [*NAMES, *(f"{name}*" for name in NAMES)]


@pytest.fixture
def directory(any_directory):
    return any_directory


def matching(patterns):
    return sorted(name for name in NAMES if any(fnmatchcase(name, each) for each in patterns))


async def every_page(read, caller, limit):
    rows, after = [], ""
    while after is not None:
        page, after = await read(caller, after=after, limit=limit)
        assert len(page) == limit or after is None
        rows += page
    return rows


def test_a_scope_includes_another_only_if_it_matches_every_name_that_the_other_could():
    rng = random.Random(7)
    for _ in range(2000):
        wide, narrow = rng.sample(PATTERNS, 12), rng.sample(PATTERNS, rng.randrange(3))
        witnesses = [each.replace("*", end) for each in narrow for end in ("", "Q")]
        expected = all(any(fnmatchcase(name, each) for each in wide) for name in witnesses)
        assert Scope.read(wide).includes(Scope.read(narrow)) == expected


async def test_pages_hold_all_of_a_scope_once_and_nothing_else(directory):
    rng = random.Random(7)
    async with running(directory) as service:
        await service.create()
        for name in rng.sample(NAMES, len(NAMES)):
            await service.create(name)
            for number in (1, 2):
                await service.run(SetAlias(name=f"{number}{name}", key=name))
        for _ in range(25):
            patterns, limit = rng.sample(PATTERNS, rng.randrange(9)), rng.randrange(1, 6)
            caller = await service.caller(await service.token(Role.USER, keys=patterns))
            keys = await every_page(service.hsm.list_keys, caller, limit)
            assert [key.name for key in keys] == matching(patterns)
            aliases = await every_page(service.hsm.list_aliases, caller, limit)
            expected = [f"{number}{name}" for name in matching(patterns) for number in (1, 2)]
            assert [alias.name for alias in aliases] == expected
