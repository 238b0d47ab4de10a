"""Turns the outlines that people draw into the convex pieces that the kernel needs."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from tanksim._points import Point, as_points

MAX_WALLS = 1_000_000
MAX_WALL_CORNERS = 10_000
# A dent of less area than this, in square units, is rounding in a straight edge.
NEGLIGIBLE_AREA = 1e-3

Shapes = NDArray[np.object_]


class MapWarning(UserWarning):
    """A map was read, but part of it had to be repaired or left out."""


def warn(message: str) -> None:
    warnings.warn(message, MapWarning, stacklevel=2)


@dataclass(frozen=True)
class Wall:
    """A solid outline. A low wall (`stops_bullets=False`) stops tanks only."""

    points: Sequence[Point]
    stops_bullets: bool = True
    name: str = field(default="", compare=False, repr=False)
    """What warnings and errors call it, if not its place in the list."""


class Pieces(NamedTuple):
    """Convex polygons with positive areas, their corners laid end to end."""

    corners: NDArray[np.float32]
    corner_counts: NDArray[np.intp]
    stops_bullets: NDArray[np.bool_]

    def polygons(self) -> Shapes:
        return _polygons(self.corners, self.corner_counts)

    def walls(self) -> tuple[Wall, ...]:
        corners = list(map(tuple, self.corners.tolist()))
        spans = pairwise([0, *np.cumsum(self.corner_counts).tolist()])
        return tuple(
            Wall(tuple(corners[start:end]), stops)
            for (start, end), stops in zip(spans, self.stops_bullets.tolist(), strict=True)
        )


class _Batch(NamedTuple):
    """Finished pieces, and the index of the wall that each came from."""

    corners: NDArray[np.float32]
    corner_counts: NDArray[np.intp]
    owners: NDArray[np.intp]


def _polygons(corners: NDArray[np.floating], counts: NDArray[np.intp]) -> Shapes:
    if not len(counts):
        return np.empty(0, object)
    rings = shapely.linearrings(corners, indices=np.repeat(np.arange(len(counts)), counts))
    return np.asarray(shapely.polygons(rings))


def _name(walls: Sequence[Wall], index: int) -> str:
    return walls[index].name or f"wall {index}"


def _corners(walls: Sequence[Wall]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Those of all walls, end to end, and how many each has."""
    try:
        counts = np.array([len(wall.points) for wall in walls], np.intp)
        outlines = [wall.points for wall in walls if len(wall.points)]
        corners = as_points("walls", np.concatenate(outlines) if outlines else [])
    except (TypeError, ValueError):
        for index, wall in enumerate(walls):  # slowly this time, to name the culprit
            as_points(_name(walls, index), wall.points)
        raise
    for index in np.flatnonzero((counts < 3) | (counts > MAX_WALL_CORNERS)).tolist():
        raise ValueError(f"{_name(walls, index)} must have 3 to {MAX_WALL_CORNERS:,} points")
    return corners, counts


def _turns_left(a: Point, b: Point, c: Point) -> bool:
    return (b[0] - a[0]) * (c[1] - b[1]) >= (b[1] - a[1]) * (c[0] - b[0])


def split_concave(shape: Any) -> list[shapely.Polygon]:
    """Triangulate, then drop each diagonal that leaves both its ends convex (Hertel-Mehlhorn)."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(shape))
    following: dict[tuple[Point, Point], Point] = {}  # a directed edge, and the corner after it
    before: dict[tuple[Point, Point], Point] = {}
    rings = shapely.get_coordinates(shapely.orient_polygons(triangles)).reshape(-1, 4, 2)
    for a, b, c, _ in ([(x, y) for x, y in ring] for ring in rings.tolist()):
        following |= {(a, b): c, (b, c): a, (c, a): b}
        before |= {(a, b): c, (b, c): a, (c, a): b}
    for a, b in [edge for edge in following if edge < edge[::-1] and edge[::-1] in following]:
        joints = (before[a, b], a, following[b, a]), (before[b, a], b, following[a, b])
        if all(_turns_left(*joint) for joint in joints):
            del following[a, b], following[b, a]
            for first, middle, last in joints:
                following[first, middle], before[middle, last] = last, first
    pieces = []
    while following:
        edge, ring = next(iter(following)), []
        while edge in following:
            ring.append(edge[0])
            edge = edge[1], following.pop(edge)
        pieces.append(shapely.Polygon(ring))
    return pieces


def _repaired(outline: shapely.Polygon, name: str) -> Any:
    if outline.is_valid:
        return outline
    shape = shapely.make_valid(outline, method="structure", keep_collapsed=False)
    if not shape.area:
        raise ValueError(f"{name} has no area")
    warn(f"{name} crosses or touches itself, so the area that it encloses was made solid")
    return shape


def _hulls(shapes: Shapes, owners: NDArray[np.intp]) -> _Batch:
    """Round to the kernel's floats, and give equal shapes equal corners in equal order."""
    rounded = shapely.transform(shapes, lambda xy: xy.astype(np.float32).astype(np.float64))
    hulls = shapely.convex_hull(rounded)
    solid = shapely.area(hulls) > 0
    hulls = shapely.orient_polygons(shapely.normalize(hulls[solid]))
    counts = shapely.get_num_coordinates(hulls).astype(np.intp)
    corners = np.delete(shapely.get_coordinates(hulls), np.cumsum(counts) - 1, axis=0)
    return _Batch(corners.astype(np.float32), counts - 1, owners[solid])


