"""A whole game without sockets: any mode, full of bots, with its Python hooks on the clock."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from tanksim import PHASES, Game, Map, Rules
from tanksim.bench.report import Results, spread

WARM_UP_SECONDS = 10
SAMPLE_TICKS = 60


@dataclass(frozen=True)
class FullGame:
    mode: str = "stars"
    bots: int = 500
    ticks: int = 3000
    seed: int = 1
    map: str | None = None
    rules: str | None = None

    def game(self) -> Game:
        """Walls and crates start at their cap, as after a long time of play."""
        arena = Map.load(self.map) if self.map else None
        rules = Rules.load(self.rules) if self.rules else None
        game = Game(self.mode, arena, rules, seed=self.seed, bots=0, max_players=self.bots)
        for look in "wall", "crate":
            misses = 0
            while misses < 20:
                misses = 0 if game.world.add_box(look) else misses + 1
        for number in range(self.bots):
            game.add_bot(1 + number % 3)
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


def measure(scene: FullGame) -> Results:
    game, samples = scene.game(), []
    times = np.zeros((scene.ticks, len(PHASES) + 2), np.int64)
    for tick, row in enumerate(times):
        phases = row[2:]
        start = time.perf_counter_ns()
        game.world.timed_step(phases)
        stepped = time.perf_counter_ns()
        game.react()
        end = time.perf_counter_ns()
        row[:2] = end - start, end - stepped
        if tick % SAMPLE_TICKS == 0:
            samples.append(dict(_objects(game)))
    objects = {name: float(np.mean([sample[name] for sample in samples])) for name in samples[0]}
    names = "tick", "mode", *PHASES
    return {
        "game": asdict(scene) | {"mode_errors": game.errors},
        "objects": objects | {"all": sum(objects.values())},
        "work": asdict(game.world.statistics()),
        "microseconds_a_tick": {name: spread(times[:, i] / 1000) for i, name in enumerate(names)},
    }
