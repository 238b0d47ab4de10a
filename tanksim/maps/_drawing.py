"""A map as a file describes it, before its shapes are checked and split."""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple, Self

from tanksim.maps._places import Spawn, SpawnAreas, Zone, with_team
from tanksim.maps._points import Point
from tanksim.maps._shapes import WallArrays


class Drawing(NamedTuple):
    """The arguments of Map."""

    width: float
    height: float
    walls: WallArrays
    spawns: Sequence[Spawn] = ()
    origin: Point = (0, 0)
    zones: Sequence[Zone] = ()
    spawn_areas: SpawnAreas = MappingProxyType({})

    def scaled(self, scale: float) -> Self:
        def times(points: Sequence[Point]) -> list[Point]:
            return [(x * scale, y * scale) for x, y in points]

        return self._replace(
            width=self.width * scale,
            height=self.height * scale,
            walls=replace(self.walls, corners=self.walls.corners * scale),
            spawns=[(x * scale, y * scale, team) for x, y, team in map(with_team, self.spawns)],
            zones=[replace(zone, points=times(zone.points)) for zone in self.zones],
            spawn_areas={index: times(points) for index, points in self.spawn_areas.items()},
            origin=times([self.origin])[0],
        )


class Reading(NamedTuple):
    """A drawing, and what a Tiled file calls its parts."""

    drawing: Drawing
    spawn_names: Sequence[str] = ()
    solid_layers: Sequence[str] = ()
