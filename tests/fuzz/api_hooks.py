"""Loaded by schemathesis."""

import json
import os

import schemathesis


@schemathesis.check
def no_5xx_but_for_the_absent_device(context, response, case):
    if response.status_code >= 500:
        asked = json.dumps(case.body, default=repr).lower()
        assert "device" in asked or case.path.endswith("/move"), response.text
        assert response.json()["code"] == "device_unavailable", response.text


@schemathesis.hook
def before_call(context, case, kwargs):
    """It may come upon its own token's id, and would then test nothing but 401s."""
    if (case.path_parameters or {}).get("id") == os.environ["OWN_TOKEN_ID"]:
        case.path_parameters["id"] = "another"
