"""Finds a request's route: the first whose method and path both fit."""

from collections import defaultdict
from collections.abc import Awaitable, Sequence

from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from lutlock.server.lean_route import new_request_id, send_problem
from lutlock_service.errors import Code, Refusal


class Router:
    def __init__(self, routes: Sequence[Route]) -> None:
        self._routes = routes
        self._by_method: dict[str, list[Route]] = defaultdict(list)
        for route in routes:
            for method in route.methods or ():
                self._by_method[method].append(route)
        self._by_method["HEAD"] = self._by_method["GET"]

    def dispatch(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        path = scope["path"]
        for route in self._by_method.get(scope["method"], ()):
            if match := route.path_regex.match(path):
                scope["path_params"] = match.groupdict()
                return route.handle(scope, receive, send)
        return self._refuse(path, send)

    async def _refuse(self, path: str, send: Send) -> None:
        routes = [route for route in self._routes if route.path_regex.match(path)]
        if not routes:
            detail = "No route has that path. /openapi.json lists them."
            await send_problem(send, Refusal(Code.ROUTE_NOT_FOUND, detail), new_request_id())
            return
        # As in OpenAPI, a fixed path such as /v1/keys/import comes before a pattern that it fits.
        routes = [route for route in routes if not route.param_convertors] or routes
        allowed = ", ".join(sorted({method for route in routes for method in route.methods or ()}))
        refusal = Refusal(Code.METHOD_NOT_ALLOWED, f"This path takes {allowed}.")
        await send_problem(send, refusal, new_request_id(), (b"allow", allowed.encode()))
