"""The options that say where a store is."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import platformdirs
import typer

if TYPE_CHECKING:
    from lutlock_service.data_directory import DataDirectory

DEFAULT_DATA_DIR = platformdirs.user_data_path("lutlock")

logger = logging.getLogger(__name__)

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
        help="A store other than DIR/lutlock.db: postgresql://USER@HOST/NAME or sqlite:///PATH.",
    ),
]
UnsealKey = Annotated[
    Path | None,
    typer.Option(
        envvar="LUTLOCK_UNSEAL_KEY_FILE",
        metavar="FILE",
        dir_okay=False,
        readable=False,
        help="An unseal key other than DIR/unseal.key, such as a Docker or systemd secret.",
    ),
]


def locate(data_dir: Path, database: str | None, unseal_key: Path | None = None) -> DataDirectory:
    from lutlock_service.data_directory import DataDirectory

    directory = DataDirectory.at(data_dir, database, unseal_key)
    has_password = not isinstance(directory.database, Path) and directory.database.has_password
    if has_password and database != os.environ.get("LUTLOCK_DATABASE"):
        logger.warning(
            "Every user of this machine can read the password in --database. "
            "Put the URL in LUTLOCK_DATABASE, or the password in PGPASSWORD or ~/.pgpass."
        )
    return directory
