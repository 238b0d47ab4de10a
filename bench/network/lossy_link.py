"""A link that delays and drops IP packets, so that the system's own TCP has to send them again.

It is in a network of its own, which has one device and no way out. A packet for FAR comes back
from there, with its addresses swapped. So whoever dials FAR reaches NEAR over the link.
"""

import math
import os
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NoReturn

import trio

from tanksim.bench.network.proxy import Network

NEAR, FAR = "192.0.2.1", "192.0.2.2"
IP_VERSION = 4
SOURCE, DESTINATION = slice(12, 16), slice(16, 20)


def _reflected(packet: bytes) -> bytes:
    """The checksums are sums, so they stay right."""
    before, after = packet[: SOURCE.start], packet[DESTINATION.stop :]
    return before + packet[DESTINATION] + packet[SOURCE] + after


async def _carry(device: int, network: Network) -> NoReturn:
    """Jitter keeps the order of the packets, as a radio does."""
    chance = random.Random(network.seed)
    sending, arriving = trio.open_memory_channel[tuple[float, bytes]](math.inf)

    async def deliver() -> None:
        async for due, packet in arriving:
            await trio.sleep_until(due)
            os.write(device, packet)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(deliver)
        while True:
            await trio.lowlevel.wait_readable(device)
            packet, now = os.read(device, 1 << 16), trio.current_time()
            if packet[0] >> 4 == IP_VERSION and not network.loses(now, chance):
                sending.send_nowait((network.arrival(now, chance), _reflected(packet)))


@asynccontextmanager
async def carrying(device: int, network: Network) -> AsyncIterator[None]:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_carry, device, network)
        yield
        nursery.cancel_scope.cancel()
