"""`lutlock device enrol`.

It rests on the unseal material, so a token alone cannot have the unlock secret sent to a new
device. It works beside a server, which leaves free a port whose device it has turned away.
"""

from typing import Annotated

import typer

from lutlock.cli import material
from lutlock.cli.material import ShareFiles
from lutlock.cli.store_options import DEFAULT_DATA_DIR, Database, DataDir, UnsealKey, locate
from lutlock_service.errors import SetupError

DeviceUrl = Annotated[str, typer.Argument(metavar="URL", help="As the server's --device has it.")]
Identity = Annotated[
    str | None,
    typer.Option(metavar="HEX", help="Go on only for the device with this identity."),
]


def enrol(
    url: DeviceUrl,
    identity: Identity = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Even if the port is pinned to another device.")
    ] = False,
    strand_keys: Annotated[
        bool,
        typer.Option("--strand-keys", help="Even if no enrolled device could then open some keys."),
    ] = False,
    data_dir: DataDir = DEFAULT_DATA_DIR,
    database: Database = None,
    unseal_key: UnsealKey = None,
    share: ShareFiles = None,
) -> None:
    """Pin a provisioned device to its port, so that it can hold keys. A server may be running."""
    import asyncio

    from lutlock_service.devices.enrolling import Enrolling

    directory = locate(data_dir, database, unseal_key)
    enrolling = Enrolling(
        directory,
        material.open_store(directory, share),
        url.strip(),
        check_identity=lambda found: check_identity(found, identity),
        replace=replace,
        strand_keys=strand_keys,
    )
    enrolment, is_new, unreached = asyncio.run(enrolling.run())
    print(f"Identity: {enrolment.identity}")
    if not is_new:
        print(f"{enrolment.id} is already pinned to it. Nothing changed.")
        if unreached:
            print(f"The device itself was not checked: {unreached}.")
        return
    print(f"Pinned {enrolment.id} to it. A running server takes it up within ten seconds.")
    if identity is None:
        print("Compare the identity with the one that `lutlock device provision` printed.")


def check_identity(found: str, expected: str | None) -> None:
    from lutlock_service import encoding

    try:
        if expected is None or encoding.read_data(expected).hex() == found:
            return
    except ValueError as error:
        raise SetupError(f"--identity {error}.") from None
    raise SetupError(f"The identity is {found}, not the one expected. Nothing changed.")
