"""Reads a Tiled map layer by layer into walls, spawns, zones and bounds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tanksim.maps._drawing import Drawing, Reading
from tanksim.maps._places import Spawn, check_place_counts
from tanksim.maps._shapes import warn
from tanksim.maps._tiled import conventions, outlines
from tanksim.maps._tiled.cells import cells_of
from tanksim.maps._tiled.layers import layers_of, listed, solidity
from tanksim.maps._tiled.library import Library, Scope, Tilesets
from tanksim.maps._tiled.nodes import Node, node_of, reading
from tanksim.maps._tiled.outlines import UNIT_SQUARE, Corners
from tanksim.maps._tiled.places import Marker, spawns_of, zones_of
from tanksim.maps._tiled.records import Grid, Layer, Shape
from tanksim.maps._tiled.tile_merging import TileMerger, convex_parts, solid_parts

SPAWN_MARGIN = 60
"""The room that an infinite map leaves around a spawn, in world units."""


class _Reader:
    def __init__(
        self, grid: Grid, root: Node, library: Library, scale: float, by_convention: bool
    ) -> None:
        self._grid, self._scale, self._by_convention = grid, scale, by_convention
        self._cell = grid.tilewidth, grid.tileheight
        with reading("tilesets"):
            self._tilesets = Tilesets(root.children("tilesets"), library.folder, library)
        self._scope = Scope(library.folder, self._tilesets, library)
        self._tiles = TileMerger()
        self._markers: list[Marker] = []
        self._painted: list[Corners] = []
        self.solid_layers: list[str] = []

    def read(self, layer: Layer, node: Node, solid: bool | None) -> None:
        before = len(self._tiles.extremes)
        with reading(layer.label):
            if node.kind == "objectgroup":
                for item in node.children("objects"):
                    self._read_object(self._scope.shape(item, layer.label), layer, solid)
            elif solid is not False or self._grid.infinite:
                self._read_tiles(node, layer, solid)
        if len(self._tiles.extremes) > before:
            self.solid_layers.append(layer.path)
        elif solid:
            warn(f"{layer.label} has nothing solid on it")

    def _in_world(self, corners: Corners, layer: Layer) -> Corners:
        return (corners + layer.offset) * self._scale

    def _read_object(self, shape: Shape, layer: Layer, solid: bool | None) -> None:
        with reading(shape.label.removeprefix(f"{layer.label}, ")):
            if role := conventions.role_of(shape, layer, bool(solid)):
                corners = self._in_world(outlines.outline_of(shape, self._scale), layer)
                self._tiles.count_drawn(corners)
                self._markers.append(
                    Marker(role, shape, corners, conventions.team_of(shape, layer))
                )
                return
            own = conventions.declared_solid(shape.properties) if self._by_convention else None
            solid = solid if own is None else own
            is_solid = conventions.tile_is_solid(shape.tile, solid) if shape.tile else solid
            stops = is_solid and conventions.stops_bullets(
                conventions.properties_of(shape), layer.properties
            )
        if is_solid:
            self._build_object(shape, layer, bool(stops))
        elif solid is None and conventions.named_like_walls([conventions.class_of(shape)]):
            warn(f"{shape.label} has a wall's class, but was left out as its layer is not solid")

    def _build_object(self, shape: Shape, layer: Layer, stops_bullets: bool) -> None:
        for corners, part in outlines.collisions_of_object(shape, self._scale):
            with reading(part.label):
                stops = conventions.stops_bullets(
                    shape.properties, part.properties, default=stops_bullets
                )
            for outline in solid_parts(self._in_world(corners, layer), part):
                self._tiles.add(outline, stops, part.label)

    def _read_tiles(self, node: Node, layer: Layer, solid: bool | None) -> None:
        places, gids = cells_of(node, self._grid.infinite)
        if not len(gids):
            return
        cell: Corners = np.array(self._cell)
        extent = np.array([places.min(axis=0), places.max(axis=0) + 1])
        self._painted.append(self._in_world(extent * cell, layer))
        if solid is False:
            return
        distinct, kinds = np.unique(gids, return_inverse=True)
        stand_ins = np.array([self._tilesets.stand_in(gid) for gid in distinct.tolist()])[kinds]
        order = np.argsort(stand_ins, kind="stable")
        different, starts = np.unique(stand_ins[order], return_index=True)
        offsets = np.split(self._in_world(places[order] * cell, layer), starts[1:])
        for gid, cells in zip(different.tolist(), offsets, strict=True):
            for corners, stops in self._parts_of_cell(gid, layer, solid):
                self._tiles.repeat(corners, stops, cells)

    def _parts_of_cell(
        self, gid: int, layer: Layer, solid: bool | None
    ) -> Iterator[tuple[Corners, bool]]:
        """A tile's convex outlines, from its cell's corner, and whether each stops bullets."""
        tile = self._tilesets.tile(gid)
        with reading(tile.label):
            if not conventions.tile_is_solid(tile, solid):
                return
            stops = conventions.stops_bullets(tile.properties, layer.properties)
        if not tile.collides:
            yield UNIT_SQUARE * self._cell * self._scale, stops
        for corners, shape in outlines.collisions_of_cell(tile, gid, self._cell, self._scale):
            with reading(shape.label):
                own = conventions.stops_bullets(shape.properties, default=stops)
            for part in solid_parts(corners * self._scale, shape):
                yield from ((piece, own) for piece in convex_parts(part, shape.label))

    def _bounds(self) -> tuple[Corners, Corners]:
        if self._grid.infinite:
            margins = np.array([-SPAWN_MARGIN, SPAWN_MARGIN])[:, None]
            held = self._painted + [
                margins + marker.centre if marker.role == "spawn" else marker.corners
                for marker in self._markers
            ]
        else:
            held = [UNIT_SQUARE * (self._grid.width, self._grid.height) * self._cell * self._scale]
        points = np.concatenate(held + self._tiles.extremes)
        return points.min(axis=0), points.max(axis=0)

    def result(self) -> Reading:
        low, high = self._bounds()
        spawn_count = sum(marker.role == "spawn" for marker in self._markers)
        check_place_counts(spawn_count, len(self._markers) - spawn_count)
        zones = zones_of(self._markers)
        spawns: list[Spawn] = []
        names, areas = [], {}
        for marker, (x, y), team in spawns_of(self._markers, zones):
            label = marker.shape.label
            if (low <= (x, y)).all() and (high >= (x, y)).all():
                if marker.is_spawn_area:
                    areas[len(spawns)] = marker.corners.tolist()
                spawns.append((x, y, team))
                names.append(label)
            else:
                warn(f"{label} is a spawn off the map, so it was left out")
        (left, top), (width, height) = low.tolist(), (high - low).tolist()
        drawing = Drawing(width, height, self._tiles.walls(), spawns, (left, top), zones, areas)
        return Reading(drawing, names, self.solid_layers)


def _grid_of(root: Node) -> Grid:
    orientation = root.fields.get("orientation", "orthogonal")
    if orientation != "orthogonal":
        name = "staggered isometric" if orientation == "staggered" else orientation
        raise ValueError(f"the map's orientation is {name!r}, and only orthogonal maps are read")
    return Grid.model_validate(root.fields)


def from_tiled(document: Any, folder: Path, scale: float, solid: list[str]) -> Reading:
    """Read the map in `document`, whose tilesets, templates and project are found from `folder`."""
    root = node_of(document, "map")
    grid, library = _grid_of(root), Library(folder)
    found = layers_of(root, grid.infinite, library.project)
    layers = [layer for layer, _ in found]
    reader = _Reader(grid, root, library, scale, by_convention=not solid)
    # Absurd numbers overflow to infinities, which are refused by name further on.
    with np.errstate(all="ignore"):
        for (layer, node), is_solid in zip(found, solidity(layers, solid), strict=True):
            reader.read(layer, node, is_solid)
        if not reader.solid_layers:
            raise ValueError(
                f"nothing is solid. {listed(layers)}. Choose with --solid LAYER or, in Tiled, "
                "name a layer Walls or give it a true property called solid"
            )
        return reader.result()
