import asyncio
import inspect

import pytest

from lutlock_service.data_directory import DataDirectory


@pytest.fixture
def directory(tmp_path):
    directory = DataDirectory.at(tmp_path / "data")
    directory.set_up()
    return directory


@pytest.fixture
def any_directory(tmp_path, database_url):
    """Likewise, on SQLite and then on PostgreSQL."""
    directory = DataDirectory.at(tmp_path / "data", database_url)
    directory.set_up()
    return directory


def pytest_pyfunc_call(pyfuncitem):
    """Runs this folder's `async def` tests."""
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    asyncio.run(test(*(pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters)))
    return True
