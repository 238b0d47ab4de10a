"""A whole game without sockets: any mode, full of bots, with its Python hooks on the clock."""

import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tanksim import PHASES, Game, Mode
from tanksim.bench.harness import flame
from tanksim.bench.harness.hooks import HookClock
from tanksim.bench.harness.report import SERIES, Results, spread
from tanksim.bench.harness.workload import Workload
from tanksim.server.game.mode_config import ModeConfig, mode_configs

WARM_UP_SECONDS = 10
SAMPLE_TICKS = 60


@dataclass(frozen=True)
class FullGame:
    workload: Workload
    tanks: int | None = None
    """Without a number there are 500, or the most of a mode that is made for few."""
    ticks: int = 3000
    seed: int = 1

    def game(self, config: ModeConfig, mode: type[Mode]) -> Game:
        """Walls and crates start at their cap, as after a long time of play."""
        tanks = self.tanks or config.max_players
        game_map = config.setup.maps[0]
        game = Game(mode, game_map, config.rules, seed=self.seed, bots=0, max_players=tanks)
        for look in "wall", "crate":
            misses = 0
            while misses < 20:
                misses = 0 if game.world.add_box(look) else misses + 1
        for number in range(len(game.players), tanks):
            game.add_bot(1 + number % 3)
        if not mode.one_round:
            game.step(game.rules.ticks(WARM_UP_SECONDS))
        return game


def _objects(game: Game) -> Iterator[tuple[str, int]]:
    world = game.world
    looks = [prop.look for prop in world.all_props()]
    yield "tanks", len(game.players)
    yield "walls", looks.count("wall") + len(game.map.walls)
    yield "crates", looks.count("crate")
    yield "items", len(game.items)
    yield "bullets", int(np.count_nonzero(world.bullets.alive))


def _timed_ticks(game: Game, most: int) -> Iterator[list[int]]:
    """Nanoseconds: for the whole tick, for the mode, and for each phase of the step."""
    phases = np.zeros(len(PHASES), np.int64)
    for _ in range(most):
        start = time.perf_counter_ns()
        game.world.timed_step(phases)
        stepped = time.perf_counter_ns()
        game.react()
        end = time.perf_counter_ns()
        yield [end - start, end - stepped, *phases.tolist()]
        if game.is_finished:
            return


def measure(scene: FullGame, flame_graph: Path | None = None) -> Results:
    (config,) = mode_configs(scene.workload.settings(arena_size=500)).values()
    hooks = HookClock(config.mode)
    game, samples, rows = scene.game(config, hooks.mode), [], []
    hooks.take_times(0)
    with flame.sampling(os.getpid(), flame_graph):
        for tick, row in enumerate(_timed_ticks(game, scene.ticks)):
            rows.append(row)
            if tick % SAMPLE_TICKS == 0:
                samples.append(dict(_objects(game)))
    objects = {name: float(np.mean([sample[name] for sample in samples])) for name in samples[0]}
    times = dict(zip(("tick", "mode", *PHASES), np.array(rows).T / 1000, strict=True))
    return {
        "scene": scene.workload.given() | {"ticks": len(rows), "seed": scene.seed},
        "objects": objects | {"all": sum(objects.values())},
        "work": asdict(game.world.statistics()),
        "microseconds_a_tick": {name: spread(column) for name, column in times.items()},
        "hooks": hooks.take_times(len(rows)),
        "checks": {"mode_errors": game.errors},
        SERIES: {name: times[name] / 1000 for name in ("tick", "mode")},
    }
