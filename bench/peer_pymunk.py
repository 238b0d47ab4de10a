"""The `battle` scene on pymunk, for comparison.

Only `Space.step` is timed. Steering the tanks, firing, and removing spent bullets happen in Python
off the clock, and pymunk is spared turrets, damage and respawning, so the ratio errs in its favour.
"""

import math
import time

import numpy as np
import pymunk

from tanksim.bench.battle import RULES, WARM_UP_TICKS, Battle, Orders, microseconds
from tanksim.bench.report import Results

SOLID = pymunk.ShapeFilter(categories=0b01)
BULLET = pymunk.ShapeFilter(categories=0b10, mask=0b01)  # bullets pass through each other
MUZZLE = 44


class PymunkBattle:
    def __init__(self, scene: Battle) -> None:
        self.space = pymunk.Space()
        self.bullets: dict[pymunk.Shape, int] = {}  # and the tick on which each is spent
        self.tick = 0
        side = scene.map.width
        corners = [(0.0, 0.0), (side, 0.0), (side, side), (0.0, side)]
        ground = self.space.static_body
        edges = [pymunk.Segment(ground, corners[i - 1], corners[i], 2) for i in range(4)]
        for shape in *edges, *(pymunk.Poly(ground, wall.points) for wall in scene.map.walls):
            shape.filter = SOLID
            self.space.add(shape)
        self.tanks = [self._add_tank(t.x, t.y, t.heading) for t in scene.world().all_tanks()]
        self.loaded_at = np.zeros(scene.tanks, int)

    def _add_tank(self, x: float, y: float, heading: float) -> pymunk.Body:
        body = pymunk.Body(1, pymunk.moment_for_box(1, (60, 40)))
        body.position, body.angle = (x, y), heading
        hull = pymunk.Poly.create_box(body, (60, 40))
        hull.filter = SOLID
        self.space.add(body, hull)
        return body

    def _fire(self, tank: pymunk.Body, aim: float) -> None:
        forward = pymunk.Vec2d(math.cos(aim), math.sin(aim))
        body = pymunk.Body(0.001, math.inf)
        body.position = tank.position + forward * MUZZLE
        body.velocity = forward * RULES.bullet_speed
        shape = pymunk.Circle(body, 1)
        shape.filter = BULLET
        self.space.add(body, shape)
        self.bullets[shape] = self.tick + RULES.ticks(RULES.bullet_range / RULES.bullet_speed)

    def _remove_spent_bullets(self) -> None:
        for shape, last_tick in list(self.bullets.items()):
            assert shape.body is not None
            has_hit = abs(shape.body.velocity.length - RULES.bullet_speed) > 1
            if has_hit or self.tick >= last_tick:
                self.space.remove(shape.body, shape)
                del self.bullets[shape]

    def step(self, orders: Orders) -> int:
        """Returns the nanoseconds that pymunk itself took."""
        self.tick += 1
        for tank, steer in zip(self.tanks, orders.steer.tolist(), strict=True):
            tank.velocity = tank.rotation_vector * RULES.tank_speed
            tank.angular_velocity = steer * RULES.turn_rate
        for index in np.flatnonzero(orders.fire & (self.loaded_at <= self.tick)).tolist():
            self.loaded_at[index] = self.tick + RULES.ticks(RULES.reload_seconds)
            self._fire(self.tanks[index], orders.aim[index])
        start = time.perf_counter_ns()
        self.space.step(1 / RULES.tick_rate)
        elapsed = time.perf_counter_ns() - start
        self._remove_spent_bullets()
        return elapsed


def _run(scene: Battle, *, spatial_hash: bool) -> Results:
    battle, times, bullets = PymunkBattle(scene), [], []
    if spatial_hash:
        battle.space.use_spatial_hash(100, 10 * (2 * scene.tanks + len(scene.map.walls)))
    for orders in scene.orders():
        times.append(battle.step(orders))
        bullets.append(len(battle.bullets))
    return microseconds(times) | {"bullets_in_flight": float(np.mean(bullets[WARM_UP_TICKS:]))}


def compare(scene: Battle, own_median: float) -> Results:
    """Runs both of pymunk's broad phases, and takes the ratio against the faster."""
    runs = {"tree": _run(scene, spatial_hash=False), "hash": _run(scene, spatial_hash=True)}
    return {
        "pymunk_microseconds_a_tick": runs,
        "ratios": {
            "times_as_fast_as_pymunk": min(run["p50"] for run in runs.values()) / own_median
        },
    }
