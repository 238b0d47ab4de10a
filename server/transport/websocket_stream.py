"""The stream between trio-websocket and a port of the native hub."""

from typing import TYPE_CHECKING

import trio

from tanksim.protocol import Close, Disconnected
from tanksim.server.http.core import Request
from tanksim.server.tick._loop import Hub, Port

if TYPE_CHECKING:
    from tanksim.server.transport.tls import TlsSession

LINGER_SECONDS = 1

# By the values of Fault in _kernel/link.pxd.
FAULTS = {
    1: (Close.DROPPED, "the connection dropped"),
    2: (Close.PROTOCOL_ERROR, "a frame broke the WebSocket protocol"),
    3: (Close.UNSUPPORTED_DATA, "a binary message must be an input of 11 bytes"),
    4: (Close.TOO_LARGE, "a message is at most 1,024 bytes"),
    5: (Close.REFUSED, "too many messages a second"),
    6: (Close.TIMED_OUT, "no answer to a ping"),
    7: (Close.TIMED_OUT, "the client is not reading fast enough"),
    8: (Close.REFUSED, "no control was touched for too long"),
}
STREAM_ERRORS = (trio.BrokenResourceError, trio.ClosedResourceError)


class UntilBroken:
    """Swallows STREAM_ERRORS. From Python 3.12 on, trio leaves their causes in cycles with their
    own frames, which would keep the whole connection."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        is_broken = isinstance(error, STREAM_ERRORS)
        while is_broken and error:
            error.__traceback__, error = None, error.__context__
        return is_broken


class Link(trio.abc.Stream):
    """Gives the layer above the request's head, then the frames that the port does not take.

    What came along with the head is held until `open`.

    The hub reads and writes a socket directly, through its cipher if it has one. For any other
    stream, two tasks carry the bytes. Closing a Link leaves the stream open: its owner ends it
    with `hang_up`.
    """

    def __init__(
        self, hub: Hub, stream: trio.abc.Stream, cipher: "TlsSession | None", request: Request
    ) -> None:
        self._stream, self._cipher = stream, cipher
        self._handshake, self._closed = request.head, False
        descriptor = stream.socket.fileno() if isinstance(stream, trio.SocketStream) else None
        self._descriptor = cipher.descriptor if cipher else descriptor
        self.port = Port(hub, descriptor)
        self._overflowed = self.port.feed(request.early) < len(request.early)

    @property
    def fault(self) -> Disconnected | None:
        return Disconnected(*FAULTS[self.port.fault]) if self.port.fault else None

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._handshake:
            handshake, self._handshake = self._handshake, b""
            return handshake
        # Even with frames at hand, wait to be woken: that is what keeps to the tick's budget.
        while not self._closed:
            self.port.reader = woken = trio.Event()
            await woken.wait()
            self.port.reader = None
            if self.port.has_frames:
                return self.port.take_frames(max_bytes or 1 << 16)
            if self.port.fault:
                raise trio.BrokenResourceError
        raise trio.ClosedResourceError

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        """Queues all of `data` or none, so that cancelling cannot tear a frame."""
        await trio.lowlevel.checkpoint()
        if self._closed:
            raise trio.ClosedResourceError
        self.port.write(bytes(data))

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        self._closed = True
        if self.port.reader:
            self.port.reader.set()
        await trio.lowlevel.checkpoint()

    async def open(self, nursery: trio.Nursery) -> None:
        """Start the traffic, once the handshake is answered."""
        if self._overflowed:
            raise Disconnected(Close.TOO_LARGE, "too much was sent before the handshake ended")
        if self._cipher:
            await self._flush()  # trio holds back the session tickets until its first write
        if self._descriptor is not None:  # or each packet would also call on trio's poller
            trio.lowlevel.notify_closing(self._descriptor)
        self.port.open(self._cipher)
        if self._descriptor is None:
            nursery.start_soon(self._carry_in)
            nursery.start_soon(self._carry_out)

    async def _feed(self, data: bytes) -> None:
        while (data := data[self.port.feed(data) :]) and not self.port.fault:  # noqa: ASYNC110
            await trio.sleep(0.01)  # only while the layer above is a whole buffer behind

    async def _carry_in(self) -> None:
        with UntilBroken():
            while data := await self._stream.receive_some(4096):
                await self._feed(bytes(data))
        self.port.disconnect()

    async def _flush(self) -> None:
        while backlog := self.port.backlog():
            await self._stream.send_all(backlog)
            self.port.mark_sent(len(backlog))

    async def _carry_out(self) -> None:
        with UntilBroken():
            while True:
                await self._flush()
                self.port.carrier = woken = trio.Event()
                await woken.wait()
        self.port.disconnect()

    async def hang_up(self, why: Disconnected) -> None:
        """Send a close frame if none has gone, and give the peer a moment to take it.

        Closing a socket with input unread would reset it, and the peer might lose the reason.
        """
        if why.code == Close.DROPPED:
            return
        self.port.send_close(why.code, why.reason.encode()[:123].decode(errors="ignore").encode())
        self.port.detach()
        with trio.move_on_after(LINGER_SECONDS), UntilBroken():
            if self._descriptor is None:
                await trio.sleep_forever()  # while the carriers do the same as below
            await self._flush()
            await drain(self._stream)


async def drain(stream: trio.abc.Stream, most_bytes: int = 1 << 16) -> None:
    """Say that nothing more is coming, and read until the peer agrees."""
    if isinstance(stream, trio.abc.HalfCloseableStream):
        await stream.send_eof()
    while most_bytes > 0 and (data := await stream.receive_some()):
        most_bytes -= len(data)
