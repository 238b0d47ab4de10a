"""trio-websocket as its manual has it, with a reader and a writer task for each client, and no
game at all: it drops inputs, and sends one fixed message."""

import gc
from contextlib import suppress

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection, WebSocketRequest, WebSocketServer

from tanksim._util.channel import Channel
from tanksim.bench.network.load import LOOPBACK
from tanksim.bench.peers import next_tick

SNAPSHOT_SECONDS = 1 / 20
MOST_PLAYERS = 250
"""A full crowd is far beyond its core, and a server that cannot keep up only seems cheap."""


async def _write(socket: WebSocketConnection, message: bytes) -> None:
    deadline = trio.current_time()
    with suppress(ConnectionClosed):
        while True:
            await socket.send_message(message)
            deadline = next_tick(deadline, trio.current_time(), SNAPSHOT_SECONDS)
            await trio.sleep_until(deadline)


async def _serve(harness: Channel, message: bytes) -> None:
    async def play(request: WebSocketRequest) -> None:
        socket = await request.accept()
        async with trio.open_nursery() as nursery:
            with suppress(ConnectionClosed):
                await socket.get_message()  # the hello
                nursery.start_soon(_write, socket, message)
                while True:
                    await socket.get_message()

    listeners = await trio.open_tcp_listeners(0, host=LOOPBACK)
    async with trio.open_nursery() as nursery:
        server = await nursery.start(WebSocketServer(play, listeners).run)
        assert isinstance(server, WebSocketServer)
        harness.send(server.port)
        with suppress(EOFError):
            while True:
                await trio.lowlevel.wait_readable(harness.socket)
                harness.send(harness.receive())
        nursery.cancel_scope.cancel()


def main(harness: Channel, message_bytes: int) -> None:
    gc.disable()
    trio.run(_serve, harness, bytes(message_bytes))
