"""Adds to the OpenAPI document each route's example, and the errors that it is likely to give."""

from dataclasses import asdict
from typing import Any

from lutlock.server import problems
from lutlock.server.examples import exchanges, refusals
from lutlock_service.errors import Refusal

_JSON = "application/json"


def illustrated(document: dict[str, Any]) -> dict[str, Any]:
    """Changes it in place. A second time changes nothing more."""
    for path, methods in document["paths"].items():
        for operation in methods.values():
            if exchange := exchanges.BY_ROUTE.get(operation["operationId"]):
                _add_exchange(operation, exchange)
            _add_errors(path, operation)
    return document


def _add_exchange(operation: dict[str, Any], exchange: exchanges.Exchange) -> None:
    for parameter in operation.get("parameters", ()):
        values = exchanges.IN_PATH if parameter["in"] == "path" else exchange.query or {}
        if parameter["name"] in values:
            parameter["example"] = values[parameter["name"]]
    if exchange.body is not None:
        operation["requestBody"]["content"][_JSON]["example"] = exchange.body
    success = min(operation["responses"])
    operation["responses"][success]["content"][_JSON]["example"] = exchange.reply


def _add_errors(path: str, operation: dict[str, Any]) -> None:
    for code in refusals.codes_of(path, operation):
        problem = problems.problem(Refusal(code, refusals.DETAILS[code]))
        content = operation["responses"][f"{problem.status // 100}XX"]["content"]
        example = {"summary": f"{problem.status} {code}", "value": asdict(problem)}
        content[problems.MEDIA_TYPE].setdefault("examples", {})[code] = example
