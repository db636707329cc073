"""`lutlock device provision`. It needs no store, no server and no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lutlock.cli import material
from lutlock.cli.enrol import Identity, check_identity
from lutlock.cli.material import ShareDir, ShareFiles
from lutlock_service.errors import SetupError


def provision(
    bitstream: Annotated[
        Path | None,
        typer.Argument(metavar="[BITSTREAM]", dir_okay=False, help="As `make bitstream` gave it."),
    ] = None,
    output: Annotated[
        Path | None, typer.Argument(metavar="[OUTPUT]", help="The provisioned copy: a secret.")
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Provision a simulator's --state, not a bitstream."),
    ] = None,
    shares: Annotated[
        int | None, typer.Option(metavar="N", help="Make a new root secret, as N SLIP-39 shares.")
    ] = None,
    threshold: Annotated[
        int | None, typer.Option(metavar="M", help="The shares needed to rebuild it.")
    ] = None,
    share_dir: ShareDir = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Take the root secret from its shares.")
    ] = False,
    share: ShareFiles = None,
    identity: Identity = None,
    usb: Annotated[
        bool,
        typer.Option("--usb", help="Stay on the USB port, whose host can read the root by JTAG."),
    ] = False,
) -> None:
    """Give a device a root secret: a new one, or the same again from its shares."""
    from lutlock_fpga import root_store
    from lutlock_service import private_files
    from lutlock_service.devices.simulator_state import ROOT_FILE

    target = output if state is None else state / ROOT_FILE
    if target is None or (state is not None and (bitstream or usb)):
        raise SetupError("Give either BITSTREAM and OUTPUT, or --state alone.")
    new = material.new_shares(shares, threshold, share_dir)
    if (new is not None) == (rebuild or bool(share)):
        raise SetupError("Give either --shares and --threshold for a new device, or --rebuild.")
    routed = bitstream.read_bytes() if bitstream else None

    # The device appears last, so there is never one whose shares were not handed out.
    with private_files.creating(target) as file:
        root = new.key if new else _from_shares(share)
        check_identity(root_store.identity(root).hex(), identity)
        file.write(root if routed is None else _provisioned(routed, root, usb))
        if new and (files := material.hand_out(new, share_dir)) and _from_shares(files) != root:
            raise SetupError(f"The shares in {share_dir} did not read back. Nothing was made.")

    print(f"Identity: {root_store.identity(root).hex()}")
    print(f"Wrote {target}. It holds the root secret in the clear, so guard it like the shares.")
    if new:
        print(
            f"Give each share to its holder, with the identity. With fewer than {threshold}, the "
            "device's keys are lost when it is."
        )


def _provisioned(routed: bytes, root: bytes, usb: bool) -> bytes:
    from lutlock_fpga import provisioning
    from lutlock_fpga.synthesis import SynthesisError

    try:
        return provisioning.provision(routed, root, usb=usb)
    except SynthesisError as error:
        raise SetupError(str(error)) from None


def _from_shares(files: Sequence[Path] | None) -> bytes:
    from lutlock_service import shares

    given: list[str] = []

    def take(text: str) -> bytes | None:
        offered = list(dict.fromkeys(given + shares.read(text)))
        root = shares.combine(offered) if len(offered) >= shares.threshold_of(offered[0]) else None
        given[:] = offered
        return root

    root = material.offer(take, files, lambda: f"Device share {len(given) + 1}")
    if root is None and not given:
        raise SetupError("No share was given.")
    return root or shares.combine(given)  # Which says how many are needed.
