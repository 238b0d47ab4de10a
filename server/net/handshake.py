"""A connection until it becomes a WebSocket: the TLS handshake, and plain requests."""

from contextlib import ExitStack
from http import HTTPStatus
from typing import TYPE_CHECKING, NamedTuple

import trio
from wsproto import ConnectionType, WSConnection
from wsproto.utilities import RemoteProtocolError

from tanksim.server.http import core as http
from tanksim.server.transport import tls
from tanksim.server.transport.websocket_stream import LINGER_SECONDS, UntilBroken, drain

if TYPE_CHECKING:
    from tanksim.server.service import Server

REQUEST_SECONDS = 5
RESPONSE_SECONDS = 30
KEEP_ALIVE_SECONDS = 2  # enough for a page's next file


class Upgrade(NamedTuple):
    request: http.Request
    address: str


def _check_upgrade(request: http.Request) -> None:
    """trio-websocket waits for ever on a handshake that it cannot read, so try it first."""
    http.check_method(request, "GET")
    try:
        WSConnection(ConnectionType.SERVER).receive_data(request.head)
    except (RemoteProtocolError, UnicodeError) as error:
        why, supported = f"not a WebSocket request: {error}", [("Sec-WebSocket-Version", "13")]
        raise http.HttpError(HTTPStatus.BAD_REQUEST, why, supported) from None


class Handshake:
    """`stream` becomes the secure one, if the server has a certificate."""

    def __init__(self, server: "Server", stream: trio.abc.Stream, peer: str) -> None:
        self._server, self.stream, self._peer = server, stream, peer
        self.cipher: tls.TlsSession | None = None
        self._request: http.Request | None = None

    async def run(self) -> Upgrade | None:
        """Answer plain requests until there are no more, or one asks for a WebSocket."""
        server = self._server
        with ExitStack() as counted:
            try:
                counted.enter_context(server.rate_limits.pending(self._peer))
                counted.enter_context(server.pending())
                await self._secure()
                if upgrade := await self._take_requests():
                    return upgrade
            except http.HttpError as error:
                server.metrics.note_refusal(error)
                await self._send(error.response, LINGER_SECONDS, keep_alive=False)
                await self._linger()
            finally:
                self._request = None
        return None

    async def _secure(self) -> None:
        """A TLS handshake costs a millisecond or more, so it waits for room between two ticks."""
        if self._server.tls and isinstance(plain := self.stream, trio.SocketStream):
            with trio.move_on_after(REQUEST_SECONDS):
                await trio.lowlevel.wait_readable(plain.socket)
            await self._server.ticker.turn()
            secure = tls.SecureStream(plain, self._server.tls)
            self.stream, self.cipher = secure, secure.cipher

    async def _take_requests(self) -> Upgrade | None:
        server, start = self._server, b""
        while True:
            request = await self._read_request(start)
            address = server.rate_limits.client_of(self._peer, request.forwarded_for)
            server.rate_limits.note_request(address)
            await server.ticker.admission()
            if request.path == b"/ws":
                _check_upgrade(request)
                server.cors.check(request)
                return Upgrade(request, address)
            response = await http.answer(server.routes, request)
            if not await self._send(response, RESPONSE_SECONDS, keep_alive=request.keep_alive):
                return None
            if not request.keep_alive:
                await self._linger()
                return None
            if not (start := await self._start_of_another()):
                return None

    async def _read_request(self, start: bytes) -> http.Request:
        self._request = None
        with trio.move_on_after(REQUEST_SECONDS):
            self._request = await http.read_request(self.stream, start, self._peer)
            return self._request
        raise http.HttpError(HTTPStatus.REQUEST_TIMEOUT)

    async def _start_of_another(self) -> bytes:
        with trio.move_on_after(KEEP_ALIVE_SECONDS):
            return bytes(await self.stream.receive_some(http.READ_BYTES))
        return b""

    async def _send(self, response: http.Response, seconds: float, *, keep_alive: bool) -> bool:
        """Returns whether the client took it in time."""
        headers = self._server.cors.headers(self._request, response)
        headers += [] if keep_alive else [("Connection", "close")]
        with trio.move_on_after(seconds):
            await http.send(self.stream, response, self._request, headers)
            return True
        return False

    async def _linger(self) -> None:
        with trio.move_on_after(LINGER_SECONDS), UntilBroken():
            await drain(self.stream)
