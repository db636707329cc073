"""A private certificate authority for one server, where an operator has no other.

Clients trust `ca.pem`, which stays the same while the server's certificate is renewed. A key shares
a file with its certificate, so that no interruption can leave them unmatched.
"""

import ipaddress
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from lutlock_service import private_files
from lutlock_service.errors import SetupError

AUTHORITY_LIFE = timedelta(days=20 * 365)
SERVER_LIFE = timedelta(days=397)
RENEW_WITHIN = timedelta(days=90)

_SLOW_CLOCKS = timedelta(hours=1)
_HOST_NAME = re.compile(r"(\*\.)?[\w-]{1,63}(\.[\w-]{1,63})*", re.ASCII)


class Authority:
    def __init__(self, directory: Path) -> None:
        self.ca_file = directory / "ca.pem"
        self.server_file = directory / "server.pem"
        self._own_file = directory / "ca.key"

    def keep_current(self, hosts: Iterable[str], now: datetime | None = None) -> bool:
        """Makes what is missing or due, and tells whether the server's certificate is new.

        With no hosts, it keeps those of the present certificate.
        """
        now = now or datetime.now(UTC)
        names = set(map(_read_name, hosts))
        ca_key, ca = self._load_or_create(now)
        if self.server_file.exists():
            _, present = _load(self.server_file)
            if present.issuer != ca.subject:
                raise SetupError(f"{self.server_file} is another CA's, and will not be replaced.")
            listed = present.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            names = names or set(listed)
            if names == set(listed) and present.not_valid_after_utc > now + RENEW_WITHIN:
                return False
        names = names or set(map(_read_name, ("localhost", "127.0.0.1", "::1")))
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = (
            _draft("Lutlock", key, now, SERVER_LIFE, is_ca=False)
            .issuer_name(ca.subject)
            .add_extension(x509.SubjectAlternativeName(sorted(names, key=str)), False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), False
            )
            .sign(ca_key, hashes.SHA256())
        )
        draft = self.server_file.with_suffix(".new")
        draft.unlink(missing_ok=True)
        private_files.create(draft, _pem(key, certificate))
        draft.replace(self.server_file)
        return True

    def _load_or_create(self, now: datetime) -> tuple[ec.EllipticCurvePrivateKey, x509.Certificate]:
        if not self._own_file.exists():
            for evidence in filter(Path.exists, (self.ca_file, self.server_file)):
                raise SetupError(
                    f"{evidence} is there, but not its CA's key, {self._own_file}. Put that back, "
                    "or remove ca.pem and server.pem and give clients the new ca.pem."
                )
            key = ec.generate_private_key(ec.SECP256R1())
            # A name of its own, since a client may trust the CAs of several servers.
            name = f"Lutlock CA {secrets.token_hex(6)}"
            draft = _draft(name, key, now, AUTHORITY_LIFE, is_ca=True).issuer_name(_subject(name))
            private_files.create(self._own_file, _pem(key, draft.sign(key, hashes.SHA256())))
        key, certificate = _load(self._own_file)
        if not self.ca_file.exists():
            private_files.create(self.ca_file, certificate.public_bytes(Encoding.PEM).decode())
            self.ca_file.chmod(0o644)
        return key, certificate


def _read_name(host: str) -> x509.GeneralName:
    host = host.strip("[]")
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not _HOST_NAME.fullmatch(host := host.removesuffix(".")):
            raise SetupError(
                f"{host!r} is not an address or a host name in ASCII. Leave out https:// and the "
                "port."
            ) from None
        return x509.DNSName(host.lower())


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _draft(
    name: str, key: ec.EllipticCurvePrivateKey, now: datetime, life: timedelta, *, is_ca: bool
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=not is_ca,
        key_cert_sign=is_ca,
        crl_sign=is_ca,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(_subject(name))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _SLOW_CLOCKS)
        .not_valid_after(now + life)
        .add_extension(x509.BasicConstraints(is_ca, 0 if is_ca else None), True)
        .add_extension(usage, True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    )


def _pem(key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate) -> str:
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return (certificate.public_bytes(Encoding.PEM) + private).decode()


def _load(path: Path) -> tuple[ec.EllipticCurvePrivateKey, x509.Certificate]:
    data = path.read_bytes()
    with suppress(TypeError, ValueError):
        key = serialization.load_pem_private_key(data, None)
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return key, x509.load_pem_x509_certificate(data)
    raise SetupError(f"{path} is not as `lutlock certificate` wrote it, and will not be replaced.")
