"""tanksim's own map format, and the bare list of colliders."""

from dataclasses import asdict
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

from tanksim._points import Point
from tanksim._validation import Model
from tanksim.maps._drawing import Drawing
from tanksim.maps._places import Spawn, Zone
from tanksim.maps._shapes import Wall, check_wall_count

FORMAT_VERSION: Literal[1] = 1


class _OwnWall(Model):
    points: list[Point]
    stops_bullets: bool = True


class _OwnZone(Model):
    name: str
    points: list[Point]
    team: int = 0


class _OwnMap(Model):
    version: Literal[1] = FORMAT_VERSION
    width: float
    height: float
    origin: Point = (0, 0)
    walls: tuple[_OwnWall, ...] = ()
    spawns: tuple[Spawn, ...] = ()
    zones: tuple[_OwnZone, ...] = ()


class _ColliderPoint(BaseModel, defer_build=True, allow_inf_nan=False):
    x: float
    y: float


class _Collider(BaseModel, defer_build=True):
    points: list[_ColliderPoint]
    projectile: bool = True


def from_own_format(document: object) -> Drawing:
    if isinstance(document, dict) and isinstance(document.get("walls"), list):
        check_wall_count(len(document["walls"]))
    given = _OwnMap.model_validate(document)
    walls = [Wall(wall.points, wall.stops_bullets) for wall in given.walls]
    zones = [Zone(zone.name, zone.points, zone.team) for zone in given.zones]
    return Drawing(given.width, given.height, walls, given.spawns, given.origin, zones)


def to_own_format(drawing: Drawing) -> dict[str, Any]:
    walls = [{"points": wall.points, "stops_bullets": wall.stops_bullets} for wall in drawing.walls]
    zones = [asdict(zone) for zone in drawing.zones]
    return {"version": FORMAT_VERSION, **drawing._asdict(), "walls": walls, "zones": zones}


def from_colliders(document: list[object]) -> Drawing:
    """The list has no size, so the map is the rectangle around its walls."""
    check_wall_count(len(document))
    walls = [
        Wall([(point.x, point.y) for point in collider.points], collider.projectile)
        for collider in TypeAdapter(list[_Collider]).validate_python(document)
    ]
    if not (points := [point for wall in walls for point in wall.points]):
        raise ValueError("the list has no colliders, so the map has no size")
    xs, ys = zip(*points, strict=True)
    return Drawing(max(xs) - min(xs), max(ys) - min(ys), walls, origin=(min(xs), min(ys)))
