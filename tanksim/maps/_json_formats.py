"""tanksim's own map format, and the bare list of colliders."""

from dataclasses import asdict
from typing import Any, Literal, NotRequired

from pydantic import RootModel
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from tanksim._validation import Model
from tanksim.maps._drawing import Drawing
from tanksim.maps._places import Spawn, Zone
from tanksim.maps._points import Point
from tanksim.maps._shapes import WallArrays, check_wall_count

FORMAT_VERSION: Literal[1] = 1


# Walls and colliders are dicts, as models would take most of a large map's load.
class _OwnWall(TypedDict):
    points: list[Point]
    stops_bullets: NotRequired[bool]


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


class _ColliderPoint(TypedDict):
    x: float
    y: float


class _Collider(TypedDict):
    points: list[_ColliderPoint]
    projectile: NotRequired[bool]


class _Colliders(RootModel[list[_Collider]], defer_build=True, allow_inf_nan=False):
    """Another game's format, so keys that mean nothing here are let through."""


def from_own_format(document: object) -> Drawing:
    if isinstance(document, dict) and isinstance(document.get("walls"), list):
        check_wall_count(len(document["walls"]))
    given = _OwnMap.model_validate(document)
    stops = [wall.get("stops_bullets", True) for wall in given.walls]
    walls = WallArrays.from_outlines([wall["points"] for wall in given.walls], stops, {})
    zones = [Zone(zone.name, zone.points, zone.team) for zone in given.zones]
    return Drawing(given.width, given.height, walls, given.spawns, given.origin, zones)


def to_own_format(drawing: Drawing) -> dict[str, Any]:
    pairs = zip(drawing.walls.outlines(), drawing.walls.stops_bullets.tolist(), strict=True)
    walls = [{"points": points, "stops_bullets": stops} for points, stops in pairs]
    zones = [asdict(zone) for zone in drawing.zones]
    return {"version": FORMAT_VERSION, **drawing._asdict(), "walls": walls, "zones": zones}


def from_colliders(document: list[object]) -> Drawing:
    """The list has no size, so the map is the rectangle around its walls."""
    check_wall_count(len(document))
    given = _Colliders.model_validate(document).root
    outlines = [[(point["x"], point["y"]) for point in each["points"]] for each in given]
    walls = WallArrays.from_outlines(outlines, [each.get("projectile", True) for each in given], {})
    if not len(walls.corners):
        raise ValueError("the list has no colliders, so the map has no size")
    (left, top), (right, bottom) = walls.corners.min(0).tolist(), walls.corners.max(0).tolist()
    return Drawing(right - left, bottom - top, walls, origin=(left, top))
