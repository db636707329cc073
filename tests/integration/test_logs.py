"""The server's own log."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integration.processes import Server, lutlock

MISHAPS = """
import asyncio, logging, sys, threading
from lutlock.server import logs

secret = "hunter" + "2"

def fail(text):
    raise ValueError(text)

async def main():
    logs.watch_loop()
    async def forgotten():
        fail(secret)
    asyncio.get_running_loop().call_soon(fail, secret)
    asyncio.create_task(forgotten())
    await asyncio.sleep(0.01)
    (thread := threading.Thread(target=fail, args=[secret])).start()
    thread.join()
    async with asyncio.TaskGroup() as group:
        group.create_task(forgotten())

logs.start(logs.Format(sys.argv[1]))
logging.getLogger("lutlock").info("Device %s", 'a\\n"b" \\x1b[2J\\u2028 %s {pid}')
asyncio.run(main())
"""


@pytest.mark.parametrize("log_format", ["json", "text"])
def test_an_event_is_one_line_and_no_exception_is_quoted(log_format):
    command = [sys.executable, "-c", MISHAPS, log_format]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    quoted, *failures = log.splitlines()
    assert [("ValueError" in line, "in fail" in line) for line in failures] == [(True, True)] * 4
    assert "hunter2" not in log
    if log_format == "json":
        assert json.loads(quoted)["message"] == 'Device a\n"b" \x1b[2J\u2028 %s {pid}'
    else:
        assert quoted.endswith(r'Device a\n"b" \x1b[2J\u2028 %s {pid}')


def test_a_password_in_the_option_is_warned_of_and_goes_no_further(tmp_path, postgres):
    with postgres.database() as url:
        url = url.replace("lutlock@", "lutlock:hunter2@")
        made = lutlock("init", "--data-dir", tmp_path / "data", "--database", url)
        assert (made.returncode, "LUTLOCK_DATABASE" in made.stderr) == (0, True)
        with Server(tmp_path, "--database", url, "--workers", 1, dev=False) as server:
            # The first worker is a fork, with its parent's command line.
            os.kill(*server.children(workers=True), signal.SIGKILL)
            with server.client() as http:
                http.post("/v1/keys").raise_for_status()
            [worker] = server.children(workers=True)
            assert b"hunter2" not in Path(f"/proc/{worker}/cmdline").read_bytes()
    assert "hunter2" not in made.stdout + made.stderr + server.log
    warning, *rest = map(json.loads, server.log.splitlines())
    assert (warning["level"], "LUTLOCK_DATABASE" in warning["message"]) == ("WARNING", True)
    assert {event["level"] for event in rest if "replaced" not in event["message"]} == {"INFO"}
    assert warning.keys() == {"time", "level", "pid", "logger", "message"}
