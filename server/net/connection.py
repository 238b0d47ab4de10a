"""The life of one connection: its reception, then a handshake, a hello and a game."""

import logging
from typing import TYPE_CHECKING

import trio
from pydantic import ValidationError
from trio_websocket import ConnectionClosed, WebSocketConnection, wrap_server_stream
from wsproto import ConnectionType, WSConnection

from tanksim._util.validation import explain
from tanksim.protocol import Close, Disconnected, Hello
from tanksim.server.game import admission
from tanksim.server.game.spectators import ClientHandler
from tanksim.server.net.handshake import Handshake
from tanksim.server.transport.websocket_stream import Link, UntilBroken

if TYPE_CHECKING:
    from tanksim.server.service import Server

HELLO_SECONDS = 2
# wsproto keeps each connection's HTTP parser, of 3 KB, but after the handshake only asks it for
# events. This one, which has none, serves them all.
NO_HANDSHAKE = WSConnection(ConnectionType.SERVER).handshake

log = logging.getLogger(__name__)


def _release_parser(protocol: WSConnection) -> None:
    """wsproto's parser is a generator in a cycle, which only a close frame ends. After a drop it
    would wait for a full collection, and none runs."""
    if protocol.connection:
        del protocol.connection._proto._parse_more


async def _read_hello(socket: WebSocketConnection, link: Link) -> Hello:
    while True:
        with trio.move_on_after(HELLO_SECONDS):
            try:
                return Hello.model_validate_json(await socket.get_message())
            except ValidationError as error:
                raise Disconnected(Close.REFUSED, f"bad hello: {explain(error)}") from None
        if not link.port.has_frames:  # otherwise it has come, and the delay is ours
            raise Disconnected(Close.REFUSED, f"no hello within {HELLO_SECONDS} seconds")


class Connection:
    def __init__(self, server: "Server", stream: trio.abc.Stream, peer: str) -> None:
        self._server, self._handshake = server, Handshake(server, stream, peer)
        self._scope = trio.CancelScope()
        self._ending = Disconnected(Close.DROPPED, "the connection dropped")
        self._link: Link | None = None
        self._protocol: WSConnection | None = None
        self._handler: ClientHandler | None = None

    def end(self, why: Disconnected) -> None:
        """Close the connection from outside, telling the client why."""
        self._ending = why
        self._scope.cancel()

    async def run(self) -> None:
        """The error boundary: whatever goes wrong in here ends this connection and no other."""
        try:
            with UntilBroken():
                await self._serve()
        except Exception:
            log.exception("a connection failed")
        finally:
            if self._link:
                self._leave_lobby()
                self._link.port.detach()
            if self._protocol:
                _release_parser(self._protocol)
            await trio.aclose_forcefully(self._handshake.stream)

    async def _serve(self) -> None:
        upgrade = None
        with self._scope:
            upgrade = await self._handshake.run()
        if upgrade is None or self._scope.cancel_called:
            return
        stream, cipher, address = self._handshake.stream, self._handshake.cipher, upgrade.address
        link = self._link = Link(self._server.hub, stream, cipher, upgrade.request)
        del upgrade  # it would be kept for as long as the game
        self._scope = trio.CancelScope()
        async with trio.open_nursery() as nursery:
            with self._scope:
                self._ending = await self._converse(nursery, link, address)
            self._leave_lobby()
            await link.hang_up(self._ending)
            nursery.cancel_scope.cancel()

    async def _enter_lobby(self, hello: Hello, link: Link, address: str) -> ClientHandler:
        server = self._server
        if hello.token and not hello.spectate:
            await server.stats.wait_for_start()
        await server.ticker.turn()  # opening an arena can take most of a tick
        if hello.resume not in server.lobby.sessions:
            server.check_room()
        return admission.admit(server.lobby, hello, link.port, self.end, address)

    def _leave_lobby(self) -> None:
        if handler := self._handler:
            self._handler = None
            handler.leave(self._ending.code in (Close.DROPPED, Close.TIMED_OUT))

    async def _converse(self, nursery: trio.Nursery, link: Link, address: str) -> Disconnected:
        """Returns how the connection is to end."""
        try:
            request = await wrap_server_stream(nursery, link)
            self._protocol = request._connection._wsproto
            socket = await request.accept()
            del request  # it would keep the headers for as long as the game
            self._protocol.handshake = NO_HANDSHAKE
            await link.open(nursery)
            with self._server.rate_limits.playing(address):
                hello = await _read_hello(socket, link)
                self._handler = await self._enter_lobby(hello, link, address)
                del hello
                while True:  # binary inputs never come up this far
                    self._handler.hear(await socket.get_message())
        except Disconnected as why:
            self._server.metrics.note_refusal(why)
            return Disconnected(why.code, why.reason)  # the original refers back to this frame
        except ConnectionClosed as closed:
            if closed.reason is None or closed.reason.code == Close.DROPPED:
                self._server.metrics.note_refusal(link.fault)
                return link.fault or self._ending
            return Disconnected(closed.reason.code, closed.reason.reason or "")
        except Exception:
            log.exception("a connection failed")
            return Disconnected(Close.SERVER_ERROR, "the server had an error")
