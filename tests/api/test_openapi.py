"""Replies are not validated as they are sent, so they are held to the document here."""

import json
import re

import pytest
from fastapi import Header

from lutlock.server.lean_route import LeanRoute
from tests.api.walk import steps

TYPES = {"string": str, "integer": int, "boolean": bool, "null": type(None)}


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json")


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method, path.replace("{key}", "alice"), operation


def conforms(value, schema, document):
    """Stricter than JSON Schema: an object must have exactly the properties described."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return conforms(value, document["components"]["schemas"][name], document)
    if "anyOf" in schema:
        return any(conforms(value, option, document) for option in schema["anyOf"])
    if schema["type"] == "array":
        return all(conforms(item, schema["items"], document) for item in value)
    if "additionalProperties" in schema:
        return all(
            conforms(each, schema["additionalProperties"], document) for each in value.values()
        )
    if schema["type"] == "object":
        properties = schema["properties"]
        return value.keys() == properties.keys() and all(
            conforms(value[name], properties[name], document) for name in value
        )
    return type(value) is TYPES[schema["type"]] and value in schema.get("enum", [value])


def assert_documented(response, described, document):
    schema = described["content"][response.headers["content-type"]]["schema"]
    assert conforms(response.json(), schema, document), response.text


def test_every_route_answers_as_documented(server, document):
    for step in steps(server):
        response = step.take(server, server.token)
        assert step.was_allowed(response), response.text
        status = str(response.status_code) if response.is_success else "5XX"
        assert_documented(response, step.operation["responses"][status], document)


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic {token}"])
def test_every_route_under_v1_needs_a_token(server, document, authorization):
    headers = {"Authorization": authorization.format(token=server.token)}
    for method, path, operation in operations(document):
        assert ("security" in operation) == path.startswith("/v1/")
        if "security" in operation:
            response = server.http.request(method, path, headers=headers)
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
            assert_documented(response, operation["responses"]["4XX"], document)


def test_the_document_is_whole_and_promises_no_422(document):
    text = json.dumps(document)
    referred = set(re.findall(r"#/components/schemas/([\w-]+)", text))
    assert referred == document["components"]["schemas"].keys()
    assert {"BatchEcdh", "BatchSign", "BatchCreateKey"} <= referred
    assert '"422"' not in text


def test_a_handler_cannot_ask_for_what_would_be_ignored():
    async def with_header(agent: str = Header()) -> None: ...

    async def without_caller() -> None: ...

    with pytest.raises(TypeError, match="does not supply"):
        LeanRoute("/agent", with_header)
    with pytest.raises(TypeError, match="authenticated"):
        LeanRoute("/v1/open", without_caller)
