"""The `crowd` scene: a real server, and players on loopback who all drive, aim and fire."""

import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tanksim import Map, Rules
from tanksim.bench.harness import extras, flame, server_process
from tanksim.bench.harness.databases import scratch_database
from tanksim.bench.harness.report import SERIES, Results, spread
from tanksim.bench.harness.server_process import Reading, ServerProcess, serve_tanksim
from tanksim.bench.harness.workload import Workload
from tanksim.bench.network._load import Swarm
from tanksim.bench.network.load import LOOPBACK, Load
from tanksim.server import Settings

WARM_UP_SECONDS = 3


@dataclass(frozen=True)
class Crowd:
    players: int = 2000
    seconds: float = 15
    seed: int = 1
    fire: bool = True
    leavers_a_second: float = 0
    """Each is replaced at once."""
    tls: bool = False
    format: str = "binary"
    db: str | None = None
    """As for `tanksim serve`, whose default is SQLite too."""
    workload: Workload = field(default_factory=Workload)

    def settings(self) -> Settings:
        return self.workload.settings(
            mode="deathmatch",
            map=Map.generate(5500, 300, self.seed),
            port=0,
            bots=None if self.workload.mode else 0,
            max_connections=10**6,
            max_arenas=10**6,
            max_json_clients=10_000,
        )

    def duel_settings(self) -> Settings:
        """Nobody wins, so that every duel goes on firing for the whole run."""
        return Settings(mode=("duel",), rules=Rules(hit_points=200), port=0)

    def description(self) -> Results:
        fields = asdict(self) | {"db": (self.db or "sqlite").partition(":")[0]}  # no password
        del fields["workload"]
        return self.workload.given() | fields


class Run(NamedTuple):
    cost: Results
    """For one player, each second."""
    tally: dict[str, float]
    before: Reading
    after: Reading

    def counted(self, name: str) -> int:
        return self.after.statistics[name] - self.before.statistics[name]


class Trial:
    """A server that is still empty, and the scene's players."""

    def __init__(self, scene: Crowd, server: ServerProcess, load: Load) -> None:
        self._scene, self.server, self.load = scene, server, load
        self._idle_bytes = 0

    def fill(self) -> None:
        self._idle_bytes = self.server.resident_bytes
        self.load.join(self._scene.players)
        self.load.play(min(WARM_UP_SECONDS, self._scene.seconds))

    def run(self, flame_graph: Path | None = None) -> Run:
        self.fill()
        return self.timed(self._scene.seconds, flame_graph)

    def timed(self, seconds: float, flame_graph: Path | None = None) -> Run:
        scene, server = self._scene, self.server
        with flame.sampling(server.pid, flame_graph):
            before, start = server.ask(), time.perf_counter()
            cpu_seconds, database_seconds = server.cpu_seconds, server.childrens_cpu_seconds
            tally = self.load.play(seconds, scene.leavers_a_second)
            cpu_seconds, seconds = server.cpu_seconds - cpu_seconds, time.perf_counter() - start
            database_seconds = server.childrens_cpu_seconds - database_seconds
            grown_bytes, after = server.resident_bytes - self._idle_bytes, server.ask()
        player_seconds = scene.players * seconds
        cost = {
            "players": scene.players,
            "cpu_us": 1e6 * (cpu_seconds + database_seconds) / player_seconds,
            "of_that_keeper": 1e6 * database_seconds / player_seconds,
            "messages_in": tally["inputs_sent"] / player_seconds,
            "snapshots_out": tally["snapshots"] / player_seconds,
            "bytes_out": tally["bytes_received"] / player_seconds,
            "kilobytes_held": grown_bytes / scene.players / 1000,
        }
        return Run(cost, tally, before, after)


@contextmanager
def trial_of(
    scene: Crowd, main: Callable[..., None], argument: object, tls: ssl.SSLContext | None = None
) -> Iterator[Trial]:
    swarm = Swarm(scene.seed, scene.fire, main is serve_tanksim, scene.format == "json")
    with (
        server_process.started(main, argument) as server,
        closing(Load(server.port, swarm, tls)) as load,
    ):
        yield Trial(scene, server, load)


