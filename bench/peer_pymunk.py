"""The `battle` scene on pymunk, for comparison.

A tick steers the tanks, fires, steps the space and removes spent bullets, through pymunk's stable
API. It is spared turrets, swept bullets, damage and respawning. Most of its time goes to calls from
Python, so `Space.step`, which is all C, is timed alone as well.
"""

import math
import time
from collections import defaultdict

import numpy as np
import pymunk

from tanksim.bench.battle import RULES, WARM_UP_TICKS, Battle, Orders, microseconds
from tanksim.bench.report import Results

SOLID = pymunk.ShapeFilter(categories=0b01)
BULLET = pymunk.ShapeFilter(categories=0b10, mask=0b01)  # bullets pass through each other
BULLET_TYPE = 1
MUZZLE = 44
FLIGHT_TICKS = RULES.ticks(RULES.bullet_range / RULES.bullet_speed)


class PymunkBattle:
    def __init__(self, scene: Battle) -> None:
        self.space = pymunk.Space()
        self.space.on_collision(BULLET_TYPE, begin=self._on_hit)
        self.bullets: dict[pymunk.Shape, pymunk.Body] = {}
        self.spent: defaultdict[int, list[pymunk.Shape]] = defaultdict(list)  # by tick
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
        shape.filter, shape.collision_type = BULLET, BULLET_TYPE
        self.space.add(body, shape)
        self.bullets[shape] = body
        self.spent[self.tick + FLIGHT_TICKS].append(shape)

    def _on_hit(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        arbiter.process_collision = False
        self.spent[self.tick].append(arbiter.shapes[0])

    def play(self, orders: Orders) -> int:
        """Returns the nanoseconds that `Space.step` took."""
        self.tick += 1
        speed, turns = RULES.tank_speed, (orders.steer * RULES.turn_rate).tolist()
        for tank, turn in zip(self.tanks, turns, strict=True):
            heading = tank.angle
            tank.velocity = speed * math.cos(heading), speed * math.sin(heading)
            tank.angular_velocity = turn
        for index in np.flatnonzero(orders.fire & (self.loaded_at <= self.tick)).tolist():
            self.loaded_at[index] = self.tick + RULES.ticks(RULES.reload_seconds)
            self._fire(self.tanks[index], orders.aim[index])
        start = time.perf_counter_ns()
        self.space.step(1 / RULES.tick_rate)
        elapsed = time.perf_counter_ns() - start
        for shape in self.bullets.keys() & self.spent.pop(self.tick, ()):
            self.space.remove(self.bullets.pop(shape), shape)
        return elapsed


def compare(scene: Battle, own_median: float) -> Results:
    battle, ticks, steps, bullets = PymunkBattle(scene), [], [], []
    for orders in scene.orders():
        start = time.perf_counter_ns()
        steps.append(battle.play(orders))
        ticks.append(time.perf_counter_ns() - start)
        bullets.append(len(battle.bullets))
    times = {"tick": microseconds(ticks), "step_alone": microseconds(steps)}
    return {
        "pymunk_work": {"bullets_in_flight": float(np.mean(bullets[WARM_UP_TICKS:]))},
        "pymunk_microseconds_a_tick": times,
        "times_as_fast_as_pymunk": {name: row["p50"] / own_median for name, row in times.items()},
    }
