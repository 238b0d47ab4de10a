"""TLS: trio does the handshake and plain requests, and the tick loop a player's traffic."""

import ssl
from typing import Any, cast

import trio

from tanksim._util.validation import error_context
from tanksim.server.settings import Settings
from tanksim.server.transport.library_internals import release_tls_handshake
from tanksim.server.transport.streams import UntilBroken

NOTIFY_SECONDS = 0.5  # for a peer whose buffers are full


def context_for(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.tls_cert or settings.tls_key):
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.options |= ssl.OP_NO_RENEGOTIATION  # it would be a handshake in the middle of a tick
    key = settings.tls_key or "the same file, as there is no --tls-key"
    with error_context(f"expected a PEM certificate in {settings.tls_cert}, and its key in {key}"):
        context.load_cert_chain(settings.tls_cert or "", settings.tls_key, password="")
    return context


class TlsSession:
    """One connection's session. It stands in for the context, to see what trio asks of that."""

    def __init__(self, context: ssl.SSLContext, descriptor: int) -> None:
        self._context, self.descriptor = context, descriptor

    def wrap_bio(
        self, incoming: ssl.MemoryBIO, outgoing: ssl.MemoryBIO, **options: Any
    ) -> ssl.SSLObject:
        self.incoming, self.outgoing = incoming, outgoing
        self.session = self._context.wrap_bio(incoming, outgoing, **options)
        return self.session


class _HalfClosing(trio.abc.Stream):
    """A socket, of which closing ends only the sending half."""

    def __init__(self, plain: trio.SocketStream) -> None:
        self._plain = plain

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        """trio swallows a failure to send close_notify, so that one must hold no cycle."""
        with UntilBroken():
            return await self._plain.send_all(data)
        raise trio.BrokenResourceError

    async def wait_send_all_might_not_block(self) -> None:
        await self._plain.wait_send_all_might_not_block()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        return await self._plain.receive_some(max_bytes)

    async def aclose(self) -> None:
        await self._plain.send_eof()


class SecureStream(trio.abc.HalfCloseableStream):
    """Sends close_notify however it is closed, so that the peer can tell the end from a cut.

    What is received after `send_eof` is not decrypted, and is only good for throwing away.
    """

    def __init__(self, plain: trio.SocketStream, context: ssl.SSLContext) -> None:
        self._plain, self.tls = plain, TlsSession(context, plain.socket.fileno())
        stand_in = cast(ssl.SSLContext, self.tls)
        self._secure: trio.SSLStream[trio.abc.Stream] = trio.SSLStream(
            _HalfClosing(plain), stand_in, server_side=True
        )
        self._has_ended = False

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self._secure.send_all(data)

    async def wait_send_all_might_not_block(self) -> None:
        await self._secure.wait_send_all_might_not_block()

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        return await (self._plain if self._has_ended else self._secure).receive_some(max_bytes)

    async def send_eof(self) -> None:
        self._has_ended = True
        has_shaken_hands = self.tls.session.version() is not None
        await (self._secure.aclose() if has_shaken_hands else self._plain.send_eof())

    async def aclose(self) -> None:
        with trio.move_on_after(NOTIFY_SECONDS, shield=True), UntilBroken():
            await self.send_eof()
        release_tls_handshake(self._secure)
        await self._plain.aclose()
