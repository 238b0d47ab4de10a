"""The game server as a whole: how its parts are put together, and its start and stop."""

import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import trio

from tanksim.server import logs, process
from tanksim.server.admin.api import AdminApi
from tanksim.server.admin.commands import Commands
from tanksim.server.admin.fleet import Fleet
from tanksim.server.admin.local_node import LocalNode
from tanksim.server.admin.moderation import Moderation
from tanksim.server.admin.status import Status
from tanksim.server.frontend import Frontend
from tanksim.server.game import draining
from tanksim.server.game.admission import Admission
from tanksim.server.game.arena_claims import ArenaClaims
from tanksim.server.game.lobby import Lobby
from tanksim.server.game.mode_config import mode_configs
from tanksim.server.game.sanctions import Sanctions
from tanksim.server.http import core as http
from tanksim.server.http.api import Api
from tanksim.server.net.listener import listening
from tanksim.server.registry import HEARTBEAT_SECONDS, Load, Registry
from tanksim.server.reload.arenas import update_arenas
from tanksim.server.reload.changes import describe_changes
from tanksim.server.reload.loader import Loaded, Loader, Reading, SettingsSource
from tanksim.server.reload.watcher import Watcher
from tanksim.server.settings import Settings
from tanksim.server.storage import preflight
from tanksim.server.storage.database_client import DatabaseClient
from tanksim.server.storage.stats_tracker import StatsTracker
from tanksim.server.tick.ticker import Ticker

FLUSH_SECONDS = 10

log = logging.getLogger(__name__)


class Server:
    """Made by `open_server`."""

    def __init__(self, settings: Settings, fleet: str | None, source: SettingsSource) -> None:
        configs = mode_configs(settings)
        self._loader = Loader(settings, configs, source)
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
        self._download_paths: set[bytes] = set()
        self._route_modes()
        sanctions = Sanctions()
        self._admission = Admission(self.lobby, self._claims, self.ticker, sanctions, self.frontend)
        self._set_up_admin(sanctions)

    def _set_up_admin(self, sanctions: Sanctions) -> None:
        lobby, ticker, database = self.lobby, self.ticker, self._database
        self._status = Status(lobby, ticker, sanctions, self._admission.chat)
        moderation = Moderation(lobby, ticker, sanctions, database)
        node = LocalNode(self._status, moderation, self._loader, self._reload)
        self._fleet = Fleet(self.registry, database, node, moderation)
        commands = Commands(self._fleet, moderation)
        api = AdminApi(commands, self.frontend.cors, lambda: self.settings)
        self.frontend.routes |= api.routes(self.frontend.routes)

    @property
    def settings(self) -> Settings:
        return self.lobby.settings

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
        """An old version's maps and pictures stay for as long as an arena plays it."""
        offered, routes = self.lobby.configs.values(), self.frontend.routes
        routes[b"/api/modes"] = http.json_response([config.listing() for config in offered])
        played = {arena.config for arena in self.lobby.arenas.values()}
        coming = {arena.next_config for arena in self.lobby.arenas.values() if arena.next_config}
        downloads = {
            path: download
            for config in {*offered, *played, *coming}
            for path, download in config.routes().items()
        }
        for path in self._download_paths - downloads.keys():
            del routes[path]
        routes.update(downloads)
        self._download_paths = {*downloads}

    async def _reload(self, loaded: Loaded, now: bool) -> list[str]:
        """Returns what has changed. With `now`, rounds of an old version are cut short."""
        lobby, settings = self.lobby, loaded.settings
        changes = describe_changes(lobby.settings, lobby.configs, loaded)
        tells_chat = settings.chat != lobby.settings.chat
        self._loader.accept(loaded)
        lobby.settings, lobby.configs = settings, loaded.configs
        self.frontend.configure(settings, loaded.tls)
        self.registry.configure(settings, [*loaded.configs])
        self._admission.configure(settings)
        self._stats.quotas.resize(settings.max_per_address)
        self._route_modes()
        for change in changes:
            log.info("%s", change)
        if await update_arenas(lobby, self.ticker.wait_for_slack, now=now, tells_chat=tells_chat):
            changes.append("rounds that have begun keep their version until they end")
        return changes

    async def _describe_arena(self, request: http.Request) -> http.Response:
        return http.json_response(self.lobby.describe(request.parameters.get("name", "")))

    def _game_statistics(self) -> dict[str, int]:
        games = {"players": len(self.lobby.sessions), "arenas": len(self.lobby.arenas)}
        return games | self._stats.statistics()

    def _load(self) -> Load:
        refuses = self.lobby.is_draining or self.ticker.is_overloaded
        return Load(len(self.lobby.sessions), self.lobby.waiting(), refuses)

    @asynccontextmanager
    async def _serving(self, listeners: list[trio.SocketListener]) -> AsyncIterator[None]:
        """Storage outlasts the connections, so that what their players did is written."""
        async with trio.open_nursery() as storage:
            async with self.frontend.serving(listeners, self._admission.admit, self.lobby):
                storage.start_soon(self._status.run)
                storage.start_soon(self._fleet.run)
                if self._database:
                    storage.start_soon(self._database.run)
                    storage.start_soon(self._stats.run, self.ticker.wait_for_idle)
                    storage.start_soon(self.registry.run, self._database)
                if self._claims:
                    storage.start_soon(self._claims.run)
                if self.settings.reload:
                    storage.start_soon(Watcher(self._loader, partial(self._reload, now=True)).run)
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

    Servers on one SQLite file form a fleet only if they are given the same `fleet`. A reload
    reads the settings again from `source`, if they came from files.
    """
    server = Server(settings, fleet, source or partial(Reading, settings))
    if settings.db:
        preflight.prepare(settings.db)
    with logs.queued_last_resort():
        async with listening(settings, listen) as listeners, server._serving(listeners):
            yield server
