"""How the Python client reaches a server: streams, WebSockets and plain requests."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, cast
from urllib.parse import quote, urlsplit

import h11
import trio
from trio_websocket import HandshakeError, WebSocketConnection, wrap_client_stream

from tanksim._util.validation import error_context

Dial = Callable[[], Awaitable[trio.abc.Stream]]

MAX_DOWNLOAD_BYTES = 1 << 28
SECURE_SCHEMES = ("https", "wss")


class _ReaderWatch:
    """Stands in for a nursery. trio-websocket still awaits a handshake after its reader ends."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery, self.is_open = nursery, False

    def start_soon(self, read: Callable[[], Awaitable[None]]) -> None:
        self._nursery.start_soon(self._run, read)

    async def _run(self, read: Callable[[], Awaitable[None]]) -> None:
        await read()
        if not self.is_open:
            raise ConnectionError("it closed the connection without an answer")


class Endpoint:
    """A server's address, which may have a path prefix."""

    def __init__(self, url: str, dial: Dial | None = None) -> None:
        with error_context(repr(url)):
            parts = urlsplit(url)
            port = parts.port
        if parts.scheme not in ("http", "ws", *SECURE_SCHEMES) or not parts.hostname:
            raise ValueError(f"{url!r} is not a server's URL, such as http://127.0.0.1:8000")
        self._secure, self._authority = parts.scheme in SECURE_SCHEMES, parts.netloc
        self._host, self._port = parts.hostname, port or (443 if self._secure else 80)
        path = quote(parts.path, safe="/%:@!$&'()*+,;=")
        self._prefix = path.removesuffix("/ws").rstrip("/") + "/"
        self.url = f"{'https' if self._secure else 'http'}://{self._authority}{self._prefix}"
        self._dial = dial or self._dial_tcp

    async def _dial_tcp(self) -> trio.abc.Stream:
        if self._secure:
            return await trio.open_ssl_over_tcp_stream(
                self._host, self._port, https_compatible=True
            )
        return await trio.open_tcp_stream(self._host, self._port)

    @asynccontextmanager
    async def _stream(self) -> AsyncIterator[trio.abc.Stream]:
        stream = await self._dial()
        try:
            if isinstance(stream, trio.SSLStream):
                await stream.do_handshake()  # here, as trio-websocket would hide why it failed
            yield stream
        finally:
            await trio.aclose_forcefully(stream)

    @asynccontextmanager
    async def websocket(self, query: str = "") -> AsyncIterator[WebSocketConnection]:
        """The stream is ours, because the library leaks its own when the server closes first."""
        async with self._stream() as stream, trio.open_nursery() as nursery:
            reader = _ReaderWatch(nursery)
            socket = await wrap_client_stream(
                cast(Any, reader),
                cast(Any, stream),
                self._authority,
                self._prefix + "ws" + query,
                message_queue_size=64,
            )
            reader.is_open = True
            yield socket
            nursery.cancel_scope.cancel()

    async def get(self, path: str) -> bytes:
        parser, body = h11.Connection(h11.CLIENT), bytearray()
        headers = [("Host", self._authority), ("Connection", "close")]
        request = h11.Request(method="GET", target=self._prefix + path, headers=headers)
        async with self._stream() as stream:
            await stream.send_all(parser.send(request))
            while not isinstance(event := parser.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    parser.receive_data(bytes(await stream.receive_some()))
                elif isinstance(event, h11.Response) and event.status_code != 200:
                    raise ConnectionError(f"{path} was answered with status {event.status_code}")
                elif isinstance(event, h11.Data):
                    body += event.data
                if len(body) > MAX_DOWNLOAD_BYTES:
                    raise ConnectionError(f"{path} is larger than {MAX_DOWNLOAD_BYTES >> 20} MB")
        return bytes(body)


NETWORK_ERRORS = (
    OSError,
    HandshakeError,
    h11.ProtocolError,
    trio.BrokenResourceError,
    trio.TooSlowError,
)
