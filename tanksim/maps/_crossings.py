"""Counts how often shapes meet, as the work of repairing or joining them grows with that."""

import numpy as np
import shapely

from tanksim.maps._shapes import Shapes

# A query's answer has up to this many times as many rows as there are shapes.
SHAPES_A_QUERY = 64
MAX_COMPARISONS = 2_000_000


def count_meetings(shapes: Shapes, distance: float, limit: int) -> int:
    """The pairs within `distance` of each other, or more than `limit` if that takes too long."""
    tree, meetings, comparisons = shapely.STRtree(shapes), 0, 0
    bounds = shapely.bounds(shapes) + np.array([-1, -1, 1, 1]) * distance
    reaches = np.asarray(shapely.box(*bounds.T))
    for start in range(0, len(shapes), SHAPES_A_QUERY):
        own, other = tree.query(reaches[start : start + SHAPES_A_QUERY])
        own += start
        own, other = own[own < other], other[own < other]
        comparisons += len(own)
        if comparisons > min(MAX_COMPARISONS, 10 * limit):
            return limit + 1
        meetings += int(shapely.dwithin(shapes[own], shapes[other], distance).sum())
        if meetings > limit:
            break
    return meetings


def count_crossings(outline: shapely.Polygon, limit: int) -> int:
    """Of its own edges, apart from each meeting the next."""
    corners = shapely.get_coordinates(outline)
    ends = np.stack([corners[:-1], corners[1:]], axis=1)[np.diff(corners, axis=0).any(axis=1)]
    edges = np.asarray(shapely.linestrings(ends))
    return count_meetings(edges, 0, limit + len(edges)) - len(edges)
