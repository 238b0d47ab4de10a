"""The game server as a whole: how its parts are put together, and its start and stop."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from tanksim.server import logs, process
from tanksim.server.frontend import Frontend
from tanksim.server.game import draining
from tanksim.server.game.admission import Admission
from tanksim.server.game.arena_claims import ArenaClaims
from tanksim.server.game.lobby import Lobby
from tanksim.server.game.mode_config import ModeConfig, mode_configs
from tanksim.server.game.reloading import Reloader, SettingsSource
from tanksim.server.http import core as http
from tanksim.server.http.api import Api
from tanksim.server.net.listener import listening
from tanksim.server.registry import HEARTBEAT_SECONDS, Load, Registry
from tanksim.server.settings import Settings
from tanksim.server.storage import database_url
from tanksim.server.storage.database_client import DatabaseClient
from tanksim.server.storage.stats_tracker import StatsTracker
from tanksim.server.tick.ticker import Ticker

FLUSH_SECONDS = 10


class Server:
    """Made by `open_server`."""

    def __init__(self, settings: Settings, fleet: str | None) -> None:
        self._configs = configs = mode_configs(settings)
        self.settings = settings
        self.ticker = Ticker(next(iter(configs.values())).rules.tick_rate)
        self._database = DatabaseClient(settings.db) if settings.db else None
        self._stats = StatsTracker(self._database, settings.max_per_address)
        self.lobby = Lobby(self.ticker.loop, configs, self._stats, settings)
        self.registry = Registry(settings, list(configs), fleet or secrets.token_hex(8), self._load)
        self._claims: ArenaClaims | None = None
        if self._database and (fleet or not self.registry.fleet):  # it may have peers
            self._claims = ArenaClaims(self.lobby, self.registry, self._database)
        self.frontend = Frontend(
            settings,
            self.ticker,
            self.registry,
            self._game_statistics,
            lambda: self.lobby.is_draining,
        )
        self.frontend.routes |= Api(self.registry, self._database).routes()
        self.frontend.routes[b"/api/arena"] = self._describe_arena
        self._route_modes()

    @property
    def url(self) -> str:
        return self.frontend.url

    @property
    def port(self) -> int:
        return self.frontend.port

    def take_over_process(self) -> None:
        """For a process that does nothing but serve. Both steps keep its ticks on time."""
        process.collect_only_young_garbage()
        self.ticker.owns_thread = True

    def accept(self, stream: trio.abc.Stream, peer: str = "") -> None:
        """Serve one connection, on any stream. `peer` is the address that it is from."""
        self.frontend.accept(stream, peer)

    def statistics(self) -> dict[str, int]:
        """How much is going on now, and counts since the start."""
        return self.frontend.statistics()

    async def drain(self, seconds: float) -> None:
        """Leave the registry, give rounds that long to finish, and send each player elsewhere."""
        had_players = bool(self.lobby.sessions)
        await draining.drain(self.lobby, seconds)
        if had_players and len(self.registry.urls()) > 1:
            await trio.sleep(HEARTBEAT_SECONDS)  # they may know no other node to ask the way

    def _route_modes(self) -> None:
        configs, routes = self._configs.values(), self.frontend.routes
        routes[b"/api/modes"] = http.json_response([config.listing() for config in configs])
        for config in configs:
            routes.update(config.routes())

    def _replace_mode(self, config: ModeConfig) -> None:
        """Its maps and pictures are there before any client is told of them."""
        self.frontend.routes.update(config.routes())
        self.lobby.replace_mode(config)
        self._route_modes()

    async def _describe_arena(self, request: http.Request) -> http.Response:
        return http.json_response(self.lobby.describe(request.parameters.get("name", "")))

    def _game_statistics(self) -> dict[str, int]:
        games = {"players": len(self.lobby.sessions), "arenas": len(self.lobby.arenas)}
        return games | self._stats.statistics()

    def _load(self) -> Load:
        refuses = self.lobby.is_draining or self.ticker.is_overloaded
        return Load(len(self.lobby.sessions), self.lobby.waiting(), refuses)

    @asynccontextmanager
    async def _serving(
        self, listeners: list[trio.SocketListener], source: SettingsSource
    ) -> AsyncIterator[None]:
        """Storage outlasts the connections, so that what their players did is written."""
        admission = Admission(
            self.lobby, self._claims, self.ticker, self.settings, self.frontend.check_room
        )
        async with trio.open_nursery() as storage:
            async with self.frontend.serving(listeners, admission.admit, self.lobby):
                if self._database:
                    storage.start_soon(self._database.run)
                    storage.start_soon(self._stats.run, self.ticker.wait_for_idle)
                    storage.start_soon(self.registry.run, self._database)
                if self._claims:
                    storage.start_soon(self._claims.run)
                if self.settings.reload:
                    storage.start_soon(Reloader(self._configs, source, self._replace_mode).run)
                yield
                await draining.drain(self.lobby, 0)
            self.lobby.give_up_on_all_absent()
            await self._stats.flush(FLUSH_SECONDS)
            storage.cancel_scope.cancel()


@asynccontextmanager
async def open_server(
    settings: Settings,
    *,
    listen: bool = True,
    fleet: str | None = None,
    source: SettingsSource | None = None,
) -> AsyncIterator[Server]:
    """Serve for the length of the block. Leaving it tells each player, and saves what they did.

    Servers on one SQLite file form a fleet only if they are given the same `fleet`. With
    `reload`, the settings are read again from `source`, if they came from files.
    """
    server = Server(settings, fleet)
    source = source or (lambda: (settings, []))
    if settings.db:
        database_url.prepare(settings.db)
    with logs.queued_last_resort():
        async with listening(settings, listen) as listeners, server._serving(listeners, source):
            yield server
