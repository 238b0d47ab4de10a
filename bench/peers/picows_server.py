"""A picows server on uvloop with no game at all: it drops inputs, and sends one fixed message."""

import asyncio
import gc
from itertools import count

import uvloop
from picows import WSFrame, WSListener, WSMsgType, WSTransport, ws_create_server

from tanksim._util.channel import Channel
from tanksim.bench.network.load import LOOPBACK, TICK_RATE
from tanksim.bench.peers import next_tick

SEND_GROUPS = 3


class _Player(WSListener):
    def __init__(self, groups: list[list[WSTransport]]) -> None:
        super().__init__()
        self._groups = groups

    def on_ws_frame(self, transport: WSTransport, frame: WSFrame) -> None:
        if frame.msg_type == WSMsgType.TEXT:  # the hello
            min(self._groups, key=len).append(transport)


async def _tick(groups: list[list[WSTransport]], message: bytes) -> None:
    loop = asyncio.get_running_loop()
    due, binary = loop.time(), WSMsgType.BINARY
    for tick in count():
        due = next_tick(due, loop.time(), 1 / TICK_RATE)
        await asyncio.sleep(due - loop.time())
        for transport in groups[tick % SEND_GROUPS]:
            transport.send(binary, message)


async def _serve(harness: Channel, message_bytes: int) -> None:
    groups: list[list[WSTransport]] = [[] for _ in range(SEND_GROUPS)]
    server = await ws_create_server(lambda _: _Player(groups), LOOPBACK, 0, backlog=4096)
    ticker = asyncio.create_task(_tick(groups, bytes(message_bytes)))

    def answer() -> None:
        try:
            harness.send(harness.receive())
        except EOFError:
            ticker.cancel()

    asyncio.get_running_loop().add_reader(harness.socket, answer)
    harness.send(server.sockets[0].getsockname()[1])
    await asyncio.wait([ticker])


def main(harness: Channel, message_bytes: int) -> None:
    gc.disable()
    uvloop.run(_serve(harness, message_bytes))
