"""Pins the field multiplier's DSP blocks to their sites on the LFE5U-85F.

Left to itself, nextpnr moves a block to a free row after it has placed the block's registers, and
the wires back to them set the clock. With the blocks fixed, it gathers the logic around them.
"""

import json
import re

_CELL = re.compile(r"g_band\[(\d+)\]\.g_column\[(\d+)\]\.g_row\[(\d+)\]")

_TILES = (22, 31, 40, 49, 58, 69, 78, 87, 96)
"""Columns of the DSP tiles in the middle of the chip. Each has four multipliers."""
_OFFSETS = (0, 1, 4, 5)
_ROWS = (34, 58)
"""One for each band of `limb_convolver`, with a row of block RAM between them."""


def place(netlist: str) -> str:
    """Lays each band out in the order of its product's columns, so that every sum is local."""
    design = json.loads(netlist)
    blocks = {
        tuple(map(int, found.groups())): cell
        for module in design["modules"].values()
        for name, cell in module["cells"].items()
        if cell["type"] == "MULT18X18D" and (found := _CELL.search(name))
    }
    # The second band's columns start four later, so it starts a tile further on.
    sites = [
        f"X{x + offset}/Y{y}/MULT18_{offset}"
        for band, y in enumerate(_ROWS)
        for x in _TILES[band : band + len(_TILES) - 1]
        for offset in _OFFSETS
    ]
    for position, site in zip(sorted(blocks), sites, strict=True):
        blocks[position]["attributes"]["BEL"] = site
    return json.dumps(design)
