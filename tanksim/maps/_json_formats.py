"""tanksim's own map format, and the bare list of colliders."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, NotRequired, TypeVar

from pydantic import FailFast, Field, RootModel
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from tanksim._util.validation import Model
from tanksim.maps._drawing import Drawing
from tanksim.maps._places import Spawn, Zone, check_place_counts
from tanksim.maps._points import Point
from tanksim.maps._shapes import WallArrays, check_wall_count

_Item = TypeVar("_Item")
_List = Annotated[list[_Item], FailFast()]
"""Millions of bad items would otherwise make millions of errors."""


# Walls and colliders are dicts, as models would take most of a large map's load.
class _OwnWall(TypedDict):
    points: _List[Point]
    stops_bullets: NotRequired[bool]


class _OwnZone(Model):
    name: str
    points: _List[Point]
    team: int = 0


class _OwnMap(Model):
    version: Literal[1, 2] = 1
    width: float
    height: float
    origin: Point = (0, 0)
    walls: _List[_OwnWall] = Field(default_factory=list)
    spawns: _List[Spawn] = Field(default_factory=list)
    zones: _List[_OwnZone] = Field(default_factory=list)
    spawn_areas: dict[int, _List[Point]] = Field(default_factory=dict)


class _ColliderPoint(TypedDict):
    x: float
    y: float


class _Collider(TypedDict):
    points: _List[_ColliderPoint]
    projectile: NotRequired[bool]


class _Colliders(RootModel[_List[_Collider]], defer_build=True, allow_inf_nan=False):
    """Another game's format, so keys that mean nothing here are let through."""


def _length(document: object, key: str) -> int:
    found = document.get(key) if isinstance(document, dict) else None
    return len(found) if isinstance(found, list | dict) else 0


def from_own_format(document: object) -> Drawing:
    check_wall_count(_length(document, "walls"))
    spawn_count = max(_length(document, "spawns"), _length(document, "spawn_areas"))
    check_place_counts(spawn_count, _length(document, "zones"))
    given = _OwnMap.model_validate(document)
    stops = [wall.get("stops_bullets", True) for wall in given.walls]
    walls = WallArrays.from_outlines([wall["points"] for wall in given.walls], stops, {})
    zones = [Zone(zone.name, zone.points, zone.team) for zone in given.zones]
    size = given.width, given.height
    return Drawing(*size, walls, given.spawns, given.origin, zones, given.spawn_areas)


def to_own_format(drawing: Drawing) -> dict[str, Any]:
    pairs = zip(drawing.walls.outlines(), drawing.walls.stops_bullets.tolist(), strict=True)
    walls = [{"points": points, "stops_bullets": stops} for points, stops in pairs]
    zones = [asdict(zone) for zone in drawing.zones]
    document = {"version": 2, **drawing._asdict(), "walls": walls, "zones": zones}
    if not drawing.spawn_areas:  # all that version 2 adds, so that older releases read the rest
        document["version"] = 1
        del document["spawn_areas"]
    return document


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
