"""Exits with 0 if this container's server is ready. It reads the server's own variables."""

import os
import ssl
import sys
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection

TIMEOUT = 4


def connect() -> HTTPConnection:
    port = int(os.environ.get("LUTLOCK_PORT") or 8400)
    if not os.environ.get("LUTLOCK_TLS_CERT_FILE"):
        return HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)
    # The certificate need not name loopback, and nothing secret is sent, so it is not verified.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate := os.environ.get("LUTLOCK_CLIENT_CERT_FILE"):
        context.load_cert_chain(certificate, os.environ.get("LUTLOCK_CLIENT_KEY_FILE") or None)
    return HTTPSConnection("127.0.0.1", port, timeout=TIMEOUT, context=context)


if __name__ == "__main__":
    try:
        (server := connect()).request("GET", "/readyz")
        reply = server.getresponse()
        print(reply.read().decode(), end="")
    except (OSError, HTTPException) as error:
        sys.exit(f"No answer: {error}")
    sys.exit(reply.status != HTTPStatus.OK)
