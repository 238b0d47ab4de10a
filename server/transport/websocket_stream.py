"""The stream that trio-websocket is given, over a native transport."""

from abc import abstractmethod

import trio

from tanksim.protocol import Close, Disconnected
from tanksim.server.transport._sockets import SocketTransport, TlsTransport
from tanksim.server.transport._transport import StreamTransport, Transport, TransportSet
from tanksim.server.transport.streams import LINGER_SECONDS, UntilBroken, drain
from tanksim.server.transport.tls import SecureStream


class WebSocketStream(trio.abc.Stream):
    """Gives the layer above the request's head, then the frames that are not inputs.

    Closing it leaves the stream beneath open: its owner ends that with `hang_up`.
    """

    def __init__(self, transport: Transport, stream: trio.abc.Stream) -> None:
        self.transport, self._stream = transport, stream
        self._head, self._is_closed, self._has_overflowed = b"", False, False

    def begin_with(self, head: bytes, early: bytes) -> None:
        """`early` came along with the head, and is held until `open`."""
        self._head, self._has_overflowed = head, self.transport.feed(early) < len(early)

    async def open(self, nursery: trio.Nursery) -> None:
        """Start the traffic, once the handshake is answered."""
        if self._has_overflowed:
            raise Disconnected(Close.TOO_LARGE, "too much was sent before the handshake ended")
        await self._hand_over(nursery)
        self.transport.open()

    async def hang_up(self, why: Disconnected) -> None:
        """Send a close frame if none has gone, and give the peer a moment to take it.

        Closing a socket with input unread would reset it, and the peer might lose the reason.
        """
        if why.code != Close.DROPPED:
            reason = why.reason.encode()[:123].decode(errors="ignore").encode()
            self.transport.send_close(why.code, reason)
            self.transport.detach()
            with trio.move_on_after(LINGER_SECONDS), UntilBroken():
                await self._linger()

    @abstractmethod
    async def _hand_over(self, nursery: trio.Nursery) -> None:
        """Let the transport have the stream."""

    @abstractmethod
    async def _linger(self) -> None:
        """Send the rest of the backlog, and read until the peer closes."""

    async def _flush(self) -> None:
        while backlog := self.transport.backlog():
            await self._stream.send_all(backlog)
            self.transport.mark_sent(len(backlog))

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._head:
            head, self._head = self._head, b""
            return head
        # Even with frames at hand, wait to be woken: that is what keeps to the tick's budget.
        while not self._is_closed:
            self.transport.reader = woken = trio.Event()
            await woken.wait()
            self.transport.reader = None
            if self.transport.has_frames:
                return self.transport.take_frames(max_bytes or 1 << 16)
            if self.transport.fault:
                raise trio.BrokenResourceError
        raise trio.ClosedResourceError

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        """Queues all of `data` or none, so that cancelling cannot tear a frame."""
        await trio.lowlevel.checkpoint()
        if self._is_closed:
            raise trio.ClosedResourceError
        self.transport.write(bytes(data))

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        self._is_closed = True
        if self.transport.reader:
            self.transport.reader.set()
        await trio.lowlevel.checkpoint()


class _OverSocket(WebSocketStream):
    """The tick reads and writes the descriptor, and trio has no part until the end."""

    def __init__(self, transport: Transport, stream: trio.abc.Stream, descriptor: int) -> None:
        super().__init__(transport, stream)
        self._descriptor = descriptor

    async def _hand_over(self, nursery: trio.Nursery) -> None:
        with UntilBroken():  # the transport will find that out
            await self._flush()  # with TLS, trio holds back session tickets until its first write
        trio.lowlevel.notify_closing(self._descriptor)  # or each packet would wake trio's poller

    async def _linger(self) -> None:
        await self._flush()
        await drain(self._stream)


class _OverTasks(WebSocketStream):
    """Two tasks carry the bytes."""

    transport: StreamTransport

    async def _hand_over(self, nursery: trio.Nursery) -> None:
        nursery.start_soon(self._carry_in)
        nursery.start_soon(self._carry_out)

    async def _linger(self) -> None:
        await trio.sleep_forever()  # the two tasks do it

    async def _feed(self, data: bytes) -> None:
        transport = self.transport
        while (data := data[transport.feed(data) :]) and not transport.fault:  # noqa: ASYNC110
            await trio.sleep(0.01)  # only while the layer above is a whole buffer behind

    async def _carry_in(self) -> None:
        with UntilBroken():
            while data := await self._stream.receive_some(4096):
                await self._feed(bytes(data))
        self.transport.disconnect()

    async def _carry_out(self) -> None:
        with UntilBroken():
            while True:
                await self._flush()
                self.transport.writer = woken = trio.Event()
                await woken.wait()
        self.transport.disconnect()


def websocket_stream(transports: TransportSet, stream: trio.abc.Stream) -> WebSocketStream:
    """The one place where a connection's transport is chosen."""
    if isinstance(stream, SecureStream):
        descriptor = stream.tls.descriptor
        return _OverSocket(TlsTransport(transports, descriptor, stream.tls), stream, descriptor)
    if isinstance(stream, trio.SocketStream):
        descriptor = stream.socket.fileno()
        return _OverSocket(SocketTransport(transports, descriptor), stream, descriptor)
    return _OverTasks(StreamTransport(transports), stream)
