"""Splits concave polygons into convex ones, all of them at once.

Each is triangulated, and then loses every diagonal whose two ends stay convex without it
(Hertel-Mehlhorn).
"""

import numpy as np
import shapely
from numpy.typing import NDArray

from tanksim.maps._shapes import Indices, Shapes


class _Mesh:
    """Directed edges, each linked to its neighbours around the piece that it bounds."""

    def __init__(self, starts: NDArray[np.float64], owners: Indices) -> None:
        """From triangles of positive area, as three rows each."""
        self._starts, self._owners = starts, owners
        edges = np.arange(len(starts))
        self._after = edges - edges % 3 + (edges + 1) % 3
        self._before = self._after[self._after]
        self._is_kept = np.ones(len(starts), bool)

    def diagonals(self) -> Indices:
        """Two rows: edges, in rising order, and the same edges in the other direction."""
        starts = self._starts.view(np.complex128).ravel()  # which compare by x, and then by y
        ends = starts[self._after]
        lows, highs = np.minimum(starts, ends), np.maximum(starts, ends)
        middles = lows + highs  # only the two sides of a diagonal share one
        order = np.lexsort((starts > ends, middles.imag, middles.real, self._owners))
        pairs = np.array([order[:-1], order[1:]])
        is_same = [np.equal(*key[pairs]) for key in (self._owners, lows, highs)]
        pairs = pairs[:, np.all(is_same, axis=0)]
        return np.asarray(pairs[:, pairs[0].argsort()])

    def _are_needless(self, diagonals: Indices) -> NDArray[np.bool_]:
        corner = self._starts[diagonals]
        into = corner - self._starts[self._before[diagonals]]
        out = self._starts[self._after[self._after[diagonals[::-1]]]] - corner
        return np.asarray((into[..., 0] * out[..., 1] >= into[..., 1] * out[..., 0]).all(axis=0))

    def _remove(self, diagonals: Indices) -> None:
        into, out = self._before[diagonals], self._after[diagonals[::-1]]
        self._after[into], self._before[out] = out, into
        self._is_kept[diagonals] = False

    def thin_out(self, diagonals: Indices) -> None:
        """In rounds. Neighbours cannot both go in one, so the later of two waits."""
        no_turn = len(self._starts)
        turns = np.full(len(self._starts), no_turn)
        while (diagonals := diagonals[:, self._are_needless(diagonals)]).size:
            turns[diagonals] = diagonals[0]
            neighbours = np.concatenate([self._before[diagonals], self._after[diagonals]])
            is_due = diagonals[0] < turns[neighbours].min(axis=0)
            turns[diagonals] = no_turn
            self._remove(diagonals[:, is_due])
            diagonals = diagonals[:, ~is_due]

    def pieces(self) -> tuple[Shapes, Indices]:
        """Each as a line through its corners, in no order, and whose it is."""
        kept = np.flatnonzero(self._is_kept)
        # Looking twice as far each time, every edge learns the lowest number around its piece.
        lowest, ahead = np.arange(len(self._starts)), self._after
        while (lowest[kept] != lowest[self._after[kept]]).any():
            lowest, ahead = np.minimum(lowest, lowest[ahead]), ahead[ahead]
        kept = kept[lowest[kept].argsort(kind="stable")]
        firsts, numbers = np.unique(lowest[kept], return_inverse=True)
        lines = shapely.linestrings(self._starts[kept], indices=numbers)
        return np.asarray(lines), self._owners[firsts]


def _in_slabs(shape: shapely.Geometry) -> shapely.Geometry:
    """Triangles by way of an upright cut through each corner, which leaves only trapezoids."""
    xs, (_, top, _, bottom) = np.unique(shapely.get_coordinates(shape)[:, 0]), shapely.bounds(shape)
    parts = shapely.get_parts(
        shapely.intersection(shape, shapely.box(xs[:-1], top, xs[1:], bottom))
    )
    trapezoids = shapely.convex_hull(parts[shapely.area(parts) > 0])
    return shapely.GeometryCollection([*shapely.constrained_delaunay_triangles(trapezoids)])


def _triangulated(shapes: Shapes) -> Shapes:
    try:
        return np.asarray(shapely.constrained_delaunay_triangles(shapes))
    except shapely.errors.GEOSException:  # it gives up on some polygons whose holes touch
        if len(shapes) == 1:
            return np.array([_in_slabs(shapes[0])])
        return np.concatenate([_triangulated(half) for half in np.array_split(shapes, 2)])


def split(shapes: Shapes) -> tuple[Shapes, Indices]:
    """Shapes whose convex hulls tile these valid polygons, and the index of each one's polygon."""
    triangles = shapely.orient_polygons(_triangulated(shapes))
    corners, owners = shapely.get_coordinates(triangles, return_index=True)
    closing = np.s_[3::4]
    mesh = _Mesh(np.delete(corners, closing, axis=0), np.delete(owners, closing))
    mesh.thin_out(mesh.diagonals())
    return mesh.pieces()
