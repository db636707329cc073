"""The server's side of TLS. The parent checks the files, and each worker loads them."""

import ssl
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NoReturn

from cryptography import x509

from lutlock_service.errors import SetupError

_TLS_1_2_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20"
_NOT_PEM = "one is missing, or is not PEM. A key in a file of its own goes in --tls-key"


@dataclass(frozen=True)
class Tls:
    """The paths of PEM files."""

    certificate: str
    key: str
    client_ca: str | None = None

    def context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        context.options |= ssl.OP_NO_RENEGOTIATION
        context.set_ciphers(_TLS_1_2_CIPHERS)
        context.set_alpn_protocols(["http/1.1"])
        try:
            context.load_cert_chain(self.certificate, self.key, self._refuse_to_ask)
        except OSError as error:
            raise SetupError(
                f"Cannot load the certificate in {self.certificate} with the key in {self.key}: "
                f"{_cause(error)}."
            ) from None
        if self.client_ca is not None:
            context.verify_mode = ssl.CERT_REQUIRED
            # An intermediate CA may be trusted alone, without all else that its root has signed.
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            try:
                context.load_verify_locations(self.client_ca)
            except OSError as error:
                raise SetupError(
                    f"Cannot load the clients' CA in {self.client_ca}: {_cause(error)}."
                ) from None
        return context

    def check(self) -> datetime:
        """Raises `SetupError` if the files cannot be used. Returns when the certificate expires."""
        self.context()
        try:
            certificate = x509.load_pem_x509_certificate(Path(self.certificate).read_bytes())
        except ValueError:
            raise SetupError(f"{self.certificate} is not a well-formed certificate.") from None
        return certificate.not_valid_after_utc

    def _refuse_to_ask(self) -> NoReturn:
        raise SetupError(
            f"{self.key} is under a passphrase, which a worker cannot ask for. Give a copy from "
            "`openssl pkey`, readable by the server's user alone."
        )


def _cause(error: OSError) -> str:
    if not isinstance(error, ssl.SSLError):
        return str(error.strerror)
    if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
        return "they do not belong together"
    return error.reason.lower().replace("_", " ") if error.reason else _NOT_PEM
