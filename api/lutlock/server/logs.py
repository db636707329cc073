"""The server's own log, on standard error. Requests are in the audit log, not here."""

import logging


def start() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
    for package in ("lutlock", "lutlock_service"):
        logging.getLogger(package).setLevel(logging.INFO)
