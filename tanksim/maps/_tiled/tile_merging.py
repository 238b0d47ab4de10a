"""Collects solid outlines, and joins the boxes of neighbouring tiles into long walls."""

import numpy as np
import shapely
from numpy.typing import NDArray

from tanksim._util.untrusted_files import check_count
from tanksim.maps._convex import convex_pieces
from tanksim.maps._points import as_points
from tanksim.maps._shapes import Wall, WallArrays, check_wall_count, warn
from tanksim.maps._tiled.outlines import Corners
from tanksim.maps._tiled.records import Shape

Boxes = NDArray[np.float64]
"""Rows of left, top, right and bottom."""

LINE_THICKNESS = 4
MAX_CORNERS = 16_000_000
MAX_DRAWN_CORNERS = 2_000_000
# Edges that differ by rounding alone must compare equal.
_JOINT_DECIMALS = 4


def _thin_walls(corners: Corners) -> list[Corners]:
    ways = np.diff(corners, axis=0)
    lengths = np.hypot(*ways.T)
    kept = lengths > 0
    along = ways[kept] * (LINE_THICKNESS / 2 / lengths[kept, None])
    across = along[:, ::-1] * (-1, 1)
    start, end = corners[:-1][kept] - along, corners[1:][kept] + along
    return list(np.stack([start - across, end - across, end + across, start + across], axis=1))


def solid_parts(corners: Corners, shape: Shape) -> list[Corners]:
    """The outlines that a shape with these corners, in world units, makes solid."""
    corners = as_points(shape.label, corners)
    if shape.kind in ("point", "text") or (corners == corners[0]).all():
        what = f"a {shape.kind}" if shape.kind in ("point", "text") else "of no size"
        warn(f"{shape.label} is {what}, which cannot be solid, so it was left out")
        return []
    if shape.kind == "polyline":
        return _thin_walls(corners)
    is_flat = not all(shape.size) and shape.kind != "tile"
    if shape.kind == "polygon":
        is_flat = shapely.LineString(corners).convex_hull.area < 1e-6
    if is_flat:
        warn(f"{shape.label} has no area, so it was made a thin wall")
        lengthwise = corners[:, np.ptp(corners, axis=0).argmax()]
        return _thin_walls(corners[[lengthwise.argmin(), lengthwise.argmax()]])
    return [corners]


def convex_parts(corners: Corners, label: str) -> list[Corners]:
    """Split a tile's shape once, instead of once for every cell that it is in."""
    if _is_box(corners):
        return [corners]
    pieces = convex_pieces(WallArrays.of([Wall(corners.tolist(), name=label)]))
    return [np.array(outline) for outline in pieces.outlines()]


def _is_box(corners: Corners) -> bool:
    if len(corners) != 4:
        return False
    level = corners == corners[[1, 2, 3, 0]]
    return bool((level[::2, 0] & level[1::2, 1]).all() or (level[::2, 1] & level[1::2, 0]).all())


def _joined_across(boxes: Boxes) -> Boxes:
    """Join boxes that touch or overlap from left to right, and share their tops and bottoms."""
    left, top, right, bottom = boxes.T
    ends = right[np.lexsort((right, bottom, top))]
    boxes = boxes[np.lexsort((left, bottom, top))]
    # With starts and ends sorted apart, a gap is a start that lies past the end before it.
    gaps = (boxes[1:, 0] > ends[:-1]) | (boxes[1:, 1::2] != boxes[:-1, 1::2]).any(axis=1)
    joined = boxes[np.append(True, gaps)]
    joined[:, 2] = ends[np.append(gaps, True)]
    return np.asarray(joined)


def _joined(boxes: Boxes) -> Corners:
    transposed = [1, 0, 3, 2]
    rows = _joined_across(boxes.round(_JOINT_DECIMALS))
    blocks = _joined_across(rows[:, transposed])[:, transposed]
    return blocks[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


class TileMerger:
    """All in world units."""

    def __init__(self) -> None:
        self._single: list[Wall] = []
        self._repeated: list[tuple[Corners, bool]] = []
        self._boxes: dict[bool, list[Boxes]] = {}
        self._corner_count = self._drawn_count = 0
        self.extremes: list[Corners] = []
        """Points whose bounds are those of everything added."""

    def _count(self, corners: int) -> None:
        self._corner_count += corners
        if self._corner_count > MAX_CORNERS:
            raise ValueError(
                f"the solid shapes have more than the limit of {MAX_CORNERS:,} corners"
            )

    def count_drawn(self, corners: Corners) -> None:
        """An object's corners cost more than a cell's, and a template repeats them for nothing."""
        self._drawn_count += len(corners)
        check_count(self._drawn_count, MAX_DRAWN_CORNERS, "corners in all its objects")

    def add(self, corners: Corners, stops_bullets: bool, label: str) -> None:
        self.count_drawn(corners)
        self._count(len(corners))
        self._single.append(Wall(corners.tolist(), stops_bullets, label))
        self.extremes.append(corners)

    def repeat(self, corners: Corners, stops_bullets: bool, offsets: Corners) -> None:
        """Add a convex outline at each of many offsets."""
        self._count(len(corners) * len(offsets))
        box = np.concatenate([corners.min(axis=0), corners.max(axis=0)])
        self.extremes.append(box.reshape(2, 2) + np.array([offsets.min(0), offsets.max(0)]))
        if _is_box(corners):
            self._boxes.setdefault(stops_bullets, []).append(box + np.tile(offsets, 2))
        else:
            self._repeated.append((corners + offsets[:, None], stops_bullets))

    def walls(self) -> WallArrays:
        joined = [(_joined(np.concatenate(boxes)), stops) for stops, boxes in self._boxes.items()]
        batches = joined + self._repeated
        check_wall_count(len(self._single) + sum(len(outlines) for outlines, _ in batches))
        return WallArrays.of(self._single).followed_by(WallArrays.alike(*each) for each in batches)
