"""A client that sends whatever bytes it is given, as slowly as it is told to."""

import http.client
import json
import socket
from urllib.parse import urlsplit


class Wire:
    def __init__(self, server, data=b""):
        url = urlsplit(server.url)
        self.socket = socket.create_connection((url.hostname, url.port), timeout=60)
        self.socket.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def reply(self):
        self.response = http.client.HTTPResponse(self.socket)
        self.response.begin()
        return self.response.status, json.loads(self.response.read())

    def refusal(self):
        status, problem = self.reply()
        return status, problem["code"]

    def is_closed(self):
        """Waits to see."""
        return self.socket.recv(1) == b""


def head(server, path, length, *more):
    lines = [f"POST {path} HTTP/1.1", f"Authorization: Bearer {server.token}", *more]
    return "\r\n".join([*lines, f"Content-Length: {length}", "", ""]).encode()


def refuses_connections(server):
    try:
        with Wire(server):
            return False
    except ConnectionError:
        return True
