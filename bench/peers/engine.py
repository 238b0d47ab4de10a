"""The `battle` scene on a general physics engine.

A tick steers the tanks, fires, steps and removes spent bullets. The engine is spared turrets, swept
bullets, damage and respawning. Most of its time goes to calls from Python, so its step, which is
all C, is timed alone as well.
"""

import math
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from tanksim.bench.harness.report import Results
from tanksim.bench.simulation.battle import WARM_UP_TICKS, Battle, Orders, microseconds

Point = tuple[float, float]

MUZZLE = 44
SOLID, BULLET = 0b01, 0b10  # bullets pass through each other


class Engine(ABC):
    """Bullets are known by their numbers."""

    def __init__(self, scene: Battle) -> None:
        self._scene, self.rules = scene, scene.rules
        self._loaded_at = np.zeros(scene.tanks, int)
        self._numbers = count(1)
        self._flying: set[int] = set()
        self._spent_at: defaultdict[int, list[int]] = defaultdict(list)
        self._hits = 0
        (left, top), game_map = scene.map.origin, scene.map
        right, bottom = left + game_map.width, top + game_map.height
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        for i in range(4):
            self.add_edge(corners[i - 1], corners[i])
        for wall in game_map.walls:
            self.add_wall(list(wall.points))
        for tank in scene.world().all_tanks():
            self.add_tank((tank.x, tank.y), tank.heading)

    @abstractmethod
    def add_edge(self, start: Point, end: Point) -> None: ...

    @abstractmethod
    def add_wall(self, points: list[Point]) -> None: ...

    @abstractmethod
    def add_tank(self, at: Point, heading: float) -> None: ...

    @abstractmethod
    def drive(self, speed: float, turn_rates: list[float]) -> None: ...

    @abstractmethod
    def fire(self, bullet: int, tank: int, forward: Point) -> None: ...

    @abstractmethod
    def step(self, seconds: float) -> None: ...

    @abstractmethod
    def take_hits(self) -> Iterable[int]:
        """The bullets that touched something in the last step."""

    @abstractmethod
    def remove(self, bullet: int) -> None: ...

    def _fire_guns(self, tick: int, orders: Orders) -> None:
        rules = self.rules
        loaded_at = tick + rules.ticks(rules.reload_seconds)
        spent = self._spent_at[tick + rules.ticks(rules.bullet_range / rules.bullet_speed)]
        for tank in np.flatnonzero(orders.fire & (self._loaded_at <= tick)).tolist():
            self._loaded_at[tank], aim, bullet = loaded_at, orders.aim[tank], next(self._numbers)
            self.fire(bullet, tank, (math.cos(aim), math.sin(aim)))
            self._flying.add(bullet)
            spent.append(bullet)

    def _play(self, tick: int, orders: Orders) -> int:
        """Returns the nanoseconds that the step took."""
        self.drive(self.rules.tank_speed, (orders.steer * self.rules.turn_rate).tolist())
        self._fire_guns(tick, orders)
        start = time.perf_counter_ns()
        self.step(1 / self.rules.tick_rate)
        elapsed = time.perf_counter_ns() - start
        hits = self._flying.intersection(self.take_hits())
        self._hits += len(hits)
        for bullet in hits | self._flying.intersection(self._spent_at.pop(tick, ())):
            self._flying.remove(bullet)
            self.remove(bullet)
        return elapsed

    def measure(self, own_microseconds: float) -> Results:
        ticks, steps, bullets = [], [], []
        for tick, orders in enumerate(self._scene.orders()):
            start = time.perf_counter_ns()
            steps.append(self._play(tick, orders))
            ticks.append(time.perf_counter_ns() - start)
            bullets.append(len(self._flying))
        whole, alone = microseconds(ticks)["p50"], microseconds(steps)["p50"]
        return {
            "tick_us": whole,
            "times_ours": whole / own_microseconds,
            "step_alone_us": alone,
            "step_alone_times_ours": alone / own_microseconds,
            "bullets_in_flight": float(np.mean(bullets[WARM_UP_TICKS:])),
            "bullets_stopped": self._hits,
        }
