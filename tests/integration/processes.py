"""Real `lutlock` processes, started as an operator would start them."""

import os
import re
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

LUTLOCK = Path(sys.executable).with_name("lutlock")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("LUTLOCK_")}
PROFILE = os.environ.get("LUTLOCK_TEST_PROFILE", "fast")
"""Of every simulated device for which a test names none. `make integration` sets it."""
SIMULATOR = "sim" if PROFILE == "fast" else f"sim:{PROFILE}"
PATIENCE = 1 if PROFILE == "fast" else 5
"""Stretches the time allowed for work, of which the other profiles' simulators do far less."""
_NO_ROOTS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Loading the usual roots would take longer than most clients live."""


def lutlock(*arguments, env=None, typed=""):
    command, env = [LUTLOCK, *map(str, arguments)], ENVIRONMENT | (env or {})
    return subprocess.run(command, env=env, input=typed, capture_output=True, text=True, timeout=60)


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + PATIENCE * seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {PATIENCE * seconds} s"
        time.sleep(0.02)
    return result


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError, ProcessLookupError:
        return False


class Server:
    """`with Server(folder, *options)` serves from folder/data on a port of its own."""

    def __init__(self, folder, *options, dev=True, env=None, tls=_NO_ROOTS):
        self._tls = tls
        self.data = folder / "data"
        self._log = folder / "server.log"
        command = [LUTLOCK, "serve", "--data-dir", self.data, "--port", "0", *map(str, options)]
        if dev and SIMULATOR != "sim" and "--device" not in options:
            command += ["--device", SIMULATOR]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command + ["--dev"] * dev, stdout=log, stderr=log, env=ENVIRONMENT | (env or {})
            )

    def __enter__(self):
        try:
            self.url = wait_for(self._announced_url, 600)  # The simulator may have to be built.
            self.token = (self.data / "admin.token").read_text().strip()
            self.http = self.client()
            self.http.get("/healthz").raise_for_status()
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.wait(30)

    @property
    def log(self):
        return self._log.read_text()

    def client(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=30, trust_env=False, verify=self._tls
        )

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def pages(self, path, field, limit=1000):
        items, cursor = [], {}
        while True:
            page = self.get(path, limit=limit, **cursor)
            items += page[field]
            if page["next"] is None:
                return items
            cursor = {"after": page["next"]}

    def records(self):
        return self.pages("/v1/audit", "records")

    def record(self, seq):
        return self.get("/v1/audit", after=seq - 1, limit=1)["records"][0]

    def children(self, *, workers):
        """The ids of its workers, or else of its other children."""
        found, own = [], Path(f"/proc/{self.process.pid}/cmdline").read_bytes()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                parent = int((process / "stat").read_text().rpartition(") ")[2].split()[1])
                command = (process / "cmdline").read_bytes()
                is_worker = command == own or b"server.worker" in command
                if parent == self.process.pid and is_worker == workers:
                    found.append(int(process.name))
        return found

    def _announced_url(self):
        assert self.process.poll() is None, self.log
        match = re.search(r'Listening on ([^\s"]+)["\n]', self.log)
        return match and match[1].replace("0.0.0.0", "127.0.0.1")
