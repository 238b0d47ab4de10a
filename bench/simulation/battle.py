"""The `battle` scene: tanks that always drive, turn and fire among scattered boxes."""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tanksim import PHASES, Map, Rules, World
from tanksim.bench.harness import flame
from tanksim.bench.harness.report import SERIES, Results, spread
from tanksim.bench.harness.workload import Workload
from tanksim.bench.simulation.kits_and_bodies import add_balls, deal_kits
from tanksim.server.game.mode_config import chosen_map

# Respawning at once keeps every tank driving. This reload keeps about a bullet a tank in flight.
RULES = Rules(respawn_seconds=0, reload_seconds=0.65)
WARM_UP_TICKS = 120
ORDER_TICKS = 30  # between two changes of course
AREA_PER_TANK = 11_000**2 / 500
AREA_PER_WALL = 11_000**2 / 1200
DENSE_SIDE = 2460  # twenty times the density of tanks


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
    workload: Workload = field(default_factory=Workload)
    kits: int = 0
    bodies: int = 0

    @cached_property
    def rules(self) -> Rules:
        rules = RULES.overridden_by(self.workload.settings().rules or RULES)
        return rules.replace(max_bodies=self.bodies) if self.bodies > rules.max_bodies else rules

    @cached_property
    def map(self) -> Map:
        if given := chosen_map(self.workload.settings()):
            return given
        side = self.size or max(math.sqrt(self.tanks * AREA_PER_TANK), 400)
        return Map.generate(side, round(side**2 / AREA_PER_WALL), self.seed)

    def world(self) -> World:
        world = World(self.map, self.rules, max_tanks=self.tanks, seed=self.seed)
        for _ in range(self.tanks):
            world.add_tank()
        deal_kits(world, self.kits, self.seed)
        add_balls(world, self.bodies, self.seed)
        world.controls.throttle[:] = 1
        return world

    def orders(self) -> Iterator[Orders]:
        """One for each tick, warm-up included. Tanks take turns to change course and to fire."""
        random = np.random.default_rng(self.seed)
        steer, aim = random.uniform(-1, 1, (2, self.tanks))
        first_shot = random.integers(
            self.rules.ticks(self.rules.reload_seconds) or 1, size=self.tanks
        )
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


def _time_steps(scene: Battle, flame_graph: Path | None = None) -> tuple[list[int], World]:
    world, times = scene.world(), []
    with flame.sampling(os.getpid(), flame_graph):
        for _ in scene.play(world):
            start = time.perf_counter_ns()
            world.step()
            times.append(time.perf_counter_ns() - start)
    return times, world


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
    if scene.bodies:
        work["bodies_moving"] = sum(bool(body.vx or body.vy) for body in world.all_bodies())
    return times, work | asdict(world.statistics())


def measure(scene: Battle, flame_graph: Path | None = None) -> Results:
    steps, world = _time_steps(scene, flame_graph)
    phases, work = _time_phases(scene)
    by_phase = {name: microseconds(phases[:, index]) for index, name in enumerate(PHASES)}
    sizes = {"tanks": scene.tanks, "size": scene.map.width, "walls": len(scene.map.walls)}
    sizes |= {name: count for name in ("kits", "bodies") if (count := getattr(scene, name))}
    return {
        "scene": scene.workload.given() | sizes | {"ticks": scene.ticks, "seed": scene.seed},
        "work": work | {"checksum": f"{world.checksum():016x}"},
        "microseconds_a_tick": {"step": microseconds(steps)} | by_phase,
        SERIES: {"step": np.array(steps[WARM_UP_TICKS:]) / 1e6},
    }


def _row(scene: Battle) -> Results:
    steps, world = _time_steps(scene)
    times, work = microseconds(steps), world.statistics()
    tank_seconds = scene.tanks * len(steps) / scene.rules.tick_rate
    return {
        "tanks": scene.tanks,
        "p50_us": times["p50"],
        "p99_us": times["p99"],
        "ns_a_tank": 1000 * times["p50"] / scene.tanks,
        "bullets_a_tank": np.count_nonzero(world.bullets.alive) / scene.tanks,
        "hits_a_tank_a_second": work.hits / tank_seconds,
        "contacts_a_tank_a_second": work.contacts / tank_seconds,
    }


def measure_scaling(scene: Battle, counts: list[int]) -> Results:
    """Several sizes at one density, and then the usual number of tanks on a crowded map."""
    sizes = {f"{tanks}_tanks": _row(replace(scene, tanks=tanks)) for tanks in sorted(counts)}
    usual, dense = _row(scene), _row(replace(scene, size=DENSE_SIDE))
    costs = [row["ns_a_tank"] for row in sizes.values()]
    return {
        "scene": {"ticks": scene.ticks, "seed": scene.seed},
        "sizes": sizes,
        "densities": {"usual": usual, "dense": dense},
        "ratios": {
            "a_tank_among_most_to_fewest": costs[-1] / costs[0],
            "dense_to_usual": dense["p50_us"] / usual["p50_us"],
        },
    }
