"""Turns the objects that mark places into spawns and zones."""

from typing import NamedTuple

import shapely

from tanksim._util.validation import error_context
from tanksim.maps._places import Zone
from tanksim.maps._points import Point, as_points
from tanksim.maps._shapes import warn
from tanksim.maps._tiled import conventions
from tanksim.maps._tiled.outlines import Corners
from tanksim.maps._tiled.records import Shape

FLAG_RADIUS = 40


class Marker(NamedTuple):
    role: str
    shape: Shape
    corners: Corners
    """In world units."""
    team: int | None

    @property
    def centre(self) -> Point:
        x, y = (self.corners.min(axis=0) + self.corners.max(axis=0)) / 2
        return float(x), float(y)

    @property
    def is_spawn_area(self) -> bool:
        """A tile's picture and a line only mark a place."""
        return self.shape.kind not in ("tile", "polyline", "point") and self.has_area

    @property
    def has_area(self) -> bool:
        return bool(shapely.area(shapely.convex_hull(shapely.multipoints(self.corners))))


def _zone(marker: Marker) -> Zone | None:
    if marker.role == "flag":
        name, team = "flag", marker.team
        team = conventions.number_of(marker.shape) if team is None else team
    else:
        name, team = marker.shape.name or conventions.class_of(marker.shape) or "zone", marker.team
    if marker.has_area:
        return Zone(name, marker.corners.tolist(), team or 0)
    if marker.role == "flag":
        return Zone.circle(name, *marker.centre, FLAG_RADIUS, team or 0)
    warn(f"{marker.shape.label} is a zone with no area, so it was left out")
    return None


def zones_of(markers: list[Marker]) -> list[Zone]:
    zones = []
    for marker in markers:
        if marker.role != "spawn":
            with error_context(marker.shape.label):
                zones.append(_zone(marker))
    return [zone for zone in zones if zone]


def spawns_of(markers: list[Marker], zones: list[Zone]) -> list[tuple[Marker, Point, int]]:
    """The marker, middle and team of each.

    `spawn 1` to `spawn 8` are only numbered, so numbers are teams only if they match the flags'.
    """
    spawns = [marker for marker in markers if marker.role == "spawn"]
    numbers = [
        conventions.number_of(spawn.shape) if spawn.team is None else None for spawn in spawns
    ]
    are_teams = {*numbers} - {None} == {zone.team for zone in zones if zone.name == "flag"}
    return [
        (spawn, _middle(spawn), spawn.team or (are_teams and number) or 0)
        for spawn, number in zip(spawns, numbers, strict=True)
    ]


def _middle(marker: Marker) -> Point:
    corners = as_points(marker.shape.label, marker.corners).tolist()
    is_polygon = marker.shape.kind == "polygon" and marker.has_area
    return Zone("spawn", corners).centre if is_polygon else marker.centre
