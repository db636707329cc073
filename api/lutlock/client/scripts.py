"""A script is a generator that yields requests and is sent their outcomes. It does no I/O.

`call` and `listing` make a method of one: it blocks on a `Blocking` client, and is awaited on an
`Awaiting` one. A type checker sees the right signature on each.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, Protocol, cast, overload

import httpx

Outcome = httpx.Response | httpx.HTTPError
type Script[T] = Generator[httpx.Request, Outcome, T]


@dataclass
class Page[T]:
    items: list[T]
    rest: Script[Page[T]] | None


class Blocking(ABC):
    @abstractmethod
    def _send(self, request: httpx.Request) -> httpx.Response: ...

    def _run[T](self, script: Script[T]) -> T:
        step = _advance(script)
        while isinstance(step, httpx.Request):
            outcome: Outcome
            try:
                outcome = self._send(step)
            except httpx.HTTPError as error:
                outcome = error
            step = _advance(script, outcome)
        return step

    def _walk[T](self, script: Script[Page[T]] | None) -> Iterator[T]:
        while script:
            page = self._run(script)
            yield from page.items
            script = page.rest


class Awaiting(ABC):
    @abstractmethod
    async def _send(self, request: httpx.Request) -> httpx.Response: ...

    async def _run[T](self, script: Script[T]) -> T:
        step = _advance(script)
        while isinstance(step, httpx.Request):
            outcome: Outcome
            try:
                outcome = await self._send(step)
            except httpx.HTTPError as error:
                outcome = error
            step = _advance(script, outcome)
        return step

    async def _walk[T](self, script: Script[Page[T]] | None) -> AsyncIterator[T]:
        while script:
            page = await self._run(script)
            for item in page.items:
                yield item
            script = page.rest


def _advance[T](script: Script[T], outcome: Outcome | None = None) -> httpx.Request | T:
    try:
        return next(script) if outcome is None else script.send(outcome)
    except StopIteration as end:
        return cast(T, end.value)


class _Call[**P, T](Protocol):
    @overload
    def __get__(self, client: Blocking, owner: type, /) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type, /) -> Callable[P, Coroutine[Any, Any, T]]: ...


class _Listing[**P, T](Protocol):
    @overload
    def __get__(self, client: Blocking, owner: type, /) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type, /) -> Callable[P, AsyncIterator[T]]: ...


def call[**P, T](script: Callable[Concatenate[Any, P], Script[T]]) -> _Call[P, T]:
    @wraps(script)
    def method(client: Blocking | Awaiting, /, *args: P.args, **kwargs: P.kwargs) -> object:
        return client._run(script(client, *args, **kwargs))

    return cast(_Call[P, T], method)


def listing[**P, T](script: Callable[Concatenate[Any, P], Script[Page[T]]]) -> _Listing[P, T]:
    @wraps(script)
    def method(client: Blocking | Awaiting, /, *args: P.args, **kwargs: P.kwargs) -> object:
        return client._walk(script(client, *args, **kwargs))

    return cast(_Listing[P, T], method)
