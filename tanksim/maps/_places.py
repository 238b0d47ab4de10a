"""The places that a map marks for modes: spawns and zones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Self

import shapely

from tanksim._util.untrusted_files import check_count
from tanksim.maps._points import Point, as_points
from tanksim.maps._shapes import MAX_WALL_CORNERS

MAX_TEAM = 255
MAX_SPAWNS, MAX_ZONES = 1_000_000, 500_000
CIRCLE_CORNERS = 32

Spawn = Point | tuple[float, float, int]
"""(x, y), or (x, y, team) for one team alone."""

SpawnAreas = Mapping[int, Sequence[Point]]
"""Outlines, by the index of their spawn."""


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


def check_place_counts(spawns: int, zones: int) -> None:
    check_count(spawns, MAX_SPAWNS, "spawns")
    check_count(zones, MAX_ZONES, "zones")


def _checked_outline(name: str, points: Sequence[Point]) -> tuple[Point, ...]:
    corners = as_points(name, points)
    if len(corners) < 3 or not shapely.Polygon(corners).convex_hull.area:
        raise ValueError(f"{name} has no area")
    return tuple((x, y) for x, y in corners.tolist())


def checked_spawn_areas(areas: SpawnAreas, spawn_count: int) -> dict[int, Sequence[Point]]:
    if not isinstance(areas, Mapping):
        raise ValueError(f"spawn_areas must be a dict of outlines, not {areas!r:.60}")
    checked: dict[int, Sequence[Point]] = {}
    for index, points in areas.items():
        if index not in range(spawn_count):
            raise ValueError(f"spawn_areas has the key {index!r}, which is the index of no spawn")
        checked[int(index)] = outline = _checked_outline(f"the outline of spawn {index}", points)
        if len(outline) > MAX_WALL_CORNERS:
            raise ValueError(f"the outline of spawn {index} has over {MAX_WALL_CORNERS:,} points")
    return checked


@dataclass(frozen=True)
class Zone:
    """A named area, which means whatever a mode makes of it. Team 0 is nobody's."""

    name: str
    points: Sequence[Point]
    team: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ValueError(f"a zone's name must be text, not {self.name!r}")
        object.__setattr__(self, "points", _checked_outline(f"zone {self.name!r}", self.points))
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
        # Both tests count edges, as the kernel does, so a tangled outline needs no slow repair.
        shape = shapely.Polygon(self.points)
        point = shape.centroid
        if not shapely.contains_xy(shape, point.x, point.y):
            point = shape.representative_point()
        return point.x, point.y
