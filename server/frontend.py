"""The side of a server that clients reach: its listeners, its connections and its plain routes.

It knows nothing of games. The game server and the replay server each put their own behind it.
"""

import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from http import HTTPStatus

import trio

from tanksim.protocol import STOPPING, Close, Disconnected
from tanksim.server import logs
from tanksim.server.http import core as http
from tanksim.server.http.cors import Cors
from tanksim.server.http.metrics_access import MetricsAccess
from tanksim.server.metrics import Metrics
from tanksim.server.net.connection import Connection
from tanksim.server.net.handshake import Services
from tanksim.server.net.joining import Admit
from tanksim.server.net.listener import accept_forever
from tanksim.server.net.rate_limits import RateLimits
from tanksim.server.net.second_connections import NO_ROOM, SpareConnections
from tanksim.server.registry import Registry
from tanksim.server.settings import Settings
from tanksim.server.tick.ticker import Ticked, Ticker
from tanksim.server.transport.tls import context_for


class Frontend:
    def __init__(
        self,
        settings: Settings,
        ticker: Ticker,
        registry: Registry,
        statistics: Callable[[], dict[str, int]],
        is_draining: Callable[[], bool] = lambda: False,
    ) -> None:
        self.url, self.port = "", 0
        self._settings, self._ticker, self._registry = settings, ticker, registry
        self._statistics, self._is_draining = statistics, is_draining
        self.metrics, self._metrics_access = Metrics(self.statistics), MetricsAccess(settings)
        self.routes: dict[bytes, http.Route] = http.page_routes() | {
            b"/healthz": http.Response(b"ok\n"),
            b"/readyz": self._readiness,
            b"/metrics": self._scrape,
        }
        self.spares, self.cors = SpareConnections(), Cors(registry)
        tls, limits = context_for(settings), RateLimits(settings, self.spares)
        self._services = Services(tls, ticker, self.metrics, limits, self.cors, self.routes)
        self._connections: set[Connection] = set()

    def configure(self, settings: Settings, tls: ssl.SSLContext | None) -> None:
        """Connections that are open keep the certificate that they began with."""
        self._settings, self._metrics_access = settings, MetricsAccess(settings)
        self._services = self._services._replace(tls=tls)
        self._services.rate_limits.configure(settings)

    @asynccontextmanager
    async def serving(
        self, listeners: list[trio.SocketListener], admit: Admit, ticked: Ticked
    ) -> AsyncIterator[None]:
        """Tick and accept for the length of the block. Leaving it ends every connection."""
        self._admit = admit
        async with trio.open_nursery() as self._nursery, trio.open_nursery() as services:
            services.start_soon(self._ticker.run, ticked, self._note_tick)
            for listener in reversed(listeners):
                host, self.port, *_ = listener.socket.getsockname()
                host = f"[{host}]" if ":" in host else host
                self.url = f"{'https' if self._services.tls else 'http'}://{host}:{self.port}/"
                services.start_soon(accept_forever, listener, self.accept)
            self._registry.locate(self.url, self.port)
            yield
            services.cancel_scope.cancel()
            for connection in self._connections:
                connection.end(Disconnected(Close.GOING_AWAY, STOPPING))

    def accept(self, stream: trio.abc.Stream, peer: str = "") -> None:
        """Serve one connection, on any stream. `peer` is the address that it is from."""
        connection = Connection(self._services, self._admit, stream, peer)
        self._nursery.start_soon(self._run, connection)
        self._connections.add(connection)

    def check_room(self) -> None:
        """For a newcomer. Those who are playing come first, but not their second connections."""
        if self._ticker.is_overloaded:
            raise Disconnected(Close.TRY_LATER, "the server is too busy for a newcomer")
        if self._is_over_full() and not self.spares.close_one():
            raise Disconnected(Close.TRY_LATER, "the server is full")

    def check_room_for_second(self) -> None:
        if self._is_over_full() or self._ticker.is_busy:
            raise Disconnected(Close.TRY_LATER, NO_ROOM)

    def _is_over_full(self) -> bool:
        return self._services.rate_limits.websockets > self._settings.max_connections

    def _note_tick(self, lateness: float, duration: float) -> None:
        self.metrics.note_tick(lateness, duration)
        if self._ticker.is_overloaded:
            self.spares.close_one()

    def statistics(self) -> dict[str, int]:
        return {
            "connections": len(self._connections),
            "second_connections": self.spares.count(),
            "nodes": len(self._registry.urls()),
            "log_lines_dropped": logs.lines_dropped(),
            **self._ticker.statistics(),
            **self._statistics(),
        }

    async def _run(self, connection: Connection) -> None:
        try:
            await connection.run()
        finally:
            self._connections.remove(connection)

    async def _readiness(self, _: http.Request) -> http.Response:
        """The database has no say in it, since games go on without."""
        if self._is_draining():
            return http.Response(b"draining\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
        if self._ticker.is_overloaded:
            return http.Response(b"overloaded\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
        return http.Response(b"ok\n")

    async def _scrape(self, request: http.Request) -> http.Response:
        self._metrics_access.check(request)
        return await self.metrics.answer(request)
