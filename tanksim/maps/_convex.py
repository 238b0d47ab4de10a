"""Turns the outlines that people draw into the convex pieces that the kernel needs."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from tanksim.maps._crossings import count_crossings
from tanksim.maps._shapes import Indices, Shapes, WallArrays, warn
from tanksim.maps._splitting import split

# A dent of less area than this, in square units, is rounding in a straight edge.
NEGLIGIBLE_AREA = 1e-3
REPAIR_GRID = 2**-20
MAX_CROSSINGS = 250_000  # in a whole map, which take a few seconds to repair
CROSSINGS_A_REPAIR = 3  # what the least of repairs counts as


class _Batch(NamedTuple):
    """Finished pieces, and the index of the wall that each came from."""

    corners: NDArray[np.float32]
    corner_counts: Indices
    owners: Indices


def _check_crossings(outlines: Shapes, names: Iterable[str]) -> None:
    left = MAX_CROSSINGS - CROSSINGS_A_REPAIR * len(outlines)
    for outline, name in zip(outlines, names, strict=True):
        crossings = count_crossings(outline, MAX_CROSSINGS)
        if crossings > MAX_CROSSINGS:
            raise ValueError(f"{name} crosses itself, and is too tangled to be repaired")
        if (left := left - max(crossings - CROSSINGS_A_REPAIR, 0)) < 0:
            raise ValueError(f"{name} is one of too many walls that cross themselves")


def _repaired(outline: shapely.Polygon, name: str) -> Any:
    shape = shapely.make_valid(outline, method="structure", keep_collapsed=False)
    # Where edges overlap, rounding can leave slivers that cannot be triangulated.
    shape = shapely.set_precision(shape, REPAIR_GRID)
    if not shape.area:
        raise ValueError(f"{name} has no area")
    warn(f"{name} crosses or touches itself, so the area that it encloses was made solid")
    return shape


def _hulls(shapes: Shapes, owners: Indices) -> _Batch:
    """Round to the kernel's floats, and give equal shapes equal corners in equal order."""
    rounded = shapely.transform(shapes, lambda xy: xy.astype(np.float32).astype(np.float64))
    hulls = shapely.convex_hull(rounded)
    solid = shapely.area(hulls) > 0
    hulls = shapely.orient_polygons(shapely.normalize(hulls[solid]))
    counts = shapely.get_num_coordinates(hulls).astype(np.intp)
    corners = np.delete(shapely.get_coordinates(hulls), np.cumsum(counts) - 1, axis=0)
    return _Batch(corners.astype(np.float32), counts - 1, owners[solid])


def _irregular(walls: WallArrays, chosen: NDArray[np.bool_]) -> list[_Batch]:
    shapes, owners = walls.selected(chosen).polygons(), np.flatnonzero(chosen)
    is_broken = ~shapely.is_valid(shapes)
    _check_crossings(shapes[is_broken], map(walls.name, owners[is_broken].tolist()))
    for index in np.flatnonzero(is_broken).tolist():
        shapes[index] = _repaired(shapes[index], walls.name(int(owners[index])))
    dents = shapely.area(shapely.convex_hull(shapes)) - shapely.area(shapes)
    is_concave = is_broken | (dents > NEGLIGIBLE_AREA)
    batches = [_hulls(shapes[~is_concave], owners[~is_concave])]
    if is_concave.any():
        pieces, sources = split(shapes[is_concave])
        batches.append(_hulls(pieces, owners[is_concave][sources]))
    return batches


def _plainly_convex(walls: WallArrays, sides: int) -> _Batch:
    """What _hulls would make of the outlines with this many sides that are strictly convex.

    A tile map can have half a million, and as shapely objects they would take most of its load.
    """
    chosen = walls.corner_counts == sides
    rings = walls.selected(chosen).corners.astype(np.float32).reshape(-1, sides, 2)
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
    owners = np.flatnonzero(chosen)[convex]
    return _Batch(rings.reshape(-1, 2), np.full(len(rings), sides, np.intp), owners)


def convex_pieces(walls: WallArrays) -> WallArrays:
    """Check, repair and split walls. The pieces have positive areas, and keep the walls' order."""
    walls.check()
    if not len(walls):
        return walls
    batches = [_plainly_convex(walls, sides) for sides in np.unique(walls.corner_counts).tolist()]
    rest = np.ones(len(walls), bool)
    for batch in batches:
        rest[batch.owners] = False
    if rest.any():
        batches += _irregular(walls, rest)
    corners, counts, owners = map(np.concatenate, zip(*batches, strict=True))
    order = np.argsort(owners, kind="stable")
    corners = corners[np.argsort(np.repeat(owners, counts), kind="stable")]
    return WallArrays(corners, counts[order], walls.stops_bullets[owners[order]])
