"""A map as a file describes it, before its shapes are checked and split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from tanksim._points import Point
from tanksim.maps._shapes import Wall


class Drawing(NamedTuple):
    """The arguments of Map."""

    width: float
    height: float
    walls: Sequence[Wall]
    spawns: Sequence[Point] = ()
    origin: Point = (0, 0)

    def scaled(self, scale: float) -> Self:
        def times(points: Sequence[Point]) -> list[Point]:
            return [(x * scale, y * scale) for x, y in points]

        return self._replace(
            width=self.width * scale,
            height=self.height * scale,
            walls=[replace(wall, points=times(wall.points)) for wall in self.walls],
            spawns=times(self.spawns),
            origin=times([self.origin])[0],
        )
