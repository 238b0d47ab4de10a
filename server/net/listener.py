"""Listening sockets, and accepting from them whatever goes wrong with one connection."""

import errno
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import NoReturn

import trio

from tanksim._system import TCP_NOTSENT_LOWAT
from tanksim._util.validation import explain
from tanksim.server.settings import Settings

# With little unsent data allowed in the kernel, a slow client shows as a backlog within a second.
UNSENT_BYTES = 2048
ACCEPTS_A_SECOND = 1200
IN_USE = "Address already in use. Stop the other server, or choose another with --port"
SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS)

Serve = Callable[[trio.SocketStream, str], None]

log = logging.getLogger(__name__)


async def open_listeners(host: str, port: int) -> list[trio.SocketListener]:
    try:
        return await trio.open_tcp_listeners(port, host=host)
    except OSError as error:
        why = IN_USE if error.errno == errno.EADDRINUSE else error.strerror
        raise ValueError(f"cannot listen on {host} port {port}: {why}") from None


@asynccontextmanager
async def listening(
    settings: Settings, is_wanted: bool
) -> AsyncIterator[list[trio.SocketListener]]:
    """A server that is only handed streams, as in a test, wants none."""
    with ExitStack() as held:
        listeners = await open_listeners(settings.host, settings.port) if is_wanted else []
        for listener in listeners:
            held.enter_context(listener.socket)
        yield listeners


async def _accept(listener: trio.SocketListener, serve: Serve) -> None:
    stream = await listener.accept()
    try:
        if TCP_NOTSENT_LOWAT:
            with suppress(OSError):  # not every kernel has it
                stream.setsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES)
        peer = ""
        with suppress(OSError):  # it may have been reset already
            peer = stream.socket.getpeername()[0]
        serve(stream, peer)
    except BaseException:
        stream.socket.close()
        raise


async def accept_forever(listener: trio.SocketListener, serve: Serve) -> NoReturn:
    """`serve` is given each stream, and the address that it is from."""
    while True:
        pause = 0.01
        try:
            for _ in range(ACCEPTS_A_SECOND // 100):
                await _accept(listener, serve)
        except Exception as error:
            log.warning("cannot accept a connection: %s", explain(error))
            pause = 1 if getattr(error, "errno", None) in SHORTAGES else 0.1
        await trio.sleep(pause)
