"""Checks AWS Signature Version 4, in an Authorization header, on a request to `/`.

The body's hash is always computed here, never taken from a header. The operation, the host and the
time must be among the signed headers, so a captured request can only be repeated as it is, and
only for `LONGEST_SKEW`.
"""

import hashlib
import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lutlock.server.kms.errors import AwsRefusal
from lutlock_service.errors import Code

LONGEST_SKEW = timedelta(minutes=5)

_ALGORITHM = "AWS4-HMAC-SHA256"
_AUTHORIZATION = re.compile(
    rf"{_ALGORITHM} +Credential=(?P<access_key_id>[^/]{{1,128}})/"
    r"(?P<scope>(?P<day>[0-9]{8})/(?P<region>[A-Za-z0-9_-]{1,64})/kms/aws4_request), *"
    r"SignedHeaders=(?P<signed>[^, ]{1,2048}), *Signature=(?P<signature>[0-9a-f]{64})"
)
_TIME = re.compile(r"[0-9]{8}T[0-9]{6}Z")
_MUST_BE_SIGNED = ("host", "x-amz-date", "x-amz-target")


@dataclass(repr=False)
class Claim:
    """What a request says of itself, of which nothing is believed until `check` returns."""

    access_key_id: str
    region: str
    _time: datetime
    _scope: str
    _string_to_sign: str
    _signature: str

    @staticmethod
    def read(headers: Mapping[str, str], body: bytes) -> Claim:
        """Headers are by their names in lower case, with repeated ones joined by commas."""
        if "authorization" not in headers:
            raise AwsRefusal(
                "MissingAuthenticationTokenException",
                "POST / is the AWS KMS API, and needs a signature. The native API is under /v1.",
                Code.UNAUTHENTICATED,
            )
        parts = _AUTHORIZATION.fullmatch(headers["authorization"])
        if parts is None:
            raise _incomplete(f"Authorization must be an {_ALGORITHM} signature, for service kms.")
        signed = parts["signed"].split(";")
        if not {*_MUST_BE_SIGNED} <= {*signed} <= headers.keys() or len({*signed}) < len(signed):
            raise _incomplete(
                f"SignedHeaders must name headers that were sent, {', '.join(_MUST_BE_SIGNED)} "
                "among them."
            )
        stamp = headers["x-amz-date"]
        time = _read_time(stamp, parts["day"])
        canonical_headers = "".join(f"{name}:{_trimmed(headers[name])}\n" for name in signed)
        canonical = f"POST\n/\n\n{canonical_headers}\n{parts['signed']}\n{_hash(body)}"
        to_sign = f"{_ALGORITHM}\n{stamp}\n{parts['scope']}\n{_hash(canonical.encode('latin-1'))}"
        access_key_id, region, scope = parts.group("access_key_id", "region", "scope")
        return Claim(access_key_id, region, time, scope, to_sign, parts["signature"])

    def check(self, secret_access_key: str) -> None:
        mac = f"AWS4{secret_access_key}".encode()
        for message in (*self._scope.split("/"), self._string_to_sign):
            mac = hmac.digest(mac, message.encode(), "sha256")
        if not hmac.compare_digest(mac.hex(), self._signature):
            raise _invalid(
                "The signature does not match. Check the secret access key, and that no proxy "
                "changes the path or the Host header."
            )
        now = datetime.now(UTC)
        if abs(now - self._time) > LONGEST_SKEW:
            # Some SDKs look for these first words, and then set their clock by the reply's Date.
            fault = "Signature expired" if self._time < now else "Signature not yet current"
            raise _invalid(
                f"{fault}: X-Amz-Date is over {LONGEST_SKEW.seconds // 60} minutes from the "
                f"server's time, {now:%Y%m%dT%H%M%SZ}. Set the clock."
            )


def _read_time(stamp: str, day: str) -> datetime:
    fault = _incomplete("X-Amz-Date must be like 20270131T120000Z, and on the Credential's day.")
    if not (_TIME.fullmatch(stamp) and stamp.startswith(day)):
        raise fault
    try:
        return datetime.fromisoformat(stamp)
    except ValueError:
        raise fault from None


def _trimmed(value: str) -> str:
    return " ".join(value.split())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _incomplete(detail: str) -> AwsRefusal:
    return AwsRefusal("IncompleteSignatureException", detail, Code.UNAUTHENTICATED)


def _invalid(detail: str) -> AwsRefusal:
    return AwsRefusal("InvalidSignatureException", detail, Code.UNAUTHENTICATED)
