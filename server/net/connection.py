"""The life of one connection: its handshake, its hello, its game and its close."""

import logging

import trio
from pydantic import ValidationError
from trio_websocket import ConnectionClosed, WebSocketConnection, wrap_server_stream
from wsproto import WSConnection

from tanksim._util.validation import explain
from tanksim.protocol import Close, Disconnected, Hello
from tanksim.server.net.handshake import Handshake, Services
from tanksim.server.net.joining import Admit, ClientHandler, JoinRequest
from tanksim.server.transport import library_internals
from tanksim.server.transport._transport import Transport
from tanksim.server.transport.streams import UntilBroken
from tanksim.server.transport.websocket_stream import WebSocketStream, websocket_stream

HELLO_SECONDS = 2

log = logging.getLogger(__name__)


async def _read_hello(socket: WebSocketConnection, transport: Transport) -> Hello:
    while True:
        with trio.move_on_after(HELLO_SECONDS):
            try:
                return Hello.model_validate_json(await socket.get_message())
            except ValidationError as error:
                raise Disconnected(Close.REFUSED, f"bad hello: {explain(error)}") from None
        if not transport.has_frames:  # otherwise it has come, and the delay is ours
            raise Disconnected(Close.REFUSED, f"no hello within {HELLO_SECONDS} seconds")


class Connection:
    def __init__(
        self, services: Services, admit: Admit, stream: trio.abc.Stream, peer: str
    ) -> None:
        self._services, self._admit = services, admit
        self._handshake = Handshake(services, stream, peer)
        self._scope = trio.CancelScope()
        self._ending = Disconnected(Close.DROPPED, "the connection dropped")
        self._transport: Transport | None = None
        self._protocol: WSConnection | None = None
        self._handler: ClientHandler | None = None
        self._is_second = False

    def end(self, why: Disconnected) -> None:
        """Close the connection from outside, telling the client the first reason given."""
        if not self._scope.cancel_called:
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
            if self._transport:
                self._leave_game()
                self._transport.detach()
            if self._protocol:
                library_internals.release_frame_parser(self._protocol)
            await trio.aclose_forcefully(self._handshake.stream)

    async def _serve(self) -> None:
        upgrade = None
        with self._scope:
            upgrade = await self._handshake.run()
        if upgrade is None or self._scope.cancel_called:
            return
        stream = websocket_stream(self._services.ticker.loop.transports, self._handshake.stream)
        stream.begin_with(upgrade.request.head, upgrade.request.early)
        self._transport, address = stream.transport, upgrade.address
        host_header, self._is_second = upgrade.request.host, "second" in upgrade.request.parameters
        del upgrade  # it would be kept for as long as the game
        self._scope = trio.CancelScope()
        async with trio.open_nursery() as nursery:
            with self._scope:
                self._ending = await self._converse(nursery, stream, address, host_header)
            self._leave_game()
            await stream.hang_up(self._ending)
            nursery.cancel_scope.cancel()

    def _leave_game(self) -> None:
        if handler := self._handler:
            self._handler = None
            handler.leave(self._ending.code)

    async def _accept(self, nursery: trio.Nursery, stream: WebSocketStream) -> WebSocketConnection:
        request = await wrap_server_stream(nursery, stream)
        self._protocol = library_internals.protocol_of(request)
        socket = await request.accept()
        library_internals.release_http_parser(self._protocol)
        await stream.open(nursery)
        return socket

    async def _converse(
        self, nursery: trio.Nursery, stream: WebSocketStream, address: str, host_header: bytes
    ) -> Disconnected:
        """Returns how the connection is to end."""
        transport, metrics = stream.transport, self._services.metrics
        try:
            socket = await self._accept(nursery, stream)
            with self._services.rate_limits.playing(address, self.end, is_second=self._is_second):
                hello = await _read_hello(socket, transport)
                if self._is_second != bool(hello.second):
                    raise Disconnected(Close.REFUSED, "bad hello: second goes with ws?second=1")
                request = JoinRequest(hello, transport, self.end, address, host_header)
                self._handler = await self._admit(request)
                del hello, request
                while True:  # binary inputs never come up this far
                    self._handler.hear(await socket.get_message())
        except Disconnected as why:
            metrics.note_refusal(why)
            return Disconnected(why.code, why.reason)  # the original refers back to this frame
        except ConnectionClosed as closed:
            if closed.reason is None or closed.reason.code == Close.DROPPED:
                metrics.note_refusal(transport.fault)
                return transport.fault or self._ending
            return Disconnected(closed.reason.code, closed.reason.reason or "")
        except Exception:
            log.exception("a connection failed")
            return Disconnected(Close.SERVER_ERROR, "the server had an error")
