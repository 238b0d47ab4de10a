"""The places that a map marks for modes: spawns and zones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import shapely

from tanksim.maps._points import Point, as_points

MAX_TEAM = 255
CIRCLE_CORNERS = 32

Spawn = Point | tuple[float, float, int]
"""(x, y), or (x, y, team) for one team alone."""


def with_team(spawn: Spawn) -> tuple[float, float, int]:
    return spawn if len(spawn) == 3 else (*spawn, 0)


def _checked_team(name: str, team: object) -> int:
    if not (isinstance(team, Integral) and 0 <= int(team) <= MAX_TEAM):
        raise ValueError(f"{name}: the team must be a whole number from 0 to 255, not {team!r}")
    return int(team)


def checked_spawn(name: str, spawn: Spawn) -> Spawn:
    try:
        x, y, team = with_team(spawn)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be (x, y) or (x, y, team), not {spawn!r}") from None
    ((x, y),) = as_points(name, [(x, y)]).tolist()
    return (x, y, int(team)) if _checked_team(name, team) else (x, y)


@dataclass(frozen=True)
class Zone:
    """A named area, which means whatever a mode makes of it. Team 0 is nobody's."""

    name: str
    points: Sequence[Point]
    team: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ValueError(f"a zone's name must be text, not {self.name!r}")
        points = tuple((x, y) for x, y in as_points(f"zone {self.name!r}", self.points).tolist())
        if len(points) < 3 or not shapely.Polygon(points).convex_hull.area:
            raise ValueError(f"zone {self.name!r} has no area")
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "team", _checked_team(f"zone {self.name!r}", self.team))

    @classmethod
    def circle(cls, name: str, x: float, y: float, radius: float, team: int = 0) -> Self:
        angles = [math.tau * i / CIRCLE_CORNERS for i in range(CIRCLE_CORNERS)]
        return cls(
            name, [(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles], team
        )

    @property
    def centre(self) -> Point:
        """The centroid or, in a shape that bends around that, some point inside."""
        shape = shapely.make_valid(shapely.Polygon(self.points))
        point = shape.centroid if shape.contains(shape.centroid) else shape.representative_point()
        return point.x, point.y
