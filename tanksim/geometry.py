"""The kernel's geometry, for convex polygons given as (x, y) points in either winding."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tanksim._points import as_points
from tanksim._terrain import ConvexShape

__all__ = ["contains", "separation"]


def _shape(points: NDArray[np.float64]) -> ConvexShape:
    ring = points.astype(np.float32).tolist()
    ring = [point for i, point in enumerate(ring) if point != ring[i - 1]]
    edges = [complex(*point) - complex(*ring[i - 1]) for i, point in enumerate(ring)]
    turns = [edge / edges[i - 1] for i, edge in enumerate(edges)]
    angles = [math.atan2(turn.imag, turn.real) for turn in turns]
    # A convex outline turns one way only, through one full turn.
    if len(ring) < 3 or sum(map(abs, angles)) > math.tau + 0.01 or abs(sum(angles)) < math.pi:
        raise ValueError("the polygon must be convex, and have an area")
    return ConvexShape(np.array(ring if sum(angles) > 0 else ring[::-1], np.float32))


def separation(a: ArrayLike, b: ArrayLike) -> tuple[float, float] | None:
    """The least (dx, dy) that moves `a` clear of `b`, or None if they do not overlap."""
    first, second = as_points("a", a), as_points("b", b)
    origin = first[:1] if len(first) else 0  # the kernel's floats are finest near zero
    return _shape(first - origin).least_push_from(_shape(second - origin))


def contains(a: ArrayLike, x: float, y: float) -> bool:
    """Whether (x, y) is inside `a` or on its edge."""
    return _shape(as_points("a", a) - as_points("(x, y)", [(x, y)])).holds_origin()
