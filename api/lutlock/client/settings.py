"""Which server a client talks to, and how each side proves itself. Arguments beat variables."""

import ipaddress
import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

import httpx
import platformdirs

from lutlock import dev_server
from lutlock.client import files
from lutlock.client.errors import SettingsError

DEFAULT_URL = "http://127.0.0.1:8400"
DEFAULT_TIMEOUT = 30.0

_TOKEN = re.compile(r"[\w.~+/=-]+", re.ASCII)
_PADDING = "\ufeff \t\r\n\"'"

FilePath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Each defaults to a variable: `ca_file` to `LUTLOCK_CA_FILE`, and so on."""

    token: str | None
    token_file: FilePath | None
    ca_file: FilePath | None
    client_cert_file: FilePath | None
    client_key_file: FilePath | None
    timeout: float | None
    allow_http: bool | None


@dataclass(frozen=True)
class Settings:
    url: str
    token: str | None = field(repr=False)
    tls: ssl.SSLContext
    timeout: float
    url_is_default: bool

    @classmethod
    def read(cls, url: str | None, options: Options) -> Settings:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"A client has no option {', '.join(sorted(unknown))}")
        data_dir = Path(_variable("data_dir") or platformdirs.user_data_path("lutlock"))
        own_url = dev_server.find(data_dir.expanduser())
        allow_http = str(_given(options, "allow_http")).lower() in ("1", "true", "yes")
        chosen = (_variable("url") or own_url) if url is None else url
        url = _read_url(DEFAULT_URL if chosen is None else chosen, allow_http)
        token = _token(options)
        if token is None and url == own_url:
            token = _token({"token_file": data_dir / "admin.token"})
        return cls(url, token, _tls(url, options), _timeout(options), chosen is None)

    def check_fit_to_unseal(self) -> None:
        if self.url_is_default:
            raise SettingsError(
                f"Any account on this machine could be listening at {self.url}, so no unseal key "
                "or share goes there by default. Name the server with --url or LUTLOCK_URL."
            )

    def for_httpx(self) -> dict[str, Any]:
        return {
            "verify": self.tls,
            "timeout": self.timeout,
            "trust_env": False,  # A proxy named in the environment would be handed the secrets.
        }


def _variable(name: str) -> str | None:
    return os.environ.get(f"LUTLOCK_{name.upper()}", "").strip() or None


def _given(options: Options, name: str) -> Any:
    value = options.get(name)
    return _variable(name) if value is None else value


def _read_url(text: str, allow_http: bool) -> str:
    try:
        url = httpx.URL(text.strip(_PADDING))
    except httpx.InvalidURL:
        url = httpx.URL()
    is_plain = not (url.userinfo or url.query or url.fragment) and (url.port or 0) < 2**16
    if url.scheme not in ("http", "https") or not url.host or not is_plain:
        raise SettingsError(
            "The server's URL (LUTLOCK_URL) must look like https://HOST:PORT, with no password "
            "and no query."
        )
    if url.scheme == "http" and not (allow_http or _is_loopback(url.host)):
        raise SettingsError(
            f"Secrets would cross the network to {url.host} in the clear. Use https, or set "
            "LUTLOCK_ALLOW_HTTP=true if something else encrypts that link."
        )
    return str(url).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _token(options: Options) -> str | None:
    token, file = options.get("token"), options.get("token_file")
    if token is None and file is None:
        token, file = _variable("token"), _variable("token_file")
        # A script whose variable came out empty must not go on with a dev server's admin token.
        if token is None and file is None and "LUTLOCK_TOKEN" in os.environ:
            raise SettingsError("LUTLOCK_TOKEN is empty. Give it a token, or unset it.")
    if file is not None:
        if token is not None:
            raise SettingsError("Give LUTLOCK_TOKEN or LUTLOCK_TOKEN_FILE, not both.")
        token = files.text(_read(file, "token"))
    if token is not None and not _TOKEN.fullmatch(token := token.strip(_PADDING)):
        raise SettingsError(f"{file or 'LUTLOCK_TOKEN'} must hold one token, and nothing else.")
    return token


def _timeout(options: Options) -> float:
    given = _given(options, "timeout")
    try:
        seconds = DEFAULT_TIMEOUT if given is None else float(given)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= 86_400:
        raise SettingsError("The timeout must be a number of seconds above 0, and a day at most.")
    return seconds


def _tls(url: str, options: Options) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if url.startswith("http:"):
        return context
    ca, cert, key = (
        _given(options, name) for name in ("ca_file", "client_cert_file", "client_key_file")
    )
    if ca is None:
        context.load_default_certs()
    else:
        try:
            pem = files.text(_read(ca, "CA")).encode("ascii", "ignore").decode()
            context.load_verify_locations(cadata=pem)
        except ssl.SSLError, ValueError:
            raise SettingsError(f"{ca} holds no PEM certificate.") from None
    if cert is not None:
        try:
            context.load_cert_chain(Path(cert).expanduser(), key and Path(key).expanduser())
        except OSError as error:
            raise SettingsError(
                f"Cannot load the client certificate {cert} with the key in {key or cert}: "
                f"{error.strerror}. Both must be PEM, and belong together."
            ) from None
    elif key is not None:
        raise SettingsError("A client key needs its certificate: set LUTLOCK_CLIENT_CERT_FILE.")
    return context


def _read(path: FilePath, kind: str) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        # The path is left out, since it may be the token itself in the wrong place.
        raise SettingsError(f"Cannot read the {kind} file: {error.strerror}.") from None
