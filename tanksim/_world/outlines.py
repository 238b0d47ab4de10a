"""Pairs up the corners of two outlines, so that a zone can move from one to the other."""

import heapq
import math
from collections.abc import Sequence

from tanksim.maps._points import Point


def _edges(points: list[Point]) -> list[tuple[Point, Point]]:
    return list(zip(points, points[1:] + points[:1], strict=True))


def _is_clockwise(points: list[Point]) -> bool:
    return math.fsum(ax * by - bx * ay for (ax, ay), (bx, by) in _edges(points)) > 0


def _in_unit_square(points: list[Point]) -> list[Point]:
    xs, ys = zip(*points, strict=True)
    left, top = min(xs), min(ys)
    width, height = max(xs) - left or 1, max(ys) - top or 1
    return [((x - left) / width, (y - top) / height) for x, y in points]


def _squared_distance(a: Point, b: Point) -> float:
    """By plain arithmetic, which rounds alike on every platform."""
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])


def _with_corners(points: list[Point], count: int) -> list[Point]:
    """The same shape, with its longest edges cut into equal pieces."""
    edges = _edges(points)
    queue = [(-_squared_distance(*edge), index) for index, edge in enumerate(edges)]
    pieces = [1] * len(edges)
    heapq.heapify(queue)
    for _ in range(count - len(points)):
        index = queue[0][1]
        pieces[index] += 1
        heapq.heapreplace(queue, (-_squared_distance(*edges[index]) / pieces[index] ** 2, index))
    return [
        (ax + (bx - ax) * piece / total, ay + (by - ay) * piece / total)
        for ((ax, ay), (bx, by)), total in zip(edges, pieces, strict=True)
        for piece in range(total)
    ]


def paired(start: Sequence[Point], end: Sequence[Point]) -> tuple[list[Point], list[Point]]:
    """Both with as many corners, going the same way round from corners that lie alike."""
    count = max(len(start), len(end))
    start, end = _with_corners(list(start), count), _with_corners(list(end), count)
    if _is_clockwise(start) != _is_clockwise(end):
        end.reverse()
    first = _in_unit_square(start)[0]
    gaps = [_squared_distance(first, point) for point in _in_unit_square(end)]
    shift = gaps.index(min(gaps))
    return start, end[shift:] + end[:shift]
