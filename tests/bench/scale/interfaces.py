"""The ways to make a call. `time` gives its seconds, or None where that way cannot make it."""

import json
import re
import socket
import subprocess
import time
from base64 import b64encode
from collections.abc import Iterator
from functools import cache

import httpx
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from lutlock import Client
from lutlock.server.kms.metadata import SPECS
from lutlock_driver.curves import SECP256K1
from lutlock_driver.openssl import load_point
from tests.integration.processes import ENVIRONMENT, LUTLOCK

BATCH = 100


class Wire:
    """Times one exchange on a bare socket, so that no client's work flatters a ratio."""

    seconds = 0.0

    def __init__(self, store):
        self._store, self._socket, self._used = store, socket.socket(), 0.0

    def _connect(self):
        self.close()
        url = httpx.URL(self._store.server.url)
        self._socket = socket.create_connection((url.host, url.port), timeout=30)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._store.trust:
            self._socket = self._store.trust.wrap_socket(self._socket, server_hostname=url.host)

    def send(self, request):
        if time.perf_counter() - self._used > 60:  # The server closes idle connections.
            self._connect()
        lines = [b"%b %b HTTP/1.1" % (request.method.encode(), request.url.raw_path)]
        lines += [b"%b: %b" % header for header in request.headers.raw]
        message = b"\r\n".join([*lines, b"", request.content])
        began = self._used = time.perf_counter()
        self._socket.sendall(message)
        head, _, body = self._socket.recv(1 << 20).partition(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", head)[1])
        while len(body) < length:
            body += self._socket.recv(1 << 20)
        self.seconds += time.perf_counter() - began
        assert head.startswith(b"HTTP/1.1 2"), body
        assert b'"error":' not in body, body
        return httpx.Response(200, content=body)

    def close(self):
        self._socket.close()


class Python:
    rounds = 30

    def __init__(self, store):
        self._store, self._wire = store, Wire(store)
        self._token, self._client = cache(self._new_token), cache(self._new_client)

    def time(self, prepare):
        return self._time(prepare(self._store))

    def close(self):
        self._wire.close()

    def _time(self, call):
        method = getattr(self._client(self._token(*call.scope or ())), call.method)
        began = time.perf_counter()
        if isinstance(reply := method(*call.arguments, **call.fields), Iterator):
            list(reply)
        return time.perf_counter() - began

    def _new_token(self, *scope):
        if not scope:
            return self._store.server.token
        return self._store.client.create_token("bench", role="user", keys=scope).token

    def _new_client(self, token):
        return Client(self._store.server.url, token=token)


class Http(Python):
    rounds = 60

    def _time(self, call):
        self._wire.seconds = 0
        super()._time(call)
        return self._wire.seconds

    def _new_client(self, token):
        client = super()._new_client(token)
        client._send = self._wire.send
        return client


class Batch(Http):
    """Gives the time of one operation among `BATCH`."""

    rounds = 5

    def time(self, prepare):
        if (first := prepare(self._store)).method not in ("sign", "ecdh", "create_key"):
            return None
        operations = [
            {"op": call.method, **call.fields}
            | dict(zip(("key", "peer_public_key"), call.arguments, strict=False))
            for call in (prepare(self._store) for _ in range(BATCH))
        ]
        return self._time(first._replace(method="batch", arguments=[operations], fields={})) / BATCH


class Kms(Python):
    def __init__(self, store):
        super().__init__(store)
        token = store.client.create_token("bench", role="admin", kms=True)
        credentials = Credentials(token.access_key_id, token.secret_access_key)
        self._signer = SigV4Auth(credentials, "kms", "eu-west-1")

    def _time(self, call):
        if call.scope or call.curve.name not in SPECS or not (asked := _in_kms(call)):
            return None
        headers = {"X-Amz-Target": f"TrentService.{asked[0]}"}
        signed = AWSRequest("POST", self._store.server.url, headers, json.dumps(asked[1]).encode())
        self._signer.add_auth(signed)
        self._wire.seconds = 0
        self._wire.send(
            httpx.Request("POST", signed.url, headers=dict(signed.headers), content=signed.data)
        )
        return self._wire.seconds


def _in_kms(call):
    spec, fields = SPECS[call.curve.name], call.fields
    first, *rest = call.arguments or [fields.get("key")]
    key = {"KeyId": first}
    match call.method:
        case "sign" | "verify" if "scheme" not in fields:
            blobs = {"Message": fields["digest"], "Signature": fields.get("signature")}
            body = {name: _blob(bytes.fromhex(data)) for name, data in blobs.items() if data}
            terms = {"MessageType": "DIGEST", "SigningAlgorithm": spec.signing_algorithm}
            return call.method.title(), key | body | terms
        case "ecdh":
            peer = load_point(call.curve, bytes.fromhex(rest[0]))
            der = _blob(peer.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))
            return "DeriveSharedSecret", key | {"KeyAgreementAlgorithm": "ECDH", "PublicKey": der}
    return {
        "create_key": ("CreateKey", {"KeySpec": spec.name, "KeyUsage": "SIGN_VERIFY"}),
        "get_key": ("DescribeKey", key),
        "get_public_key": ("GetPublicKey", key),
        "list_keys": ("ListKeys", {"Limit": fields.get("limit")}),
        "list_aliases": ("ListAliases", {"Limit": fields.get("limit")}),
        "disable_key": ("DisableKey", key),
        "enable_key": ("EnableKey", key),
        "delete_key": ("ScheduleKeyDeletion", key),
        "restore_key": ("CancelKeyDeletion", key),
        "set_alias": (
            "CreateAlias",
            {"AliasName": f"alias/{first}", "TargetKeyId": "".join(map(str, rest))},
        ),
        "delete_alias": ("DeleteAlias", {"AliasName": f"alias/{first}"}),
    }.get(call.method)


def _blob(data):
    return b64encode(data).decode()


class Command(Python):
    """On one curve only, since nearly all of its time is start-up."""

    rounds = 1

    def _time(self, call):
        if call.curve != SECP256K1:
            return None
        arguments, typed = list(call.arguments), b""
        if call.method in ("decrypt", "import_key"):
            typed, arguments[-1] = arguments[-1], "-"
        for name, value in call.fields.items():
            arguments += [f"--{name}"] if value is True else [f"--{name}", str(value)]
        command = [LUTLOCK, *_words(call.method), *arguments]
        env = {
            "LUTLOCK_URL": self._store.server.url,
            "LUTLOCK_TOKEN": self._token(*call.scope or ()),
        }
        typed = typed.encode() if isinstance(typed, str) else typed
        began = time.perf_counter()
        result = subprocess.run(command, env=ENVIRONMENT | env, input=typed, capture_output=True)
        assert result.returncode == 0, result.stderr
        return time.perf_counter() - began


def _words(method):
    verb, _, noun = method.partition("_")
    for group in ("keys", "aliases", "tokens"):
        if noun and group.startswith(noun) and verb != "get":
            return [group, verb]
    return {
        "get_key": ["keys", "show"],
        "get_public_key": ["keys", "public"],
        "read_audit": ["audit", "list"],
        "read_audit_head": ["audit", "head"],
        "read_status": ["status"],
    }.get(method, [method.replace("_", "-")])
