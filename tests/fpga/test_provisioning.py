"""Provisioning, by the real tools, of a small bitstream that has block RAM and nothing else."""

import pytest

from lutlock_fpga import provisioning, root_store, synthesis
from lutlock_fpga.synthesis import SynthesisError

ROOT = bytes(range(32))
MEMORIES = root_store.FILE, provisioning.WIRING


def block_ram(contents):
    """As an ECP5 holds words of 18 bits: in 2,048 halves, the low one first."""
    words = [int(word, 16) for word in contents.split()] + [0] * root_store.WORDS
    return " ".join(f"{half:03x}" for word in words for half in (word & 0x1FF, word >> 9))


def packed(folder, *contents):
    sections = (f".bram_init {3 + i}\n{block_ram(each)}\n" for i, each in enumerate(contents))
    (folder / "design.config").write_text("\n".join([".device LFE5U-25F\n", *sections]))
    synthesis.run(folder, "ecppack", "--compress", "design.config", "design.bit")
    return (folder / "design.bit").read_bytes()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return packed(tmp_path_factory.mktemp("plain"), *map(root_store.placeholder, MEMORIES))


def test_the_root_goes_in_and_the_line_moves_to_the_header_and_neither_twice(plain, tmp_path):
    provisioned = provisioning.provision(plain, ROOT)
    assert provisioned == packed(tmp_path, root_store.contents(ROOT), "4750\n" * root_store.WORDS)
    with pytest.raises(SynthesisError, match="no place for a root secret"):
        provisioning.provision(provisioned, bytes(32))


def test_the_line_can_stay_on_usb(plain, tmp_path):
    wiring = root_store.placeholder(provisioning.WIRING)
    expected = packed(tmp_path, root_store.contents(ROOT), wiring)
    assert provisioning.provision(plain, ROOT, usb=True) == expected


def test_what_is_no_bitstream_is_refused():
    with pytest.raises(SynthesisError, match="cannot be read"):
        provisioning.provision(b"not a bitstream", ROOT)
