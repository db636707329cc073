"""Which device gets onto a port, as an operator decides it beside a running server."""

from lutlock_fpga import root_store
from lutlock_service.devices.simulator_state import root_in
from tests.api.checks import assert_refused
from tests.integration.board import Board
from tests.integration.load import assert_keys_work
from tests.integration.processes import Server, lutlock, wait_for
from tests.integration.test_device_keys import DEVICE, ONE_WORKER, on_either_bus, status
from tests.integration.test_recovery import succeeds


@on_either_bus
def test_a_port_is_pinned_and_replaced(tmp_path, bus):
    link, store = tmp_path / "tty", ("--data-dir", tmp_path / "data")
    bare = Board(link, bus=bus)
    ours, other = (Board(link, "--state", tmp_path / name, bus=bus) for name in "ab")
    identity, other_identity = (root_store.identity(root_in(tmp_path / n)).hex() for n in "ab")
    enrol = ("device", "enrol", ours.url, *store)

    def fails(cause, *options):
        result = lutlock(*enrol, *options)
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr

    def settles(state, identity=None):
        wait_for(
            lambda: [status(server)[f] for f in ("state", "identity")] == [state, identity], 60
        )
        return server.post("/v1/keys")["backend"]

    succeeds("init", *store)
    with Server(
        tmp_path, *ONE_WORKER, "--allow-simulator", "--device", ours.url, dev=False
    ) as server:
        with bare:
            assert settles("in_service") == "simulator"
            response = server.http.post("/v1/keys", json=DEVICE)
            assert_refused(server, response, 503, "device_unavailable", "No enrolled device")
        with ours:
            assert settles("not_enrolled", identity) == "software"
            fails("not the one expected", "--identity", other_identity)
            assert "Pinned" in succeeds(*enrol, "--identity", f" 0x{identity.upper()}\n")
            assert settles("in_service", identity) == "simulator"
            key = server.post("/v1/keys", **DEVICE)
            assert "Nothing changed" in succeeds(*enrol)
        with bare:
            assert settles("wrong_device") == "software"
            fails("no root secret", "--replace")
        with other:
            assert settles("wrong_device", other_identity) == "software"
            fails("give --replace")
            fails("can open 1 of the store's keys", "--replace")
            succeeds(*enrol, "--replace", "--strand-keys")
        with ours:
            succeeds(*enrol, "--replace")
            settles("in_service", identity)
            assert_keys_work(server, [key])

        enrolled = [
            each["detail"] for each in server.get("/v1/audit", action="enrol_device")["records"]
        ]
        assert len(enrolled) == 3
        assert f"replaces={identity} stranded_keys=1" in enrolled[1]
        downs = server.get("/v1/audit", action="device_down")["records"]
        assert any(other_identity in record["detail"] for record in downs)
    succeeds("audit", "verify", *store)