def _changed(settings: Callable[[], Settings], **changes: object) -> Settings:
    return settings().replace(**changes)


@contextmanager
def trial(scene: Crowd, settings: Callable[[], Settings]) -> Iterator[Trial]:
    """`settings` is called in the server's process, as a map cannot be sent there."""
    with ExitStack() as stack:
        db, tls, certificate = stack.enter_context(scratch_database(scene.db)), None, None
        if scene.tls:
            authority, tls = extras.module("trustme").CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            authority.configure_trust(tls)
            pem = authority.issue_cert(LOOPBACK).private_key_and_cert_chain_pem
            certificate = stack.enter_context(pem.tempfile())
        changed = partial(_changed, settings, db=db, tls_cert=certificate)
        yield stack.enter_context(trial_of(scene, serve_tanksim, changed, tls))


def run(scene: Crowd, settings: Callable[[], Settings]) -> Run:
    with trial(scene, settings) as started:
        return started.run()


def checks(done: Run) -> Results:
    return {
        "damaged_snapshots": done.tally["damaged_snapshots"],
        "players_dropped": done.tally["players_dropped"],
        "mode_errors": done.after.statistics["mode_errors"],
        "ticks_dropped": done.counted("ticks_dropped"),
        "ticks_overloaded": done.counted("ticks_overloaded"),
        "longest_gap_ms": 1000 * done.tally["longest_gap_seconds"],
    }


def _snapshots(done: Run) -> Results:
    sent, size = max(done.counted("snapshots"), 1), done.counted("snapshot_bytes")
    return {
        "bytes": size / sent,
        "tanks_in_view": done.counted("tanks_seen") / sent,
        "bullets_in_view": done.counted("bullets_seen") / sent,
        "bytes_a_tank_in_view": size / max(done.counted("tanks_seen"), 1),
        "skipped": done.counted("snapshots_skipped"),
    }


def _phases(done: Run) -> Results:
    """The tick loop's, then the rest of the tick, what the node did between ticks, and storage."""
    seconds = len(done.after.ticks) / done.after.statistics["tick_rate"]
    player_seconds = done.cost["players"] * seconds
    phases = {k: ns / 1000 / player_seconds for k, ns in done.after.phase_nanoseconds.items()}
    whole = 1e6 * sum(duration for *_, duration in done.after.ticks) / player_seconds
    database = done.cost["of_that_keeper"]
    between = max(done.cost["cpu_us"] - database - whole, 0)
    return phases | {"news": whole - sum(phases.values()), "between": between, "keeper": database}


def results_of(scene: Crowd, done: Run) -> Results:
    _, lateness, duration = np.array(done.after.ticks).T * 1000
    return {
        "scene": scene.description() | {"arenas": done.after.statistics["arenas"]},
        "a_player_a_second": {"tanksim": done.cost},
        "us_a_player_a_second": _phases(done),
        "hooks": done.after.hooks,
        "tick_ms": {"lateness": spread(lateness), "duration": spread(duration)},
        **({"a_snapshot": _snapshots(done)} if scene.format == "binary" else {}),
        "checks": checks(done),
        SERIES: {"duration": duration, "lateness": lateness},
    }


def measure(scene: Crowd, flame_graph: Path | None = None) -> Results:
    with trial(scene, scene.settings) as started:
        return results_of(scene, started.run(flame_graph))


def measure_duels(scene: Crowd) -> Results:
    duels, crowd = run(scene, scene.duel_settings), run(scene, scene.settings)
    return {
        "scene": scene.description() | {"arenas": duels.after.statistics["arenas"]},
        "a_player_a_second": {"duels": duels.cost, "crowd": crowd.cost},
        "checks": checks(duels),
        "ratios": {
            "cpu_against_crowd": duels.cost["cpu_us"] / crowd.cost["cpu_us"],
            "kilobytes_a_duel": 2 * duels.cost["kilobytes_held"],
        },
    }
