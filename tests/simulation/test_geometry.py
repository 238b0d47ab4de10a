import math

import numpy as np
import pytest
import shapely
from shapely.affinity import translate

from support import box
from tanksim import geometry


def random_convex(random, centre):
    points = centre + random.uniform(-60, 60, (random.integers(3, 30), 2))
    ring = list(shapely.MultiPoint(points).convex_hull.exterior.coords)[:-1]
    return ring if random.random() < 0.5 else ring[::-1]


@pytest.mark.parametrize("seed", range(4))
def test_separation_is_the_nearest_edge_of_the_minkowski_difference(seed):
    random, overlapping = np.random.default_rng(seed), 0
    for _ in range(400):
        centre = random.uniform(-20_000, 20_000, 2)
        a, b = (
            random_convex(random, centre),
            random_convex(random, centre + random.normal(0, 60, 2)),
        )
        difference = shapely.MultiPoint([np.subtract(q, p) for p in a for q in b]).convex_hull
        depth = difference.exterior.distance(shapely.Point(0, 0))
        push = geometry.separation(a, b)
        if depth < 1e-3:
            continue
        assert (push is not None) == shapely.Polygon(a).intersects(shapely.Polygon(b))
        if push:
            overlapping += 1
            assert math.hypot(*push) == pytest.approx(depth, abs=1e-3)
            assert translate(shapely.Polygon(a), *push).intersection(shapely.Polygon(b)).area < 0.1
    assert 100 < overlapping < 380


def test_contains_agrees_with_shapely():
    random = np.random.default_rng(1)
    for _ in range(1000):
        ring, point = random_convex(random, 0), shapely.Point(random.uniform(-60, 60, 2))
        if shapely.LinearRing(ring).distance(point) > 0.1:
            assert geometry.contains(ring, point.x, point.y) == shapely.Polygon(ring).contains(
                point
            )


def test_shapes_that_only_touch_need_no_push():
    assert geometry.separation(box(0, 0, 10, 10), box(10, 0, 20, 10)) is None


def test_repeated_and_collinear_corners_change_nothing():
    messy = [(0, 0), (0, 0), (5, 0), (10, 0), (10, 10), (0, 10), (0, 0)]
    assert geometry.separation(messy, box(8, 1, 20, 9)) == pytest.approx((-2, 0))


@pytest.mark.parametrize(
    "shape",
    [
        [],
        [(0, 0), (1, 1)],
        [(0, 0), (1, 1), (2, 2)],
        [(0, 0), (10, 0), (2, 2), (0, 10)],
        [(0, 0), (10, 10), (10, 0), (0, 10)],
        [(0, 0), (1, math.nan), (2, 0)],
        "abc",
        None,
    ],
)
def test_what_is_not_a_convex_polygon_is_refused(shape):
    with pytest.raises(ValueError, match=r"convex|points|finite"):
        geometry.separation(shape, box(0, 0, 1, 1))
