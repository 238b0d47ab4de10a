"""A connection until it becomes a WebSocket: the TLS handshake, and plain requests."""

import ssl
from contextlib import ExitStack
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

import trio
from wsproto import ConnectionType, WSConnection
from wsproto.utilities import RemoteProtocolError

from tanksim.server.http import core as http
from tanksim.server.http.cors import Cors
from tanksim.server.metrics import Metrics
from tanksim.server.net.rate_limits import RateLimits
from tanksim.server.tick.ticker import Ticker
from tanksim.server.transport import tls
from tanksim.server.transport.streams import LINGER_SECONDS, UntilBroken, drain

REQUEST_SECONDS = 5
RESPONSE_SECONDS = 30
FILE_PIECE_BYTES = 1 << 18
KEEP_ALIVE_SECONDS = 2  # enough for a page's next file


class Services(NamedTuple):
    """What every connection of a server uses."""

    tls: ssl.SSLContext | None
    ticker: Ticker
    metrics: Metrics
    rate_limits: RateLimits
    cors: Cors
    routes: dict[bytes, http.Route]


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

    def __init__(self, services: Services, stream: trio.abc.Stream, peer: str) -> None:
        self._services, self.stream, self._peer = services, stream, peer
        self._request: http.Request | None = None

    async def run(self) -> Upgrade | None:
        """Answer plain requests until there are no more, or one asks for a WebSocket."""
        services = self._services
        with ExitStack() as counted:
            try:
                counted.enter_context(services.rate_limits.requesting(self._peer))
                await self._secure()
                if upgrade := await self._take_requests():
                    return upgrade
            except http.HttpError as error:
                services.metrics.note_refusal(error)
                await self._send(error.response, LINGER_SECONDS, keep_alive=False)
                await self._linger()
            finally:
                self._request = None
        return None

    async def _secure(self) -> None:
        """A TLS handshake costs a millisecond or more, so it waits for room between two ticks."""
        if self._services.tls and isinstance(plain := self.stream, trio.SocketStream):
            with trio.move_on_after(REQUEST_SECONDS):
                await trio.lowlevel.wait_readable(plain.socket)
            await self._services.ticker.wait_for_slack()
            self.stream = tls.SecureStream(plain, self._services.tls)

    async def _take_requests(self) -> Upgrade | None:
        services, start = self._services, b""
        while True:
            request = await self._read_request(start)
            address = services.rate_limits.address_of(request)
            services.rate_limits.note_request(address)
            await services.ticker.wait_for_request_budget()
            if request.path == b"/ws":
                _check_upgrade(request)
                services.cors.check(request)
                return Upgrade(request, address)
            response = await http.answer(services.routes, request, self.stream)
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
        headers = self._services.cors.headers(self._request, response)
        headers += [] if keep_alive else [("Connection", "close")]
        file = response.temporary_file
        try:
            with trio.move_on_after(seconds) as time_limit:
                await http.send(self.stream, response, self._request, headers)
                if file:
                    await self._send_file(file, time_limit)
                return True
            return False
        finally:
            if file:
                with trio.CancelScope(shield=True):
                    await trio.Path(file).unlink()

    async def _send_file(self, path: Path, time_limit: trio.CancelScope) -> None:
        async with await trio.open_file(path, "rb") as file:
            while piece := await file.read(FILE_PIECE_BYTES):
                time_limit.relative_deadline = RESPONSE_SECONDS
                await self._services.ticker.wait_for_slack()
                await self.stream.send_all(piece)

    async def _linger(self) -> None:
        with trio.move_on_after(LINGER_SECONDS), UntilBroken():
            await drain(self.stream)
