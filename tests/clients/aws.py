"""boto3, pointed at a test's server."""

import json
from contextlib import contextmanager
from datetime import datetime
from functools import cache

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError
from botocore.validate import ParamValidator

REGION = "eu-west-1"

_session = cache(boto3.Session)


def credentials(server, role="admin", **limits):
    return server.post("/v1/tokens", name="aws", role=role, kms=True, **limits)


def client(server, token):
    """It sends whatever it is given, and holds every reply to botocore's model."""
    kms = _session().client(
        "kms",
        endpoint_url=server.url,
        region_name=REGION,
        aws_access_key_id=token["access_key_id"],
        aws_secret_access_key=token["secret_access_key"],
        config=Config(parameter_validation=False, retries={"total_max_attempts": 1}),
    )
    kms.meta.events.register("after-call", _check_reply)
    kms.token = token
    return kms


def _check_reply(http_response, model, **_):
    if http_response.status_code == 200 and model.output_shape:
        report = ParamValidator().validate(_with_times(http_response), model.output_shape)
        assert not report.has_errors(), report.generate_report()


def _with_times(response):
    return json.loads(
        response.content, parse_float=lambda text: datetime.fromtimestamp(float(text))
    )


def new_key(kms, spec="ECC_SECG_P256K1", usage="SIGN_VERIFY", **fields):
    return kms.create_key(KeySpec=spec, KeyUsage=usage, **fields)["KeyMetadata"]


@contextmanager
def refused(name, cause=""):
    with pytest.raises(ClientError) as caught:
        yield
    error = caught.value.response["Error"]
    assert (error["Code"], cause in error["Message"]) == (name, True), error
