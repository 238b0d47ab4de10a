"""Whether a server stays the size that it was, and how it takes a rush of newcomers."""

import time
from contextlib import closing
from functools import partial
from tempfile import TemporaryDirectory

import psutil

from tanksim import Game, Map, World
from tanksim.bench.harness import server_process
from tanksim.bench.harness.report import Results
from tanksim.bench.network._load import Swarm
from tanksim.bench.network.crowd import Crowd
from tanksim.bench.network.load import Load
from tanksim.server import Settings, process

READINGS = 6
VISIT_SECONDS = 30  # how long a player stays, on average


def simulate(hours: float, seed: int) -> Results:
    """A small `stars` arena without sockets, in which someone comes or goes every few seconds."""
    process.collect_only_young_garbage()
    game = Game("stars", Map(2000, 2000), seed=seed, bots=6, max_players=12)
    rows, turn_ticks = {}, game.rules.ticks(5)
    for reading in range(1, READINGS + 1):
        for _ in range(round(hours * 3600 / 5 / READINGS)):
            if game.random.random() < len(people := game.people) / 8:
                game.leave(game.random.choice(people))
            else:
                game.join("guest").tank.drive(1, game.random.uniform(-0.3, 0.3), fire=True)
            game.step(turn_ticks)
            game.take_news()
            game.display.outbox.clear()
        rows[f"{hours * reading / READINGS:.3g}_hours"] = {
            "megabytes": psutil.Process().memory_info().rss / 1e6,
            "kills": game.world.statistics().kills,
            "mode_errors": game.errors,
            "valid": World.load(game.world.save()).checksum() == game.world.checksum(),
        }
    return rows


def _with_storage(folder: str) -> Settings:
    return Settings(port=0, db=f"sqlite:///{folder}/tanksim.db")


def churn(players: int, minutes: float, seed: int) -> Results:
    """A server with the defaults, whose players keep leaving and being replaced."""
    rows = {}
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        server_process.started(
            server_process.serve_tanksim, partial(_with_storage, folder)
        ) as server,
        closing(Load(server.port, Swarm(seed, fire=True, decode=True))) as load,
    ):
        load.join(players)
        for reading in range(1, READINGS + 1):
            tally = load.play(minutes * 60 / READINGS, leavers_a_second=players / VISIT_SECONDS)
            rows[f"{minutes * reading / READINGS:.3g}_minutes"] = {
                "megabytes": server.resident_bytes / 1e6,
                "joined": load.dialled,
                "dropped": tally["players_dropped"] + tally["damaged_snapshots"],
                "valid": server.ask(server_process.VALIDATE),
            }
    return rows


def rush(scene: Crowd, newcomers: int) -> Results:
    with (
        server_process.started(server_process.serve_tanksim, scene.settings) as server,
        closing(Load(server.port, swarm := Swarm(scene.seed, scene.fire, decode=True))) as load,
    ):
        load.join(scene.players)
        load.play(2)
        server.ask()
        start, cpu_seconds = time.perf_counter(), server.cpu_seconds
        load.join(scene.players + newcomers, at_once=True)
        seconds, tally = time.perf_counter() - start, swarm.take_tally()
        cpu_seconds = server.cpu_seconds - cpu_seconds
        ticking_seconds = sum(duration for *_, duration in server.ask().ticks)
    return {
        "scene": {"playing_before": scene.players, "newcomers": newcomers, "seed": scene.seed},
        "rush": {
            "seconds_until_all_play": seconds,
            "joins_a_second": newcomers / seconds,
            "cpu_us_a_join": 1e6 * (cpu_seconds - ticking_seconds) / newcomers,
        },
        "checks": {
            "players_dropped": tally["players_dropped"],
            "longest_gap_ms": 1000 * tally["longest_gap_seconds"],
        },
    }
