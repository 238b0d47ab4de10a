"""How the game feels over a bad network: how often prediction errs, and whether good aim hits."""

import math
import random
import statistics
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

import trio

from tanksim import Disconnected, Map, Rules
from tanksim import _system as system
from tanksim._util.channel import Channel
from tanksim.bench.harness.report import Results
from tanksim.bench.harness.server_process import child_calling
from tanksim.bench.network import lossy_link
from tanksim.bench.network.proxy import Network, open_proxy
from tanksim.client._client import Client, connect
from tanksim.client._errors import as_disconnection
from tanksim.server import Settings, open_server, process

Joiner = Callable[[str], AbstractAsyncContextManager[Client]]
Venue = Callable[[Settings], AbstractAsyncContextManager[Joiner]]
"""Starts a server, and gives a way to join it by name."""

FRAME_SECONDS = 1 / 60
# The target drives to and fro along the middle line, and the shooter stands off to one side.
RANGE = Map(2400, 1600, spawns=[(600, 800), (1200, 1250)])
TURNING_POINT = 450
FIRING_WINDOW = 300
AVERAGED = "lead_ms", "delay_ms", "connections"


@asynccontextmanager
async def through_proxy(network: Network, settings: Settings) -> AsyncIterator[Joiner]:
    async with open_server(settings) as server, open_proxy(server.port, network) as url:
        yield partial(connect, url)


@asynccontextmanager
async def over_lossy_link(settings: Settings) -> AsyncIterator[Joiner]:
    async with open_server(settings.replace(host=lossy_link.NEAR)) as server:
        yield partial(connect, f"http://{lossy_link.FAR}:{server.port}/", roam=False)


async def frames(client: Client, seconds: float) -> AsyncIterator[dict[str, Any]]:
    """Pictures at 60 a second, as the page draws them."""
    start = trio.current_time()
    for frame in range(round(seconds / FRAME_SECONDS)):
        await trio.sleep_until(start + frame * FRAME_SECONDS)
        yield client.picture()


async def drive_along_walls(
    venue: Venue, seconds: float, seed: int = 1, connections: int = 2
) -> Results:
    """Keys that change twice a second and a mouse that never rests, on a map thick with boxes."""
    chance, scraping, count, rows = random.Random(seed), 0, 0, []
    settings = Settings(mode=("deathmatch",), map=Map.generate(1500, 60, seed), port=0, bots=0)
    async with (
        venue(settings.replace(max_connections=connections)) as join,
        join("driver") as client,
    ):
        async for picture in frames(client, seconds):
            own, count = picture["tanks"][0], count + 1
            across = own["vy"] * math.cos(own["heading"]) - own["vx"] * math.sin(own["heading"])
            scraping += abs(across) > 20
            rows.append([picture[name] for name in AVERAGED])
            if chance.random() < 2 * FRAME_SECONDS:
                client.drive(chance.choice([1, 1, 1, -1]), chance.choice([-1, 0, 0, 1]))
                client.drive(fire=chance.random() < 0.5)
            client.drive(aim=2 * math.sin(count / 40))
    figures = "snapshots", "corrections", "late_inputs", "gaps", "rtt_ms"
    means = dict(zip(AVERAGED, map(statistics.fmean, zip(*rows, strict=True)), strict=True))
    return (
        {name: round(picture[name]) for name in figures}
        | means
        | {
            "loss_percent": picture["loss_percent"],
            "corrected_percent": 100 * picture["corrections"] / picture["snapshots"],
            "sliding_percent": 100 * scraping / count,
        }
    )


async def _cross(target: Client) -> None:
    while True:
        offset = (await target.next_view()).me.x - RANGE.width / 2
        if abs(offset) > TURNING_POINT:
            target.drive(throttle=-math.copysign(1, offset))


