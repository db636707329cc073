"""Where the server listens. Tokens and secrets leave the machine only under TLS."""

import ipaddress
import socket
from dataclasses import dataclass

from lutlock.server.tls import Tls
from lutlock_service.errors import SetupError

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


@dataclass(frozen=True)
class Listeners:
    """One socket a worker, so that the kernel spreads connections evenly.

    The parent keeps them open, so connections wait while a worker is being replaced.
    """

    url: str
    sockets: list[socket.socket]
    tls: Tls | None


def choose_address(host: str, tls: Tls | None, *, dev: bool, behind_proxy: bool) -> Address:
    """A name is resolved once, so the address that is judged is the one that is bound."""
    try:
        found = socket.getaddrinfo(host.strip().strip("[]"), None, type=socket.SOCK_STREAM)
    except socket.gaierror, UnicodeError:
        raise SetupError(
            "--host must be an address of this machine, or a name for one, with no port."
        ) from None
    address = ipaddress.ip_address(min(found, key=lambda each: each[0])[4][0])  # IPv4 first.
    if dev and not address.is_loopback:
        raise SetupError(
            f"--dev listens on loopback only, and not on {address}. Set a store up with `lutlock "
            "init`, and serve it without --dev."
        )
    if not (address.is_loopback or tls or behind_proxy):
        raise SetupError(
            f"On {address}, tokens and secrets would cross the network in the clear. Give "
            "--tls-cert (`lutlock certificate` makes one), or --behind-proxy if only a proxy "
            "that ends TLS can reach this port."
        )
    return address


def listen(address: Address, port: int, workers: int, tls: Tls | None) -> Listeners:
    is_v6 = address.version == 6

    def bind(port: int, *, shared: bool) -> socket.socket:
        return socket.create_server(
            (str(address), port),
            family=socket.AF_INET6 if is_v6 else socket.AF_INET,
            dualstack_ipv6=is_v6 and address.is_unspecified,
            reuse_port=shared,
        )

    try:
        # Without SO_REUSEPORT, this fails where the others would quietly share another's port.
        with bind(port, shared=False) as probe:
            port = probe.getsockname()[1]
        sockets = [bind(port, shared=True) for _ in range(workers)]
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise SetupError(f"Cannot listen: {cause}. Choose another --port or --host.") from None
    host = f"[{address}]" if is_v6 else address
    return Listeners(f"{'https' if tls else 'http'}://{host}:{port}", sockets, tls)
