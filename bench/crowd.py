"""The `crowd` scene: a real server, and players on loopback who all drive, aim and fire."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from tanksim import Map, Rules
from tanksim.bench import server_process
from tanksim.bench._load import Swarm
from tanksim.bench.load import Load
from tanksim.bench.report import Results, spread
from tanksim.server import Settings

WARM_UP_SECONDS = 3


@dataclass(frozen=True)
class Crowd:
    players: int = 2000
    seconds: float = 15
    seed: int = 1
    fire: bool = True

    def settings(self) -> Settings:
        return Settings(
            mode=("deathmatch",), map=Map.generate(5500, 300, self.seed), port=0, bots=0
        )

    def duel_settings(self) -> Settings:
        """Nobody wins, so that every duel goes on firing for the whole run."""
        return Settings(mode=("duel",), rules=Rules(hit_points=200), port=0)


class Run(NamedTuple):
    cost: Results
    tally: dict[str, float]
    answers: tuple[Any, Any]
    """The server's, before and after."""


def run(scene: Crowd, main: Callable[..., None], *arguments: object) -> Run:
    """Load any server with the scene's players."""
    swarm = Swarm(scene.seed, scene.fire, decode=main is server_process.serve_tanksim)
    with server_process.started(main, *arguments) as server:
        idle_bytes = server.resident_bytes
        with closing(Load(server.port, swarm)) as load:
            load.join(scene.players)
            load.play(min(WARM_UP_SECONDS, scene.seconds))
            before, cpu_seconds, start = server.ask(), server.cpu_seconds, time.monotonic()
            tally = load.play(scene.seconds)
            cpu_seconds, seconds = server.cpu_seconds - cpu_seconds, time.monotonic() - start
            grown_bytes, after = server.resident_bytes - idle_bytes, server.ask()
    player_seconds = scene.players * seconds
    cost = {
        "cpu_us": 1e6 * cpu_seconds / player_seconds,
        "messages_in": tally["inputs_sent"] / player_seconds,
        "snapshots_out": tally["snapshots"] / player_seconds,
        "bytes_out": tally["bytes_received"] / player_seconds,
        "kilobytes_held": grown_bytes / scene.players / 1000,
    }
    return Run(cost, tally, (before, after))


def _snapshots(counted: dict[str, int]) -> Results:
    sent = max(counted["snapshots"], 1)
    return {
        "bytes": counted["snapshot_bytes"] / sent,
        "tanks_in_view": counted["tanks_seen"] / sent,
        "bullets_in_view": counted["bullets_seen"] / sent,
        "bytes_a_tank_in_view": counted["snapshot_bytes"] / max(counted["tanks_seen"], 1),
        "skipped": counted["snapshots_skipped"],
    }


def measure(scene: Crowd) -> Results:
    cost, tally, ((before, _), (after, ticks)) = run(
        scene, server_process.serve_tanksim, scene.settings
    )
    counted = {name: after[name] - before[name] for name in after}
    lateness, duration = np.array(ticks).T * 1000
    checks = {name: tally[name] for name in ("damaged_snapshots", "players_dropped")}
    return {
        "crowd": asdict(scene) | {"arenas": after["arenas"]},
        "a_player_a_second": {"tanksim": cost},
        "tick_ms": {"lateness": spread(lateness), "duration": spread(duration)},
        "a_snapshot": _snapshots(counted),
        "checks": checks
        | {
            "ticks_dropped": counted["ticks_dropped"],
            "longest_gap_ms": 1000 * tally["longest_gap_seconds"],
        },
    }


def compare(scene: Crowd, results: Results, peers: dict[str, Callable[..., None]]) -> Results:
    """Give each peer the same players, and have it send as many messages and bytes."""
    costs = dict(results["a_player_a_second"])
    own = costs["tanksim"]
    message_bytes = round(own["bytes_out"] / own["snapshots_out"]) - 2  # less the frame's header
    costs |= {name: run(scene, main, message_bytes).cost for name, main in peers.items()}
    ratios = {f"cpu_against_{name}": own["cpu_us"] / costs[name]["cpu_us"] for name in peers}
    return {"a_player_a_second": costs, "ratios": ratios}


def measure_duels(scene: Crowd) -> Results:
    duels = run(scene, server_process.serve_tanksim, scene.duel_settings)
    crowd = run(scene, server_process.serve_tanksim, scene.settings)
    statistics, _ = duels.answers[1]
    return {
        "duels": asdict(scene) | {"arenas": statistics["arenas"]},
        "a_player_a_second": {"duels": duels.cost, "crowd": crowd.cost},
        "checks": {name: duels.tally[name] for name in ("damaged_snapshots", "players_dropped")},
        "ratios": {
            "cpu_against_crowd": duels.cost["cpu_us"] / crowd.cost["cpu_us"],
            "kilobytes_a_duel": 2 * duels.cost["kilobytes_held"],
        },
    }
