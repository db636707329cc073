"""A research build never gets a key, and a production build has no way to take a program."""

import asyncio
import subprocess
from contextlib import ExitStack

import pytest

from lutlock_driver import address
from lutlock_driver.channel import Channel
from lutlock_driver.commands import Profile, Status
from lutlock_fpga import design
from lutlock_fpga.papers.configurations import CONFIGURATIONS
from lutlock_fpga.papers.research import design as research_design
from lutlock_fpga.papers.research import device, wire
from lutlock_fpga.simulator import launcher, verilator
from tests.integration.board import Board
from tests.integration.processes import Server, lutlock, wait_for
from tests.service.peer import Peer

DATAPATH = CONFIGURATIONS["li_projective_ssmm"].datapath


def test_the_service_refuses_it_even_in_development(tmp_path):
    with launcher.run(device.build(DATAPATH)) as research:
        examined = lutlock("device", "test", research.url)
        assert examined.returncode
        assert "research build" in examined.stderr

        with Server(tmp_path, "--device", research.url) as server:
            [status] = server.get("/v1/status")["devices"]
            assert status["state"] == "out_of_service"
            assert "research build" in status["reason"]
            request = {"peer_public_key": Peer().public_key}
            assert server.post("/v1/ecdh", **request)["backend"] == "software"
            pinned = server.http.post("/v1/ecdh", json=request | {"backend": "device"})
            assert pinned.status_code == 503


def test_it_is_refused_and_recorded_in_place_of_an_enrolled_device(tmp_path):
    link = tmp_path / "tty"
    with ExitStack() as stack:
        with Board(link, "--state", tmp_path / "board") as board:
            server = stack.enter_context(Server(tmp_path, "--device", board.url))

        def causes():
            records = server.get("/v1/audit", action="device_down")["records"]
            return " ".join(record["detail"] for record in records)

        wait_for(causes)
        research = stack.enter_context(launcher.run(device.build(DATAPATH)))
        link.unlink(missing_ok=True)
        link.symlink_to(research.url.removeprefix("serial://"))
        wait_for(lambda: "research build" in causes(), 60)
        enrolled = lutlock("device", "enrol", board.url, "--data-dir", server.data)
        assert (enrolled.returncode, "research build" in enrolled.stderr) == (1, True)


def test_a_production_device_knows_neither_opcode():
    async def statuses(url):
        channel = Channel(address.parse(url).open(), deadline=30)
        opcodes = wire.Opcode.LOAD, wire.Opcode.RUN
        replies = [await channel.call(opcode, bytes(wire.RECORD_SIZE)) for opcode in opcodes]
        channel.end("done")
        return [reply.status for reply in replies]

    with launcher.child() as production:
        assert asyncio.run(statuses(production.url)) == [Status.BAD_OPCODE] * 2


@pytest.mark.parametrize("profile", Profile, ids=lambda profile: profile.label)
def test_no_profile_can_be_built_with_the_load_port(profile, tmp_path):
    command = [verilator.find(), "--lint-only", "-Wno-fatal", f"-D{research_design.DEFINE}"]
    command += ["--top-module", research_design.TOP, *design.emit(tmp_path, profile)]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode
    assert "record_t" in built.stderr
