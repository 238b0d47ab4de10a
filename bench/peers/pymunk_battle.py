"""The `battle` scene on pymunk, through its stable API."""

import math

import pymunk

from tanksim.bench.peers.engine import BULLET, MUZZLE, SOLID, Engine, Point
from tanksim.bench.simulation.battle import Battle

SOLID_FILTER = pymunk.ShapeFilter(categories=SOLID)
BULLET_FILTER = pymunk.ShapeFilter(categories=BULLET, mask=SOLID)


class Peer(Engine):
    def __init__(self, scene: Battle) -> None:
        self._space = pymunk.Space()
        self._space.on_collision(BULLET, begin=self._on_hit)
        self._tanks: list[pymunk.Body] = []
        self._bullets: dict[int, tuple[pymunk.Body, pymunk.Shape]] = {}
        self._touched: list[int] = []
        super().__init__(scene)

    def _add_solid(self, shape: pymunk.Shape, *body: pymunk.Body) -> None:
        shape.filter = SOLID_FILTER
        self._space.add(*body, shape)

    def add_edge(self, start: Point, end: Point) -> None:
        self._add_solid(pymunk.Segment(self._space.static_body, start, end, 2))

    def add_wall(self, points: list[Point]) -> None:
        self._add_solid(pymunk.Poly(self._space.static_body, points))

    def add_tank(self, at: Point, heading: float) -> None:
        body = pymunk.Body(1, pymunk.moment_for_box(1, (60, 40)))
        body.position, body.angle = at, heading
        self._add_solid(pymunk.Poly.create_box(body, (60, 40)), body)
        self._tanks.append(body)

    def drive(self, speed: float, turn_rates: list[float]) -> None:
        for tank, turn_rate in zip(self._tanks, turn_rates, strict=True):
            heading = tank.angle
            tank.velocity = speed * math.cos(heading), speed * math.sin(heading)
            tank.angular_velocity = turn_rate

    def fire(self, bullet: int, tank: int, forward: Point) -> None:
        body, way = pymunk.Body(0.001, math.inf), pymunk.Vec2d(*forward)
        body.position = self._tanks[tank].position + way * MUZZLE
        body.velocity = way * self.rules.bullet_speed
        shape = pymunk.Circle(body, 1)
        shape.filter, shape.collision_type, shape.number = BULLET_FILTER, BULLET, bullet
        self._space.add(body, shape)
        self._bullets[bullet] = body, shape

    def _on_hit(self, arbiter: pymunk.Arbiter, *_: object) -> None:
        arbiter.process_collision = False
        self._touched.append(arbiter.shapes[0].number)

    def step(self, seconds: float) -> None:
        self._space.step(seconds)

    def take_hits(self) -> list[int]:
        touched, self._touched = self._touched, []
        return touched

    def remove(self, bullet: int) -> None:
        self._space.remove(*self._bullets.pop(bullet))
