"""A bad network on loopback: delay, jitter, stalls and loss, with the bytes kept in order."""

import math
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import trio

from tanksim.bench.network.load import LOOPBACK
from tanksim.server.net.listener import open_listeners
from tanksim.server.transport.streams import STREAM_ERRORS

PACKETS_IN_FLIGHT = 4096
NEXT_PACKET_SECONDS = 0.04
REORDERING_ALLOWANCE = 1.25  # round trips, before TCP takes a packet for lost
MOST_TRIES = 6


@dataclass(frozen=True)
class Network:
    rtt_ms: float = 150
    jitter_ms: float = 20
    """Each one-way trip takes up to this much more or less than half the round trip."""
    stall_ms: float = 0
    """Nothing gets through for this long, once in every `stall_period_seconds`."""
    stall_period_seconds: float = 5
    seed: int = 1
    loss: float = 0
    """The percentage of packets that are lost, each way."""
    outage_ms: float = 0
    """They are lost in outages of this length, which hit every connection both ways."""

    def loses(self, sent: float, chance: random.Random) -> bool:
        if self.outage_ms:
            chance = random.Random(f"{self.seed} {sent * 1000 // self.outage_ms}")
        return bool(self.loss) and 100 * chance.random() < self.loss

    def last_sent(self, sent: float, chance: random.Random) -> float:
        """A model of TCP: the next packet shows that one was lost, and later tries back off."""
        wait = NEXT_PACKET_SECONDS + REORDERING_ALLOWANCE * self.rtt_ms / 1000
        for _ in range(MOST_TRIES):
            if not self.loses(sent, chance):
                break
            sent, wait = sent + wait, 2 * wait
        return sent

    def arrival(self, sent: float, chance: random.Random) -> float:
        trip_ms = max(self.rtt_ms / 2 + chance.uniform(-self.jitter_ms, self.jitter_ms), 0)
        due = sent + trip_ms / 1000
        stall_start = math.floor(due / self.stall_period_seconds) * self.stall_period_seconds
        return max(due, stall_start + self.stall_ms / 1000)


async def _one_way(
    source: trio.abc.Stream, sink: trio.abc.Stream, network: Network, chance: random.Random
) -> None:
    sending, arriving = trio.open_memory_channel[tuple[float, bytes]](PACKETS_IN_FLIGHT)

    async def take() -> None:
        with sending, suppress(*STREAM_ERRORS):
            async for data in source:
                sent = network.last_sent(trio.current_time(), chance)
                await sending.send((network.arrival(sent, chance), bytes(data)))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(take)
        with arriving, suppress(*STREAM_ERRORS):
            async for due, data in arriving:
                await trio.sleep_until(due)
                await sink.send_all(data)
            await trio.sleep(network.rtt_ms / 2000)
        await sink.aclose()
        nursery.cancel_scope.cancel()


async def relay(a: trio.abc.Stream, b: trio.abc.Stream, network: Network) -> None:
    """Carry bytes both ways until the ends close. Cancelling it drops the connection."""
    chance = random.Random(f"{network.seed} {trio.current_time()}")  # each connection has its own
    async with a, b, trio.open_nursery() as nursery:
        nursery.start_soon(_one_way, a, b, network, chance)
        nursery.start_soon(_one_way, b, a, network, chance)


@asynccontextmanager
async def open_proxy(server_port: int, network: Network, port: int = 0) -> AsyncIterator[str]:
    """Relay to a server on this machine for the length of the block. Yields the proxy's URL."""

    async def connect(client: trio.SocketStream) -> None:
        with suppress(OSError):
            await relay(client, await trio.open_tcp_stream(LOOPBACK, server_port), network)

    listeners = await open_listeners(LOOPBACK, port)
    async with trio.open_nursery() as nursery:
        await nursery.start(trio.serve_listeners, connect, listeners)
        yield f"http://{LOOPBACK}:{listeners[0].socket.getsockname()[1]}/"
        nursery.cancel_scope.cancel()
