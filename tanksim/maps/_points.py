"""Lists of points, as users give them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tanksim.maps._native import COORDINATE_LIMIT

Point = tuple[float, float]


def as_points(name: str, points: ArrayLike) -> NDArray[np.float64]:
    """An array of (x, y) rows, or a ValueError that begins with `name`."""
    try:
        array = np.array(points, np.float64)
        array = array.reshape(len(array), 2)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be made of (x, y) points") from None
    if not np.abs(array).max(initial=0) <= COORDINATE_LIMIT:
        raise ValueError(f"{name} must have finite coordinates within {COORDINATE_LIMIT:,} of zero")
    return array