def _lead(picture: dict[str, Any], rules: Rules) -> tuple[float, bool]:
    """Where to aim by the screen alone, and whether the target will hold its course that long."""
    own, target = picture["tanks"]
    x, y = target["x"], target["y"]
    for _ in range(4):
        seconds = (math.hypot(x - own["x"], y - own["y"]) - 44) / rules.bullet_speed
        x, y = target["x"] + target["vx"] * seconds, target["y"] + target["vy"] * seconds
    aim = math.atan2(y - own["y"], x - own["x"])
    is_steady = abs(target["vx"]) > 0.95 * rules.tank_speed
    is_midway = max(abs(x - RANGE.width / 2), abs(target["x"] - RANGE.width / 2)) < FIRING_WINDOW
    return aim, is_steady and is_midway and abs(aim - own["turret"]) < 0.05


async def shoot_crossing_target(venue: Venue, seconds: float, max_lag_seconds: float) -> Results:
    rules = Rules(hit_points=200, reverse_share=1, max_lag_seconds=max_lag_seconds)
    shots = hits = 0
    async with (
        venue(Settings(mode=("deathmatch",), map=RANGE, rules=rules, port=0, bots=0)) as join,
        join("one") as one,
        join("two") as two,
        trio.open_nursery() as nursery,
    ):
        shooter, target = (one, two) if (await one.next_view()).me.y > 1000 else (two, one)
        nursery.start_soon(_cross, target)
        await trio.sleep(1)
        last_shot_at, hp = trio.current_time() + seconds, rules.hit_points
        async for picture in frames(shooter, seconds + 1.5):
            if len(picture["tanks"]) == 2:  # and not between its death and its next life
                aim, is_sure = _lead(picture, rules)
                shooter.drive(aim=aim, fire=is_sure and trio.current_time() < last_shot_at)
                hits, hp = hits + max(hp - picture["tanks"][1]["hp"], 0), picture["tanks"][1]["hp"]
            shots += sum(effect["kind"] == 0 for effect in picture["effects"])  # muzzle flashes
        nursery.cancel_scope.cancel()
    return {"shots": shots, "hits": int(hits), "hit_percent": 100 * hits / max(shots, 1)}


async def _play_scenes(venue: Venue, network: Network, seconds: float) -> Results:
    """They run at once, each on a server of its own."""
    scenes = {
        "driving": partial(drive_along_walls, venue, seconds, network.seed),
        "on": partial(shoot_crossing_target, venue, seconds, Rules().max_lag_seconds),
        "off": partial(shoot_crossing_target, venue, seconds, 0),
    }
    if network.loss:
        scenes["driving_on_one_connection"] = partial(scenes["driving"], connections=1)
    found: Results = {}

    async def run(name: str) -> None:
        found[name] = await scenes[name]()

    failure = None
    try:
        async with trio.open_nursery() as nursery:
            for name in scenes:
                nursery.start_soon(run, name)
    except* Disconnected as errors:
        failure = as_disconnection(errors)
    if failure:
        raise ValueError(f"the link is too bad to play on: {failure.reason}")
    shooting = {name: found.pop(name) for name in ("on", "off")}
    return dict(sorted(found.items())) | {"lag_compensation": shooting}


def _play_on_real_tcp(harness: Channel, network: Network, seconds: float) -> None:
    async def play() -> Results | ValueError:
        async with lossy_link.carrying(device, network):
            try:
                return await _play_scenes(over_lossy_link, network, seconds)
            except ValueError as error:
                return error

    try:
        device = system.enter_own_network(lossy_link.NEAR, lossy_link.FAR)
    except OSError as error:
        print(f"Loss is modelled, as no network namespace can be made: {error}", file=sys.stderr)
        harness.send(None)
    else:
        process.collect_only_young_garbage()  # a full collection would hold up the link too
        harness.send(trio.run(play))


def measure(network: Network, seconds: float, *, tries_real_tcp: bool) -> Results:
    found = None
    if tries_real_tcp:
        with child_calling(_play_on_real_tcp, network, seconds) as child:
            try:
                found = child.channel.receive()
            except KeyboardInterrupt:
                child.process.kill()
                raise
        if isinstance(found, ValueError):
            raise found
    scene = asdict(network) | {"seconds": seconds, "link": "real TCP" if found else "proxy"}
    venue = partial(through_proxy, network)
    process.collect_only_young_garbage()
    return {"scene": scene, **(found or trio.run(_play_scenes, venue, network, seconds))}
