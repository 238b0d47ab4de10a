"""A map as a file describes it, before its shapes are checked and split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from tanksim._points import Point
from tanksim.maps._places import Spawn, Zone
from tanksim.maps._shapes import Wall


class Drawing(NamedTuple):
    """The arguments of Map."""

    width: float
    height: float
    walls: Sequence[Wall]
    spawns: Sequence[Spawn] = ()
    origin: Point = (0, 0)
    zones: Sequence[Zone] = ()

    def scaled(self, scale: float) -> Self:
        def times(points: Sequence[Point]) -> list[Point]:
            return [(x * scale, y * scale) for x, y in points]

        return self._replace(
            width=self.width * scale,
            height=self.height * scale,
            walls=[replace(wall, points=times(wall.points)) for wall in self.walls],
            spawns=[(spawn[0] * scale, spawn[1] * scale, (*spawn, 0)[2]) for spawn in self.spawns],
            zones=[replace(zone, points=times(zone.points)) for zone in self.zones],
            origin=times([self.origin])[0],
        )


class Reading(NamedTuple):
    """A drawing, and what a Tiled file calls its parts."""

    drawing: Drawing
    spawn_names: Sequence[str] = ()
    solid_layers: Sequence[str] = ()
