"""Where Tiled draws things: shapes, turned and placed, and tiles, stretched and flipped."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tanksim.maps._points import Point
from tanksim.maps._tiled.library import FLIP_DIAGONAL, FLIP_X, FLIP_Y
from tanksim.maps._tiled.records import Shape, Tile

Corners = NDArray[np.float64]

CURVE_TOLERANCE = 0.25
"""How far, in world units, an edge may cut inside the curve that it stands for."""
FEWEST_QUARTER_EDGES, MOST_QUARTER_EDGES = 4, 32
UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float64)


class Outline(NamedTuple):
    corners: Corners
    shape: Shape


def _rounded_box(size: Corners, radii: Corners, scale: float) -> Corners:
    # An edge across the angle a cuts r * a * a / 8 inside a circle.
    edges = math.pi / 2 * math.sqrt(radii.max() * scale / (8 * CURVE_TOLERANCE))
    edges = math.ceil(min(max(edges, FEWEST_QUARTER_EDGES), MOST_QUARTER_EDGES))
    angles = np.linspace(0, math.pi / 2, edges + 1)
    arc = np.column_stack([np.cos(angles), np.sin(angles)]) * radii + abs(size) / 2 - radii
    half = np.concatenate([arc, arc[::-1] * (-1, 1)])
    return np.asarray(np.concatenate([half, -half]) + size / 2)


def _own_corners(shape: Shape, scale: float) -> Corners:
    size = np.array(shape.size)
    match shape.kind:
        case "polygon" | "polyline":
            return np.array(shape.points)
        case "ellipse":
            return _rounded_box(size, abs(size) / 2, scale)
        case "capsule":
            return _rounded_box(size, np.full(2, abs(size).min() / 2), scale)
        case "point":
            return np.zeros((1, 2))
    return np.asarray(UNIT_SQUARE * size)


def _placed(corners: Corners, shape: Shape) -> Corners:
    if shape.rotation_degrees:
        angle = math.radians(shape.rotation_degrees)
        cos, sin = round(math.cos(angle), 15), round(math.sin(angle), 15)
        corners = corners @ np.array([(cos, sin), (-sin, cos)])
    return corners + shape.position


def _in_box(corners: Corners, tile: Tile, flips: int, box: Point) -> Corners:
    """From a tile's own pixels to a box of this size, whose bottom left corner is the origin."""
    size, (width, height) = np.maximum(tile.size, 1), box
    stretch = np.array(box) / size
    if tile.keeps_aspect:
        stretch = np.full(2, stretch.min())
    corners = (corners - size / 2) * stretch
    if flips & FLIP_DIAGONAL:
        corners, width, height = corners[:, ::-1], height, width
    corners = corners * (-1 if flips & FLIP_X else 1, -1 if flips & FLIP_Y else 1)
    return np.asarray(corners + (width / 2, -height / 2) + stretch * tile.offset)


def _in_object(corners: Corners, tile: Tile, shape: Shape) -> Corners:
    width, height = shape.size[0] or tile.size[0], shape.size[1] or tile.size[1]
    alignment = tile.alignment.replace("unspecified", "bottomleft")
    across = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
    up = 0 if "bottom" in alignment else 1 if "top" in alignment else 0.5
    corners = _in_box(corners, tile, shape.flips, (width, height))
    return _placed(corners - (across * width, -up * height), shape)


def outline_of(shape: Shape, scale: float) -> Corners:
    """In its layer's pixels. That of a tile object is the box of its picture."""
    if shape.tile:
        return _in_object(UNIT_SQUARE * np.maximum(shape.tile.size, 1), shape.tile, shape)
    return _placed(_own_corners(shape, scale), shape)


def collisions_of_object(shape: Shape, scale: float) -> Iterator[Outline]:
    """A tile object is its tile's collision shapes if there are any, and any other is itself."""
    if not (shape.tile and shape.tile.collides):
        yield Outline(outline_of(shape, scale), shape)
        return
    for part in shape.tile.shapes:
        yield Outline(_in_object(outline_of(part, scale), shape.tile, shape), part)


def collisions_of_cell(tile: Tile, flips: int, cell: Point, scale: float) -> Iterator[Outline]:
    """From the cell's top left corner. A tile larger than its cell reaches up and to the right."""
    box = cell if tile.fills_cell else tile.size
    for part in tile.shapes:
        corners = _in_box(outline_of(part, scale), tile, flips, box)
        yield Outline(corners + np.array((0, cell[1])), part)
