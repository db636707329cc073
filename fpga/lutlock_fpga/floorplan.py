"""Pins the DSP blocks and the warden's memories to their sites on the LFE5U-85F.

Left to itself, nextpnr moves a block to a free row after it has placed the block's registers, and
the wires back to them set the clock. With the blocks fixed, it gathers the logic around them.
Likewise each copy of the warden is held by its block RAMs, or else it spreads round the core.
"""

import json
from collections.abc import Sequence

from lutlock_fpga.bounds import montgomery, secp256k1
from lutlock_fpga.synthesis import SynthesisError

Plan = dict[str, str]
"""For each block, a register that feeds it alone, and its site."""

_TILES = (22, 31, 40, 49, 58, 69, 78, 87, 96)
"""Columns of the DSP tiles in the middle of the chip. Each has four multipliers."""
_UPPER, _LOWER = 34, 58
"""Two rows of DSP tiles, with a row of block RAM between them."""
_WARDEN_ROWS = 22, 82
"""The rows of block RAM above and below all that."""


def karatsuba() -> Plan:
    """A row for each band, in the order of the product's columns, so that every sum is local."""
    half = secp256k1.LIMBS // 2
    rows = half // 2
    registers = [
        f"g_band[{band}].g_column[{column}].g_row[{row}].g_product.x_q"
        for band in range(2)
        for column in range(secp256k1.LIMBS)
        for row in range(rows)
        if 0 <= column - band * rows - row < half
    ]
    # The second band's columns start four later, so it starts a tile further on.
    return dict(
        zip(registers, _sites(_UPPER, _TILES[:-1]) + _sites(_LOWER, _TILES[1:]), strict=True)
    )


def lanes() -> Plan:
    """A ring that starts in the middle, since the lowest lane's quotient must reach all others."""
    registers = ["u_multiplier.quotient_factor_q"]
    registers += [f"g_lane[{i}].{r}" for i in range(montgomery.LIMBS) for r in ("modulus_q", "b_q")]
    upper = _sites(_UPPER, _TILES)
    middle = len(upper) // 2
    ring = [*reversed(upper[: middle + 1]), *_sites(_LOWER, _TILES), *reversed(upper[middle + 1 :])]
    return dict(zip(registers, ring, strict=False))


def place(netlist: str, top: str, plan: Plan) -> str:
    design = json.loads(netlist)
    module = design["modules"][top]
    blocks = [cell for cell in module["cells"].values() if cell["type"] == "MULT18X18D"]
    if len(blocks) != len(plan):
        raise SynthesisError(f"The design has {len(blocks)} DSP blocks, and its plan {len(plan)}.")
    fed_by = {cell["connections"][port][0]: cell for cell in blocks for port in ("A0", "B0")}
    for register, site in plan.items():
        [net] = (net for name, net in module["netnames"].items() if name.endswith(f".{register}"))
        fed_by[net["bits"][0]]["attributes"]["BEL"] = site
    for copy, y in enumerate(_WARDEN_ROWS):
        rams = [
            cell
            for name, cell in sorted(module["cells"].items())
            if cell["type"] == "DP16KD" and f"g_copy[{copy}]" in name
        ]
        for cell, site in zip(rams, _middle_rams(y, len(rams)), strict=True):
            cell["attributes"]["BEL"] = site
    return json.dumps(design)


def _middle_rams(y: int, count: int) -> list[str]:
    sites = [f"X{x + 2 * index}/Y{y}/EBR{index}" for x in _TILES for index in range(4)]
    return sites[(len(sites) - count) // 2 :][:count]


def _sites(y: int, tiles: Sequence[int]) -> list[str]:
    return [f"X{x + offset}/Y{y}/MULT18_{offset}" for x in tiles for offset in (0, 1, 4, 5)]
