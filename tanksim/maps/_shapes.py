"""Walls: one at a time, as people give them, and in bulk, as the loaders pass them on."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Self

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from tanksim.maps._points import Point, as_points

MAX_WALLS = 1_000_000
MAX_WALL_CORNERS = 10_000

Shapes = NDArray[np.object_]
Indices = NDArray[np.intp]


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


def check_wall_count(count: int) -> None:
    if count > MAX_WALLS:
        raise ValueError(f"a map has at most {MAX_WALLS:,} walls, and this has {count:,}")


def _name(names: Mapping[int, str], index: int) -> str:
    return names.get(index, f"wall {index}")


@dataclass(frozen=True, eq=False)
class WallArrays:
    """Walls with their corners laid end to end. An object for each would take most of a load."""

    corners: NDArray[np.floating]
    corner_counts: Indices
    stops_bullets: NDArray[np.bool_]
    names: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def alike(cls, outlines: NDArray[np.floating], stops_bullets: bool = True) -> Self:
        """From an array by wall, corner and axis."""
        count, sides, _ = outlines.shape
        return cls(outlines.reshape(-1, 2), np.full(count, sides), np.full(count, stops_bullets))

    @classmethod
    def from_outlines(
        cls, outlines: Sequence[Sequence[Point]], stops_bullets: ArrayLike, names: Mapping[int, str]
    ) -> Self:
        try:
            counts = np.fromiter(map(len, outlines), np.intp)
            corners = np.array([*chain.from_iterable(outlines)], np.float64)
            corners = corners.reshape(len(corners), 2)
        except (TypeError, ValueError, OverflowError):
            for index, outline in enumerate(outlines):  # slowly this time, to name the culprit
                as_points(_name(names, index), outline)
            raise
        return cls(corners, counts, np.array(stops_bullets, bool), names)

    @classmethod
    def of(cls, walls: Iterable[Wall | Sequence[Point]]) -> Self:
        if isinstance(walls, cls):
            return walls
        given = list(walls)
        return cls.from_outlines(
            [wall.points if isinstance(wall, Wall) else wall for wall in given],
            [not isinstance(wall, Wall) or bool(wall.stops_bullets) for wall in given],
            {i: wall.name for i, wall in enumerate(given) if isinstance(wall, Wall) and wall.name},
        )

    def followed_by(self, nameless: Iterable[Self]) -> Self:
        parts = [self, *nameless]
        return replace(
            self,
            corners=np.concatenate([part.corners for part in parts]),
            corner_counts=np.concatenate([part.corner_counts for part in parts]),
            stops_bullets=np.concatenate([part.stops_bullets for part in parts]),
        )

    def selected(self, chosen: NDArray[np.bool_]) -> Self:
        """Without their names."""
        corners = self.corners[np.repeat(chosen, self.corner_counts)]
        return type(self)(corners, self.corner_counts[chosen], self.stops_bullets[chosen])

    def __len__(self) -> int:
        return len(self.corner_counts)

    def __iter__(self) -> Iterator[Wall]:
        return map(Wall, self.outlines(), self.stops_bullets.tolist())

    def name(self, index: int) -> str:
        return _name(self.names, index)

    def outlines(self) -> list[tuple[Point, ...]]:
        corners = tuple(zip(*self.corners.T.tolist(), strict=True))
        spans = pairwise([0, *np.cumsum(self.corner_counts).tolist()])
        return [corners[start:end] for start, end in spans]

    def polygons(self) -> Shapes:
        if not len(self):
            return np.empty(0, object)
        owners = np.repeat(np.arange(len(self)), self.corner_counts)
        return np.asarray(shapely.polygons(shapely.linearrings(self.corners, indices=owners)))

    def check(self) -> None:
        """Raise a ValueError that names a wall which is beyond a limit."""
        check_wall_count(len(self))
        try:
            as_points("walls", self.corners)
        except ValueError:
            for index, outline in enumerate(self.outlines()):
                as_points(self.name(index), outline)
        misfits = (self.corner_counts < 3) | (self.corner_counts > MAX_WALL_CORNERS)
        if misfits.any():
            name = self.name(int(misfits.argmax()))
            raise ValueError(f"{name} must have 3 to {MAX_WALL_CORNERS:,} points")
