"""The `battle` scene: tanks that always drive, turn and fire among scattered boxes."""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tanksim import PHASES, Map, Rules, World
from tanksim.bench.report import Results, spread

# Respawning at once keeps every tank driving. This reload keeps about a bullet a tank in flight.
RULES = Rules(respawn_seconds=0, reload_seconds=0.65)
WARM_UP_TICKS = 120
ORDER_TICKS = 30  # between two changes of course
AREA_PER_TANK = 11_000**2 / 500
AREA_PER_WALL = 11_000**2 / 1200


class Orders(NamedTuple):
    """What every tank is to do on one tick. Peers are given the same."""

    steer: NDArray[np.float64]
    aim: NDArray[np.float64]
    fire: NDArray[np.bool_]


@dataclass(frozen=True)
class Battle:
    tanks: int = 500
    ticks: int = 3000
    seed: int = 1
    size: float | None = None
    """The side of the map. Without one, tanks are as dense as 500 on 11,000 units."""

    @cached_property
    def map(self) -> Map:
        side = self.size or max(math.sqrt(self.tanks * AREA_PER_TANK), 400)
        return Map.generate(side, round(side**2 / AREA_PER_WALL), self.seed)

    def world(self) -> World:
        world = World(self.map, RULES, max_tanks=self.tanks, seed=self.seed)
        for _ in range(self.tanks):
            world.add_tank()
        world.controls.throttle[:] = 1
        return world

    def orders(self) -> Iterator[Orders]:
        """One for each tick, warm-up included. Tanks take turns to change course and to fire."""
        random = np.random.default_rng(self.seed)
        steer, aim = random.uniform(-1, 1, (2, self.tanks))
        first_shot = random.integers(RULES.ticks(RULES.reload_seconds), size=self.tanks)
        for tick in range(WARM_UP_TICKS + self.ticks):
            turning = steer[tick % ORDER_TICKS :: ORDER_TICKS]
            turning[:] = random.uniform(-1, 1, len(turning))
            aim -= steer / 20
            yield Orders(steer, aim, first_shot <= tick)

    def play(self, world: World) -> Iterator[None]:
        """Sets the controls for each tick, then lets the caller step."""
        controls = world.controls
        for orders in self.orders():
            controls.steer[:], controls.aim[:], controls.fire[:] = orders
            yield


def microseconds(nanoseconds: NDArray[np.int64] | list[int]) -> dict[str, float]:
    return spread(np.asarray(nanoseconds)[WARM_UP_TICKS:] / 1000)


def _time_steps(scene: Battle) -> tuple[list[int], int]:
    world, times = scene.world(), []
    for _ in scene.play(world):
        start = time.perf_counter_ns()
        world.step()
        times.append(time.perf_counter_ns() - start)
    return times, world.checksum()


def _time_phases(scene: Battle) -> tuple[NDArray[np.int64], Results]:
    """The same battle again, so that neither these clocks nor the counting slow the first."""
    world, times = scene.world(), np.zeros((WARM_UP_TICKS + scene.ticks, len(PHASES)), np.int64)
    bullets, driving = [], []
    for tick, _ in enumerate(scene.play(world)):
        world.timed_step(times[tick])
        if tick % ORDER_TICKS == 0 and tick >= WARM_UP_TICKS:
            bullets.append(np.count_nonzero(world.bullets.alive))
            driving.append(np.count_nonzero(world.tanks.alive))
    work = {"tanks_alive": float(np.mean(driving)), "bullets_in_flight": float(np.mean(bullets))}
    return times, work | asdict(world.statistics())


def measure(scene: Battle) -> Results:
    steps, checksum = _time_steps(scene)
    phases, work = _time_phases(scene)
    by_phase = {name: microseconds(phases[:, index]) for index, name in enumerate(PHASES)}
    sizes = {"size": scene.map.width, "walls": len(scene.map.walls)}
    return {
        "battle": asdict(scene) | sizes | {"checksum": f"{checksum:016x}"},
        "work": work,
        "microseconds_a_tick": {"step": microseconds(steps)} | by_phase,
    }
