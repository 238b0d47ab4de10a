"""Good players beside bad clients of every kind, all on loopback."""

import random
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import trio

from tanksim._system import HAS_MANY_LOOPBACK_ADDRESSES
from tanksim._util.channel import Channel
from tanksim.bench.harness import server_process
from tanksim.bench.harness.report import Results
from tanksim.bench.harness.server_process import ServerProcess
from tanksim.bench.network import hoarding
from tanksim.bench.network._load import Swarm
from tanksim.bench.network.bad_clients import (
    BAD_FRAMES,
    BAD_HELLOS,
    BAD_REQUESTS,
    UPGRADE,
    frame,
    hello,
    input_message,
)
from tanksim.bench.network.crowd import Crowd
from tanksim.bench.network.load import Load, dial
from tanksim.modes import load_mode
from tanksim.server import Settings

FAULTS_A_SECOND = 100
FIRST_ADDRESS = 1 << 20  # clear of the good players'
SETTLE_SECONDS = 45  # longer than a dropped tank is kept


class BadClient(NamedTuple):
    parts: list[bytes]
    """Sent a tenth of a second apart. Nothing is ever read."""
    stay_seconds: float


def bad_clients() -> Iterator[BadClient]:
    greeting = frame(0x81, hello().encode())
    yield from (BadClient([UPGRADE, greeting, data], 0.5) for data, _ in BAD_FRAMES.values())
    yield from (BadClient([data], 0.5) for data, _ in BAD_REQUESTS.values())
    yield from (
        BadClient([UPGRADE, frame(0x81, text.encode())], 0.5) for text, _ in BAD_HELLOS.values()
    )
    yield from (
        BadClient([data], 0) for data in (b"", b"GET / HTTP/1.1\r\nHost: x\r\n\r\n", UPGRADE)
    )
    yield BadClient([bytes([byte]) for byte in UPGRADE[:60]], 0)  # slow headers
    yield BadClient([UPGRADE], 4)  # no hello
    yield BadClient([UPGRADE, greeting], 22)  # half open
    yield BadClient(
        [UPGRADE, greeting, *(frame(0x82, input_message(t)) for t in (1, 2**31, 2**32 - 1))], 0
    )
    yield BadClient([UPGRADE, frame(0x81, hello(token="A" * 32, resume="B" * 22).encode())], 0)


async def _play(port: int, number: int, client: BadClient) -> None:
    with suppress(OSError), dial(port, FIRST_ADDRESS + number) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        for part in client.parts:
            connection.send(part)
            await trio.sleep(0.1 if client.stay_seconds or len(client.parts) > 1 else 0)
        await trio.sleep(client.stay_seconds)


async def _send_faults(port: int, seconds: float, seed: int) -> None:
    kinds, start = [*bad_clients()], trio.current_time()
    random.Random(seed).shuffle(kinds)
    with trio.move_on_after(seconds):
        async with trio.open_nursery() as nursery:
            for number in range(round(seconds * FAULTS_A_SECOND)):
                await trio.sleep_until(start + number / FAULTS_A_SECOND)
                nursery.start_soon(_play, port, number, kinds[number % len(kinds)])


async def _misbehave(port: int, seconds: float, seed: int, harness: Channel) -> None:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_send_faults, port, seconds, seed)
        harness.send(await hoarding.newcomers_beside_a_hoarder(port, seconds))


def _run_faults(harness: Channel, port: int, seconds: float, seed: int) -> None:
    trio.run(_misbehave, port, seconds, seed, harness)


def _settings(scene: Crowd) -> Settings:
    """The scene's game, and beside it the hoarder's with its own map and bots."""
    settings = scene.settings()
    crowded = type("Crowded", (load_mode(settings.mode[0]),), {"map": settings.map, "bots": 0})
    return settings.replace(mode=(crowded, hoarding.MODE), map=None, bots=None)


def _held(server: ServerProcess) -> dict[str, float]:
    statistics = server.ask().statistics
    return {name: statistics[name] for name in ("players", "arenas", "connections", "tasks")} | {
        "descriptors": server.descriptors,
        "megabytes": server.resident_bytes / 1e6,
    }


def _storm(server: ServerProcess, load: Load, scene: Crowd, seconds: float) -> dict[str, float]:
    """Play beside the faults, then until the server has let go of all that they left."""
    with server_process.child_calling(_run_faults, server.port, seconds, scene.seed) as faults:
        try:
            tallies = [load.play(seconds)]
            deadline = time.perf_counter() + SETTLE_SECONDS
            while time.perf_counter() < deadline and (
                faults.process.poll() is None or server.ask().statistics["players"] > scene.players
            ):
                tallies.append(load.play(1))
        finally:
            faults.process.kill()
        beside_hoarder: dict[str, float] = faults.channel.receive()
    return beside_hoarder | {
        "players_dropped": sum(tally["players_dropped"] for tally in tallies),
        "damaged_snapshots": sum(tally["damaged_snapshots"] for tally in tallies),
        "longest_gap_ms": 1000 * max(tally["longest_gap_seconds"] for tally in tallies),
    }


def measure(scene: Crowd) -> Results:
    """Two storms: the first also grows the allocator's pools, and the second should not."""
    if not HAS_MANY_LOOPBACK_ADDRESSES:
        raise ValueError("this needs Linux, where each client can have an address of its own")
    with (
        server_process.started(server_process.serve_tanksim, partial(_settings, scene)) as server,
        closing(Load(server.port, Swarm(scene.seed, scene.fire, decode=True))) as load,
    ):
        load.join(scene.players)
        held, checks = {"before": _held(server)}, {}
        for name in "first_storm", "second_storm":
            checks[name] = _storm(server, load, scene, scene.seconds)
            held[f"after_{name}"] = _held(server)
    sizes = {"players": scene.players, "seconds": scene.seconds, "faults_a_second": FAULTS_A_SECOND}
    return {"scene": sizes | {"kinds": len([*bad_clients()])}, "good_players": checks, "held": held}
