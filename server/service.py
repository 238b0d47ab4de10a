"""The server as a whole: its parts, its listening sockets, and its start and stop."""

import secrets
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from http import HTTPStatus

import trio

from tanksim.protocol import Close, Disconnected
from tanksim.server import logs, process
from tanksim.server.game import draining
from tanksim.server.game.lobby import STOPPING, Lobby
from tanksim.server.game.mode_config import ModeConfig, mode_configs
from tanksim.server.http import core as http
from tanksim.server.http.api import Api
from tanksim.server.http.cors import Cors
from tanksim.server.http.metrics_access import Scrapers
from tanksim.server.metrics import Metrics
from tanksim.server.net.connection import Connection
from tanksim.server.net.listener import accept_forever, open_listeners
from tanksim.server.net.rate_limits import RateLimits
from tanksim.server.registry import HEARTBEAT_SECONDS, Registry
from tanksim.server.settings import Settings
from tanksim.server.storage import database_url
from tanksim.server.storage.database_client import DatabaseClient
from tanksim.server.storage.stats_tracker import StatsTracker
from tanksim.server.tick._loop import Hub
from tanksim.server.tick.ticker import Ticker
from tanksim.server.transport.tls import context_for

MAX_PENDING = 4096  # requests and handshakes under way
FLUSH_SECONDS = 10


class Server:
    """Made by `open_server`."""

    def __init__(
        self,
        settings: Settings,
        configs: dict[str, ModeConfig],
        nursery: trio.Nursery,
        fleet: str,
        tls: ssl.SSLContext | None,
    ) -> None:
        self.url, self.port, self.settings = "", 0, settings
        self.tls = tls
        self._pending = 0
        self.hub = Hub(next(iter(configs.values())).rules.tick_rate, settings.idle_seconds)
        self._database = DatabaseClient(settings.db) if settings.db else None
        self.stats = StatsTracker(self._database, settings.max_per_address)
        self.lobby = Lobby(self.hub, configs, self.stats, settings)
        self.metrics = Metrics(self.statistics)
        self.ticker = Ticker(self.hub, self.lobby, self.metrics)
        self.registry = Registry(settings, self.lobby, list(configs), fleet)
        self.cors = Cors(self.registry)
        self.rate_limits = RateLimits(settings)
        self._scrapers = Scrapers(settings, self.rate_limits)
        self.routes = http.page_routes() | {
            b"/healthz": http.Response(b"ok\n"),
            b"/readyz": self._readiness,
            b"/metrics": self._scrape,
            **Api(self.registry, self._database).routes(),
            b"/api/modes": http.json_response([config.listing() for config in configs.values()]),
            **{f"/{config.map_path}".encode(): config.packed_map for config in configs.values()},
        }
        self._nursery = nursery
        self._connections: set[Connection] = set()

    def take_over_process(self) -> None:
        """For a process that does nothing but serve. Both steps keep its ticks on time."""
        process.collect_only_young_garbage()
        self.ticker.owns_thread = True

    def accept(self, stream: trio.abc.Stream, peer: str = "") -> None:
        """Serve one connection, on any stream. `peer` is the address that it is from."""
        connection = Connection(self, stream, peer)
        self._nursery.start_soon(self._run, connection)
        self._connections.add(connection)

    async def _run(self, connection: Connection) -> None:
        try:
            await connection.run()
        finally:
            self._connections.remove(connection)

    @contextmanager
    def pending(self) -> Iterator[None]:
        """For as long as a request is being read or answered."""
        if self._pending >= MAX_PENDING:
            raise http.HttpError(HTTPStatus.SERVICE_UNAVAILABLE, "too many requests are under way")
        self._pending += 1
        try:
            yield
        finally:
            self._pending -= 1

    def check_room(self) -> None:
        """For a newcomer. Those who are playing come first."""
        if len(self._connections) - self._pending > self.settings.max_connections:
            raise Disconnected(Close.TRY_LATER, "the server is full")
        if self.lobby.is_overloaded:
            raise Disconnected(Close.TRY_LATER, "the server is too busy for a newcomer")

    def statistics(self) -> dict[str, int]:
        """How much is going on now, and counts since the start."""
        return {
            "connections": len(self._connections),
            "players": len(self.lobby.sessions),
            "arenas": len(self.lobby.arenas),
            "ticks": self.ticker.ticks,
            "ticks_dropped": self.ticker.ticks_dropped,
            "ticks_overloaded": self.ticker.ticks_overloaded,
            "nodes": len(self.registry.urls()),
            "log_lines_dropped": logs.lines_dropped(),
            **self.hub.counters(),
            **self.stats.statistics(),
        }

    async def drain(self, seconds: float) -> None:
        """Leave the registry, give rounds that long to finish, and send each player elsewhere."""
        had_players = bool(self.lobby.sessions)
        await draining.drain(self.lobby, seconds)
        if had_players and len(self.registry.urls()) > 1:
            await trio.sleep(HEARTBEAT_SECONDS)  # they may know no other node to ask the way

    async def _readiness(self, _: http.Request) -> http.Response:
        """The database has no say in it, since games go on without."""
        if self.lobby.is_draining:
            return http.Response(b"draining\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
        if self.lobby.is_overloaded:
            return http.Response(b"overloaded\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
        return http.Response(b"ok\n")

    async def _scrape(self, request: http.Request) -> http.Response:
        self._scrapers.check(request)
        return await self.metrics.answer(request)

    def _start(self, nursery: trio.Nursery, listeners: list[trio.SocketListener]) -> None:
        nursery.start_soon(self.ticker.run)
        for listener in reversed(listeners):
            host, self.port, *_ = listener.socket.getsockname()
            host = f"[{host}]" if ":" in host else host
            self.url = f"{'https' if self.tls else 'http'}://{host}:{self.port}/"
            nursery.start_soon(accept_forever, listener, self.accept)
        self.registry.locate(self.url, self.port)

    def _start_storage(self, nursery: trio.Nursery) -> None:
        if self._database:
            nursery.start_soon(self._database.run)
            nursery.start_soon(self.stats.run, self.ticker.wait_for_idle)
            nursery.start_soon(self.registry.run, self._database)

    def _end_connections(self) -> None:
        for connection in self._connections:
            connection.end(Disconnected(Close.GOING_AWAY, STOPPING))


@asynccontextmanager
async def open_server(
    settings: Settings, *, listen: bool = True, fleet: str | None = None
) -> AsyncIterator[Server]:
    """Serve for the length of the block. Leaving it tells each player, and saves what they did.

    Servers on one SQLite file form a fleet only if they are given the same `fleet`.
    """
    configs, tls = mode_configs(settings), context_for(settings)
    if settings.db:
        database_url.prepare(settings.db)
    listeners = await open_listeners(settings.host, settings.port) if listen else []
    with ExitStack() as held:
        held.enter_context(logs.queued_last_resort())
        for listener in listeners:
            held.enter_context(listener.socket)
        async with trio.open_nursery() as storage:
            async with trio.open_nursery() as connections, trio.open_nursery() as services:
                server = Server(settings, configs, connections, fleet or secrets.token_hex(8), tls)
                server._start(services, listeners)
                server._start_storage(storage)
                yield server
                await draining.drain(server.lobby, 0)
                services.cancel_scope.cancel()
                server._end_connections()
            server.lobby.give_up_on_all_absent()
            await server.stats.flush(FLUSH_SECONDS)
            storage.cancel_scope.cancel()
