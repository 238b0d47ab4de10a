"""The Map class."""

import math
import struct
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic_core import to_json

from tanksim._util.untrusted_files import reading_file
from tanksim._util.validation import error_context
from tanksim.maps import _files, _native
from tanksim.maps._convex import convex_pieces
from tanksim.maps._drawing import Drawing
from tanksim.maps._json_formats import from_own_format, to_own_format
from tanksim.maps._places import (
    Spawn,
    SpawnAreas,
    Zone,
    check_place_counts,
    checked_spawn,
    checked_spawn_areas,
    with_team,
)
from tanksim.maps._points import Point, as_points
from tanksim.maps._shapes import MAX_WALLS, Wall, WallArrays

BOX_SIDE = 80
_DERIVED = "_native", "_json", "packed", "walls"


class Map:
    """A rectangle with solid edges, and the walls in it. Any number of worlds can share one.

    Concave walls are split, so `walls` holds convex pieces. An outline that crosses itself is
    repaired, with a MapWarning. Without `spawns`, or when all are taken or have enemies close by,
    free ground is found. A spawn with an outline in `spawn_areas` starts tanks anywhere in that.
    """

    def __init__(
        self,
        width: float,
        height: float,
        walls: Iterable[Wall | Sequence[Point]] = (),
        spawns: Iterable[Spawn] = (),
        origin: Point = (0, 0),
        zones: Iterable[Zone] = (),
        spawn_areas: SpawnAreas | None = None,
    ) -> None:
        ((left, top),) = as_points("origin", [origin]).tolist()
        for name, size in ("width", width), ("height", height):
            if not (isinstance(size, Real) and 1 <= size <= 2 * _native.COORDINATE_LIMIT):
                raise ValueError(f"{name} must be a number from 1 to 500,000, not {size!r}")
        as_points("the map's far corner", [(left + width, top + height)])
        for name, given in ("walls", walls), ("spawns", spawns), ("zones", zones):
            if not isinstance(given, Iterable):
                raise ValueError(f"{name} must be a list, not {given!r}")
        self._origin, self._size = (left, top), (float(width), float(height))
        spawns, self._zones = tuple(spawns), tuple(zones)
        check_place_counts(len(spawns), len(self._zones))
        self._spawns = tuple(checked_spawn(f"spawn {i}", spawn) for i, spawn in enumerate(spawns))
        for index, (x, y, *_) in enumerate(self._spawns):
            if not (left <= x <= left + width and top <= y <= top + height):
                raise ValueError(f"spawn {index}, at ({x:g}, {y:g}), is off the map")
        self._spawn_areas = checked_spawn_areas(spawn_areas or {}, len(spawns))
        if not all(isinstance(zone, Zone) for zone in self._zones):
            raise ValueError("zones must be a list of Zone")
        self._pieces = convex_pieces(WallArrays.of(walls))
        self._index()

    def _index(self) -> None:
        spawns = list(map(with_team, self._spawns))
        self._native = _native.NativeMap(self.packed, spawns, self._spawn_areas)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _DERIVED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._index()

    @property
    def origin(self) -> Point:
        """The top left corner."""
        return self._origin

    @property
    def width(self) -> float:
        return self._size[0]

    @property
    def height(self) -> float:
        return self._size[1]

    @property
    def spawns(self) -> list[Spawn]:
        return list(self._spawns)

    @property
    def spawn_areas(self) -> dict[int, Sequence[Point]]:
        """The outlines of those spawns that have one, by their index in `spawns`."""
        return dict(self._spawn_areas)

    @property
    def zones(self) -> list[Zone]:
        return list(self._zones)

    @cached_property
    def walls(self) -> tuple[Wall, ...]:
        """The convex pieces, exactly as the simulation has them."""
        return tuple(self._pieces)

    @cached_property
    def packed(self) -> bytes:
        """The bounds and walls in the binary form that clients download."""
        (left, top), pieces = self.origin, self._pieces
        counts = _native.PACKED_VERSION, len(pieces), len(pieces.corners)
        head = struct.pack("<3I4f", *counts, left, top, left + self.width, top + self.height)
        walls = np.column_stack([pieces.corner_counts, pieces.stops_bullets])
        return head + walls.astype("<u4").tobytes() + pieces.corners.astype("<f4").tobytes()

    @classmethod
    def load(
        cls, path: str | PathLike[str], scale: float = 1.0, solid: Iterable[str] | None = None
    ) -> Self:
        """Read a map file, or a built-in map by name. Coordinates are the file's, times `scale`.

        `solid` names the layers of a Tiled map that are walls. Without it, the layers' names and
        properties and the tiles' collision shapes decide.
        """
        drawing = _files.read(path, scale, solid).drawing
        with reading_file(path):
            return cls(*drawing)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the map in tanksim's JSON format."""
        with error_context(path):
            Path(path).write_bytes(self._json + b"\n")

    @cached_property
    def _json(self) -> bytes:
        drawing = Drawing(*self._size, self._pieces, self.spawns, self.origin, self.zones)
        return to_json(to_own_format(drawing._replace(spawn_areas=self._spawn_areas)))

    @classmethod
    def _from_document(cls, document: object) -> Self:
        return cls(*from_own_format(document))

    @classmethod
    def generate(cls, size: float = 11000, walls: int = 1200, seed: int = 0) -> Self:
        """A square map with `walls` boxes of 80 units, placed and turned at random."""
        if not (isinstance(walls, Integral) and 0 <= walls <= MAX_WALLS):
            raise ValueError(f"walls must be a whole number from 0 to {MAX_WALLS:,}, not {walls!r}")
        if not (isinstance(size, Real) and 2 * BOX_SIDE <= size <= _native.COORDINATE_LIMIT):
            raise ValueError(f"size must be a number from 160 to 250,000, not {size!r}")
        if not (isinstance(seed, Integral) and seed >= 0):
            raise ValueError(f"seed must be a whole number, zero or more, not {seed!r}")
        random = np.random.default_rng(seed)
        radius = BOX_SIDE / math.sqrt(2)
        centres = random.uniform(radius, size - radius, (walls, 1, 2))
        angles = random.uniform(0, math.tau, (walls, 1)) + np.arange(4) * math.tau / 4
        boxes = centres + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        return cls(size, size, WallArrays.alike(boxes))

    def __repr__(self) -> str:
        return f"<Map {self.width:g} x {self.height:g}, {len(self._pieces)} walls>"
