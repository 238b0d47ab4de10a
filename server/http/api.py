"""The JSON API, which every node of a fleet answers alike."""

from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, Literal, TypeVar

import trio
from pydantic import ConfigDict, Field, ValidationError

from tanksim._util.validation import Model, explain
from tanksim.server.http import core as http
from tanksim.server.registry import Registry
from tanksim.server.storage.database_client import DatabaseClient, UnavailableError

CACHE_SECONDS = 0.25
QUERY_SECONDS = 15


class _Query(Model):
    model_config = ConfigDict(extra="ignore")


class _BoardQuery(_Query):
    mode: Annotated[str, Field(max_length=100, pattern=r"^[^\x00]*$")] = ""
    period: Literal["all", "week", "day"] = "all"
    limit: Annotated[int, Field(ge=1, le=100)] = 20


class _PlayerQuery(_Query):
    id: Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$")]


Query = TypeVar("Query", bound=_Query)


def _parse(kind: type[Query], request: http.Request) -> Query:
    try:
        return kind.model_validate(request.parameters)
    except ValidationError as error:
        raise http.HttpError(HTTPStatus.BAD_REQUEST, explain(error)) from None


class Api:
    def __init__(self, registry: Registry, database: DatabaseClient | None) -> None:
        self._registry, self._database = registry, database
        self._cache: dict[tuple[object, ...], object] = {}
        self._cache_expiry = 0.0
        self._turn = trio.Lock()  # so that at most one query is ever ahead of a write

    def routes(self) -> dict[bytes, http.Route]:
        return {
            b"/api/servers": self._servers,
            b"/api/leaderboard": self._leaderboard,
            b"/api/player": self._player,
        }

    async def _servers(self, request: http.Request) -> http.Response:
        mode = request.parameters.get("mode")
        return http.json_response(self._registry.servers(mode, request.host))

    async def _leaderboard(self, request: http.Request) -> http.Response:
        query = _parse(_BoardQuery, request)
        rows = await self._ask("leaderboard", query.mode, query.period, query.limit)
        return http.json_response(rows or [])

    async def _player(self, request: http.Request) -> http.Response:
        """Every token is a player, so one of whom nothing is stored is null and no error."""
        return http.json_response(await self._ask("player", _parse(_PlayerQuery, request).id))

    async def _ask(self, method: str, *arguments: object) -> object:
        if not self._database:
            return None
        if self._database.is_up is not False:
            with trio.move_on_after(QUERY_SECONDS), suppress(UnavailableError):
                async with self._turn:
                    return await self._cached(self._database, method, *arguments)
        raise http.HttpError(HTTPStatus.SERVICE_UNAVAILABLE, "the database is unavailable")

    async def _cached(self, database: DatabaseClient, method: str, *arguments: object) -> object:
        if trio.current_time() >= self._cache_expiry:
            self._cache, self._cache_expiry = {}, trio.current_time() + CACHE_SECONDS
        if (key := (method, *arguments)) not in self._cache:
            self._cache[key] = await database.call(method, *arguments)
        return self._cache[key]
