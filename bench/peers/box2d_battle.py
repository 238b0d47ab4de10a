"""The `battle` scene on Box2D 3, at its cheapest: one sub-step, and no continuous collision."""

import math
from collections.abc import Iterator

import pyb2d3 as b2

from tanksim.bench.peers.engine import BULLET, MUZZLE, SOLID, Engine, Point
from tanksim.bench.simulation.battle import Battle

UNITS_A_METRE = 20  # Box2D's tolerances are tuned for bodies of a few metres
MOST_CORNERS = 8


def _metres(point: Point) -> Point:
    return point[0] / UNITS_A_METRE, point[1] / UNITS_A_METRE


class Peer(Engine):
    def __init__(self, scene: Battle) -> None:
        self._world = b2.World(gravity=(0, 0))
        self._world.continuous_enabled = False
        self._ground = self._world.create_static_body()
        frictionless = b2.surface_material(friction=0)
        self._solid = b2.shape_def(
            material=frictionless, filter=b2.make_filter(category_bits=SOLID)
        )
        self._shell = b2.shape_def(
            filter=b2.make_filter(category_bits=BULLET, mask_bits=SOLID), enable_contact_events=True
        )
        self._tanks: list[b2.Body] = []
        self._bullets: dict[int, b2.Body] = {}
        super().__init__(scene)

    def add_edge(self, start: Point, end: Point) -> None:
        self._ground.create_shape(self._solid, b2.segment(_metres(start), _metres(end)))

    def add_wall(self, points: list[Point]) -> None:
        if len(points) > MOST_CORNERS:
            raise ValueError(f"--peers: Box2D takes no wall with over {MOST_CORNERS} corners")
        self._ground.create_shape(self._solid, b2.polygon([*map(_metres, points)]))

    def add_tank(self, at: Point, heading: float) -> None:
        body = self._world.create_dynamic_body(position=_metres(at), rotation=heading)
        body.create_shape(self._solid, b2.box(*_metres((30, 20))))
        self._tanks.append(body)

    def drive(self, speed: float, turn_rates: list[float]) -> None:
        speed /= UNITS_A_METRE
        for tank, turn_rate in zip(self._tanks, turn_rates, strict=True):
            heading = tank.angle
            tank.linear_velocity = speed * math.cos(heading), speed * math.sin(heading)
            tank.angular_velocity = turn_rate

    def fire(self, bullet: int, tank: int, forward: Point) -> None:
        (x, y), (dx, dy) = self._tanks[tank].position, _metres(forward)
        body = self._bullets[bullet] = self._world.create_dynamic_body(
            position=(x + dx * MUZZLE, y + dy * MUZZLE),
            linear_velocity=(dx * self.rules.bullet_speed, dy * self.rules.bullet_speed),
        )
        self._shell.user_data = bullet
        body.create_shape(self._shell, b2.circle(radius=1 / UNITS_A_METRE))

    def step(self, seconds: float) -> None:
        self._world.step(seconds, 1)

    def take_hits(self) -> Iterator[int]:
        for event in self._world.get_contact_events().begin_events():
            yield event.shape_a.user_data or event.shape_b.user_data

    def remove(self, bullet: int) -> None:
        self._bullets.pop(bullet).destroy()
