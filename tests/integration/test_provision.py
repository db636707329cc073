"""`lutlock device provision`, around the patching of a bitstream, which takes a routed design."""

import pytest
from typer.testing import CliRunner

from lutlock.cli import app
from lutlock_fpga import provisioning, root_store
from lutlock_fpga.synthesis import SynthesisError
from lutlock_service.errors import SetupError

NEW = "--shares 3 --threshold 2 --share-dir shares"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    def patch(bitstream, root, *, usb):
        if bitstream != b"routed":
            raise SynthesisError("That is not an ECP5 bitstream.")
        return (b"usb:" if usb else b"pins") + root

    monkeypatch.setattr(provisioning, "provision", patch)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.bit").write_bytes(b"routed")
    (tmp_path / "junk.bit").write_bytes(b"junk")
    return tmp_path


def provision(arguments, typed=""):
    command = f"device provision {arguments}"
    result = CliRunner().invoke(app, command, input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_shares_rebuild_the_same_device_in_any_form(folder):
    said = provision(f"in.bit out.bit {NEW}")
    wiring, root = (made := (folder / "out.bit").read_bytes())[:4], made[4:]
    identity = root_store.identity(root).hex()
    assert (wiring, f"Identity: {identity}" in said, root.hex() in said) == (b"pins", True, False)
    secrets = [folder / "out.bit", *(folder / "shares").iterdir()]
    assert [file.stat().st_mode & 0o777 for file in secrets] == [0o600] * 4

    provision("in.bit again.bit --usb --share shares/share-3.txt --share shares/share-2.txt")
    assert (folder / "again.bit").read_bytes() == b"usb:" + root
    first, second = ((folder / f"shares/share-{n}.txt").read_text() for n in (1, 2))
    typed = first + first + second.upper().replace(" ", "\r\n").partition(":")[2]
    provision(f"--state sim --rebuild --identity {identity}", typed)
    assert (folder / "sim/root.key").read_bytes() == root


def test_printed_shares_are_taken_back_as_they_were_printed(folder):
    printed = provision("--state first --shares 5 --threshold 3").split("\n\n")
    provision("--state second --rebuild", "\n".join(printed[1:4]))
    assert (folder / "second/root.key").read_bytes() == (folder / "first/root.key").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in.bit new.bit", "either --shares"),
        (f"in.bit new.bit --rebuild {NEW}2", "either --shares"),
        (f"in.bit {NEW}2", "BITSTREAM and OUTPUT"),
        (f"in.bit --state sim {NEW}2", "--state alone"),
        ("in.bit new.bit --shares 3", "both --shares and --threshold"),
        (f"in.bit out.bit {NEW}2", "will not be replaced"),
        (f"in.bit new.bit {NEW}", "already holds shares"),
        (f"junk.bit new.bit {NEW}2", "not an ECP5 bitstream"),
        ("in.bit new.bit --rebuild", "No share"),
        ("in.bit new.bit --share shares/share-1.txt", "2 different shares"),
        ("in.bit new.bit --share shares/share-1.txt --share others/share-2.txt", "one set"),
        (
            "--state sim --share shares/share-1.txt --share shares/share-2.txt --identity 02",
            "not the one",
        ),
    ],
)
def test_a_refusal_makes_and_changes_nothing(folder, arguments, cause):
    provision(f"in.bit out.bit {NEW}")
    provision("--state other --shares 2 --threshold 2 --share-dir others")
    before = files_in(folder)
    with pytest.raises(SetupError, match=cause):
        provision(arguments)
    assert files_in(folder) == before
