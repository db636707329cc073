"""The OpenAPI document's examples fit its schemas, and a real server does as they say."""

import jsonschema_rs
import pytest

from lutlock.server.examples import exchanges
from tests.integration.processes import Server

JSON, PROBLEM = "application/json", "application/problem+json"
OF_THE_MOMENT = {"id", "key_id", "principal", "created_by", "request_id", "seq", "audit_seq"}
OF_THE_MOMENT |= {"time", "created_at", "updated_at", "delete_at", "expires_at", "next", "hash"}
RANDOM = {
    "create_key": {"public_key"},
    "one_time_ecdh": {"public_key", "shared_secret"},
    "export_key": {"ciphertext"},
    "create_token": {"token"},
    "read_audit_head": {"epoch", "seal_hash", "public_key", "signature"},
    "read_status": {"version", "devices", "epoch", "seal_hash", "public_key", "signature"},
}
NEED_A_DEVICE = {"move_key": "device_unavailable", "zeroise_device": "invalid_request"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("openapi"), "--device", "none", "--workers", 1) as server:
        yield server


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json")


@pytest.fixture(scope="module")
def routes(document):
    return {
        operation["operationId"]: (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def success(operation):
    [(status, response)] = (each for each in operation["responses"].items() if each[0] < "3")
    return int(status), response["content"][JSON]


def errors(operation):
    contents = [operation["responses"][kind]["content"][PROBLEM] for kind in ("4XX", "5XX")]
    return {
        code: each for content in contents for code, each in content.get("examples", {}).items()
    }


def without(value, names):
    if isinstance(value, dict):
        return {name: without(each, names) for name, each in value.items() if name not in names}
    return [without(each, names) for each in value] if isinstance(value, list) else value


def test_every_route_has_examples_that_fit_their_schemas(document, routes):
    def check(value, schema):
        jsonschema_rs.validate({**schema, "components": document["components"]}, value)

    assert routes.keys() == exchanges.BY_ROUTE.keys()
    for _, _, operation in routes.values():
        parameters = operation.get("parameters", [])
        described = [each for each in parameters if each["required"] or "example" in each]
        if "requestBody" in operation:
            described.append(operation["requestBody"]["content"][JSON])
        for each in (*described, success(operation)[1]):
            check(each["example"], each["schema"])
        assert errors(operation)
        for error in errors(operation).values():
            check(error["value"], {"$ref": "#/components/schemas/Problem"})


def test_the_errors_that_a_route_gives_are_among_its_examples(server, routes):
    for name, (method, path, operation) in routes.items():
        url = path.format(key="absent", name="absent", id=exchanges.IN_PATH["id"])
        tries = [{"headers": {"Authorization": "Bearer x"}}, {"params": {"colour": "red"}}]
        if "requestBody" in operation:
            tries.append({"content": "{"})
        if url != path:
            tries.append({"json": exchanges.BY_ROUTE[name].body})
        for options in tries if path.startswith("/v1/") else ():
            problem = server.http.request(method, url, **options).json()
            assert errors(operation)[problem["code"]]["value"]["status"] == problem["status"], name


def test_a_server_replies_as_the_examples_do(server, routes):
    [admin] = server.get("/v1/tokens")["tokens"]
    actual = {"after": admin["id"], "material": (server.data / "unseal.key").read_text()}
    for name in exchanges.BY_ROUTE:
        method, path, operation = routes[name]
        given = {"path": {}, "query": {}}
        for each in operation.get("parameters", ()):
            if "example" in each:
                given[each["in"]][each["name"]] = actual.get(each["name"], each["example"])
        body = operation.get("requestBody", {"content": {JSON: {}}})["content"][JSON].get("example")
        body = body and {field: actual.get(field, value) for field, value in body.items()}
        url = path.format(**given["path"])
        response = server.http.request(method, url, params=given["query"], json=body)
        reply, (status, content) = response.json(), success(operation)
        if name in NEED_A_DEVICE:
            assert reply["code"] == NEED_A_DEVICE[name]
            continue
        varying = OF_THE_MOMENT | RANDOM.get(name, set())
        assert without(reply, varying) == without(content["example"], varying), name
        assert response.status_code == status
        if name == "create_token":
            actual["id"] = reply["id"]
