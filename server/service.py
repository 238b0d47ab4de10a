"""The server as a whole: its parts, its listening sockets, and its start and stop."""

import errno
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

import trio

from tanksim.protocol import Close, Disconnected
from tanksim.server import http
from tanksim.server._hub import Hub
from tanksim.server.addresses import Addresses
from tanksim.server.connection import Connection
from tanksim.server.lobby import Lobby
from tanksim.server.offers import Offer, offers
from tanksim.server.settings import Settings
from tanksim.server.ticker import Ticker

# With little unsent data allowed in the kernel, a slow client shows as a backlog within a second.
UNSENT_BYTES = 2048
ACCEPTS_A_SECOND = 1200

log = logging.getLogger(__name__)


class Server:
    """Made by `open_server`."""

    def __init__(
        self, settings: Settings, offered: dict[str, Offer], nursery: trio.Nursery
    ) -> None:
        self.url, self.port = "", 0
        self.hub = Hub(next(iter(offered.values())).rules.tick_rate)
        self.lobby = Lobby(self.hub, offered)
        self.ticker = Ticker(self.hub, self.lobby)
        self.addresses = Addresses(settings)
        self.routes = http.page_routes() | {
            b"/healthz": http.Response(b"ok\n"),
            b"/api/modes": http.json_response([offer.listing() for offer in offered.values()]),
            **{f"/{offer.map_path}".encode(): offer.packed_map for offer in offered.values()},
        }
        self._nursery = nursery
        self._connections: set[Connection] = set()

    def accept(self, stream: trio.abc.Stream, peer: str = "") -> None:
        """Serve one connection, on any stream. `peer` is the address that it is from."""
        connection = Connection(self, stream, peer)
        self._connections.add(connection)
        self._nursery.start_soon(self._run, connection)

    async def _run(self, connection: Connection) -> None:
        try:
            await connection.run()
        finally:
            self._connections.remove(connection)

    def statistics(self) -> dict[str, int]:
        """How much is going on now, and counts since the start."""
        return {
            "connections": len(self._connections),
            "players": len(self.lobby.members),
            "arenas": len(self.lobby.arenas),
            "ticks": self.ticker.ticks,
            "ticks_dropped": self.ticker.ticks_dropped,
            **self.hub.counters(),
        }

    async def _listen(self, listener: trio.SocketListener) -> NoReturn:
        while True:
            for _ in range(ACCEPTS_A_SECOND // 100):
                await self._accept_from(listener)
            await trio.sleep(0.01)

    async def _accept_from(self, listener: trio.SocketListener) -> None:
        try:
            stream = await listener.accept()
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS):
                raise
            log.warning("cannot accept a connection: %s", error.strerror)
            await trio.sleep(1)
            return
        peer = ""
        with suppress(OSError):  # it may have been reset already
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, UNSENT_BYTES)
            peer = stream.socket.getpeername()[0]
        self.accept(stream, peer)

    def _end_connections(self) -> None:
        for connection in self._connections:
            connection.end(Disconnected(Close.GOING_AWAY, "the server is stopping"))


async def open_listeners(host: str, port: int) -> list[trio.SocketListener]:
    try:
        return await trio.open_tcp_listeners(port, host=host)
    except OSError as error:
        raise ValueError(f"cannot listen on {host} port {port}: {error.strerror}") from None


@asynccontextmanager
async def open_server(settings: Settings, *, listen: bool = True) -> AsyncIterator[Server]:
    """Serve for the length of the block. Leaving it tells each player, and waits for them to go."""
    offered = offers(settings)
    listeners = await open_listeners(settings.host, settings.port) if listen else []
    try:
        async with trio.open_nursery() as connections, trio.open_nursery() as services:
            server = Server(settings, offered, connections)
            services.start_soon(server.ticker.run)
            for listener in reversed(listeners):
                host, server.port, *_ = listener.socket.getsockname()
                server.url = f"http://{f'[{host}]' if ':' in host else host}:{server.port}/"
                services.start_soon(server._listen, listener)
            yield server
            services.cancel_scope.cancel()
            server._end_connections()
    finally:
        for listener in listeners:
            listener.socket.close()
