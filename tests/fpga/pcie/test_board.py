"""Our part of the card, under Yosys. The bridge is a black box, and no Vivado runs."""

import json
import re
import shutil
from collections import Counter

from lutlock_driver.commands import Profile
from lutlock_fpga import design, litefury, root_store, synthesis

from . import echo_card

CELLS = litefury.BOARD / "vendor" / "cells.sv"
LANE = {"pcie_rx_p", "pcie_rx_n", "pcie_tx_p", "pcie_tx_n"}


def yosys(directory, names, *steps):
    shutil.copy(CELLS, directory)
    read = f"read_slang -j 1 --top litefury {' '.join(names)} {CELLS.name}"
    synthesis.run(directory, "yosys", "-p", "; ".join([read, *steps]))


def test_what_vivado_is_given_is_whole_and_every_port_has_a_pin(tmp_path):
    tmp_path.chmod(0o755)
    names = litefury.export(tmp_path, Profile.FAST, root := bytes(range(32)))
    assert (tmp_path / root_store.FILE).read_text() == root_store.contents(root)
    assert tmp_path.stat().st_mode & 0o777 == 0o700
    yosys(tmp_path, names, "hierarchy -check", "tee -o ports.txt portlist litefury")
    ports = set()
    for top, name in re.findall(r"put \[(\d+):0\] (\w+)", (tmp_path / "ports.txt").read_text()):
        ports |= {f"{name}[{bit}]" for bit in range(int(top) + 1)} if int(top) else {name}
    constraints = (tmp_path / "litefury.xdc").read_text()
    pins = dict(re.findall(r"PACKAGE_PIN (\w+).*get_ports \{?([\w\[\]]+?)\}?\]\n", constraints))
    assert sorted(pins.values()) == sorted(ports - LANE)


def test_the_board_and_mailbox_map_to_an_artix_7(tmp_path):
    """With the echoing engine, since the real one takes minutes."""
    noise = design.RTL / "noise" / "ring_oscillators.sv"
    sources = [*echo_card.sources(tmp_path), noise, *litefury.BOARD.glob("*.sv")]
    for path in sources:
        if path.parent != tmp_path:
            shutil.copy(path, tmp_path)
    steps = "synth_xilinx -family xc7 -top litefury -noiopad", "write_json netlist.json"
    yosys(tmp_path, [path.name for path in sources], *steps)
    cells = json.loads((tmp_path / "netlist.json").read_text())["modules"]["litefury"]["cells"]

    def kinds(part):
        return Counter(cell["type"] for name, cell in cells.items() if part in name)

    assert kinds("u_mailbox.u_requests.ram") == kinds("u_mailbox.u_replies.ram") == {"RAMB36E1": 1}
    assert kinds("u_lut") == {"LUT1": 32 * 3}
    assert not any(kind.startswith("LD") for kind in kinds("")), "a latch"
