"""The life of one connection: a plain request, or a handshake, a hello and a game."""

import logging
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING

import trio
from pydantic import ValidationError
from trio_websocket import ConnectionClosed, WebSocketConnection, wrap_server_stream
from wsproto import ConnectionType, WSConnection
from wsproto.utilities import RemoteProtocolError

from tanksim._validation import explain
from tanksim.protocol import Close, Disconnected, Hello
from tanksim.server import door, http
from tanksim.server.link import LINGER_SECONDS, STREAM_ERRORS, Link, drain
from tanksim.server.spectators import Visit

if TYPE_CHECKING:
    from tanksim.server.service import Server

REQUEST_SECONDS = 5
RESPONSE_SECONDS = 30
HELLO_SECONDS = 2

log = logging.getLogger(__name__)


def _check_upgrade(request: http.Request) -> None:
    """trio-websocket waits for ever on a handshake that it cannot read, so try it first."""
    try:
        WSConnection(ConnectionType.SERVER).receive_data(request.head)
    except (RemoteProtocolError, UnicodeError) as error:
        raise http.HttpError(HTTPStatus.BAD_REQUEST, f"not a WebSocket request: {error}") from None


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
        self._server, self._stream, self._peer = server, stream, peer
        self._scope = trio.CancelScope()
        self._ending = Disconnected(Close.DROPPED, "the connection dropped")
        self._link: Link | None = None
        self._visit: Visit | None = None

    def end(self, why: Disconnected) -> None:
        """Close the connection from outside, telling the client why."""
        self._ending = why
        self._scope.cancel()

    async def run(self) -> None:
        """The error boundary: whatever goes wrong in here ends this connection and no other."""
        try:
            await self._serve()
        except STREAM_ERRORS:
            pass
        except Exception:
            log.exception("a connection failed")
        finally:
            if self._link:
                self._leave_lobby()
                self._link.port.detach()
            await trio.aclose_forcefully(self._stream)

    async def _serve(self) -> None:
        upgrade = None
        with self._scope:
            upgrade = await self._answer_http()
        if upgrade is None or self._scope.cancel_called:
            return
        forwarded_for = upgrade.headers.get(b"x-forwarded-for", b"")
        address = self._server.addresses.client_of(self._peer, forwarded_for)
        link = self._link = Link(self._server.hub, self._stream, upgrade.head, upgrade.early)
        del upgrade  # it would be kept for as long as the game
        self._scope = trio.CancelScope()
        async with trio.open_nursery() as nursery:
            with self._scope:
                self._ending = await self._converse(nursery, link, address)
            self._leave_lobby()
            await link.hang_up(self._ending)
            nursery.cancel_scope.cancel()

    def _enter_lobby(self, hello: Hello, link: Link) -> Visit:
        server = self._server
        return door.admit(server.lobby, server.directory._settings, hello, link.port, self.end)

    def _leave_lobby(self) -> None:
        if visit := self._visit:
            self._visit = None
            visit.leave(self._ending.code in (Close.DROPPED, Close.TIMED_OUT))

    async def _answer_http(self) -> http.Request | None:
        """Answer a plain request, or return one that asks for a WebSocket."""
        request = None
        try:
            with trio.fail_after(REQUEST_SECONDS):
                request = await http.read_request(self._stream)
            await self._server.ticker.admission()
            if request.path == b"/ws":
                _check_upgrade(request)
                self._server.origins.check(request)
                return request
            response = await http.answer(self._server.routes, request)
        except trio.TooSlowError:
            response = http.HttpError(HTTPStatus.REQUEST_TIMEOUT).response
        except http.HttpError as error:
            self._server.metrics.note_refusal(error)
            response = error.response
        with trio.move_on_after(RESPONSE_SECONDS):
            policy = self._server.origins.headers(request, response)
            await http.send(self._stream, response, request, policy)
        with trio.move_on_after(LINGER_SECONDS), suppress(*STREAM_ERRORS):
            await drain(self._stream)
        return None

    async def _converse(self, nursery: trio.Nursery, link: Link, address: str) -> Disconnected:
        """Returns how the connection is to end."""
        try:
            socket = await (await wrap_server_stream(nursery, link)).accept()
            link.open(nursery)
            with self._server.addresses.counting(address):
                self._visit = self._enter_lobby(await _read_hello(socket, link), link)
                while True:  # binary inputs never come up this far
                    self._visit.hear(await socket.get_message())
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