def _split(shapes: Shapes, owners: NDArray[np.intp], walls: Sequence[Wall]) -> _Batch:
    dent = shapely.area(shapely.convex_hull(shapes)) - shapely.area(shapes)
    parts = [[shape] for shape in shapes]
    for index in np.flatnonzero(~shapely.is_valid(shapes) | (dent > NEGLIGIBLE_AREA)).tolist():
        parts[index] = split_concave(_repaired(shapes[index], _name(walls, owners[index])))
    pieces = np.array([piece for part in parts for piece in part], object)
    return _hulls(pieces, np.repeat(owners, np.array([len(part) for part in parts], np.intp)))


def _plainly_convex(corners: NDArray[np.float64], counts: NDArray[np.intp], sides: int) -> _Batch:
    """What _hulls would make of the outlines with this many sides that are strictly convex.

    A tile map can have half a million, and as shapely objects they would take most of its load.
    """
    owners = np.flatnonzero(counts == sides)
    rings = corners[np.repeat(counts == sides, counts)].astype(np.float32).reshape(-1, sides, 2)
    edges = np.roll(rings, -1, axis=1).astype(np.float64) - rings
    following = np.roll(edges, -1, axis=1)
    turns = edges[..., 0] * following[..., 1] - edges[..., 1] * following[..., 0]
    forwards = (turns > NEGLIGIBLE_AREA).all(axis=1)
    convex = forwards | (turns < -NEGLIGIBLE_AREA).all(axis=1)
    angles = np.arctan2(turns, (edges * following).sum(axis=2))
    convex &= abs(angles.sum(axis=1)) < 1.5 * math.tau  # a star also turns one way, but twice round
    first = np.lexsort((rings[..., 1], rings[..., 0]))[:, :1]
    steps = np.where(forwards, 1, -1)[:, None] * np.arange(sides)
    order = (first + steps).astype(np.intp) % sides
    rings = np.take_along_axis(rings, order[..., None], axis=1)[convex]
    return _Batch(rings.reshape(-1, 2), np.full(len(rings), sides, np.intp), owners[convex])


def check_wall_count(count: int) -> None:
    if count > MAX_WALLS:
        raise ValueError(f"a map has at most {MAX_WALLS:,} walls, and this has {count:,}")


def convex_pieces(given: Iterable[Wall | Sequence[Point]]) -> Pieces:
    """Check, repair and split walls. The pieces keep the order of the walls."""
    walls = [wall if isinstance(wall, Wall) else Wall(wall) for wall in given]
    check_wall_count(len(walls))
    corners, counts = _corners(walls)
    batches = [_plainly_convex(corners, counts, sides) for sides in np.unique(counts).tolist()]
    rest = np.ones(len(walls), bool)
    for batch in batches:
        rest[batch.owners] = False
    shapes = _polygons(corners[np.repeat(rest, counts)], counts[rest])
    batches.append(_split(shapes, np.flatnonzero(rest), walls))
    points, sizes, owners = map(np.concatenate, zip(*batches, strict=True))
    order = np.argsort(owners, kind="stable")
    stops = np.array([wall.stops_bullets for wall in walls], bool)
    points = points[np.argsort(np.repeat(owners, sizes), kind="stable")]
    return Pieces(points, sizes[order], stops[owners[order]])
