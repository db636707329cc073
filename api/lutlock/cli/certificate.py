"""`lutlock certificate`."""

from typing import Annotated

import typer

from lutlock.cli.store_options import DEFAULT_DATA_DIR, DataDir


def certificate(
    data_dir: DataDir = DEFAULT_DATA_DIR,
    name: Annotated[
        list[str] | None,
        typer.Option(
            envvar="LUTLOCK_TLS_NAMES",
            metavar="HOST",
            help="A name or address by which clients reach the server. May be repeated.",
            show_default="the present certificate's, or else loopback",
        ),
    ] = None,
) -> None:
    """Make a private CA and a TLS certificate in DIR, or renew the certificate if it is due."""
    from lutlock.server.authority import Authority

    authority = Authority(data_dir.expanduser().absolute())
    if authority.keep_current(" ".join(name or ()).replace(",", " ").split()):
        print(f"Made {authority.server_file}, for --tls-cert. A running server takes it on SIGHUP.")
    else:
        print(f"{authority.server_file} is current. Nothing changed.")
    print(f"Clients verify it with {authority.ca_file}.")
