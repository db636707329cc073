"""The options that say where a store is."""

from pathlib import Path
from typing import Annotated

import platformdirs
import typer

DEFAULT_DATA_DIR = platformdirs.user_data_path("lutlock")

DataDir = Annotated[
    Path,
    typer.Option(
        envvar="LUTLOCK_DATA_DIR",
        metavar="DIR",
        file_okay=False,
        help="Holds the store and its unseal key.",
    ),
]
Database = Annotated[
    str | None,
    typer.Option(
        envvar="LUTLOCK_DATABASE",
        metavar="URL",
        help="A store other than DIR/lutlock.db, as sqlite:///PATH.",
    ),
]
