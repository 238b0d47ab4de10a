"""Looks up what a map refers to: tiles by their global ids, and the templates of objects."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from pytiled_parser import Tileset

from tanksim.maps._documents import read_document
from tanksim.maps._tiled.nodes import Node, Properties, node_of, reading
from tanksim.maps._tiled.project import Project
from tanksim.maps._tiled.records import Shape, Tile

# The fourth flag turns hexagonal tiles. Tiled can leave it set in other maps, where it is void.
FLIP_X, FLIP_Y, FLIP_DIAGONAL, ALL_FLAGS = 1 << 31, 1 << 30, 1 << 29, 0xF << 28


def _referred(path: Path, kind: str) -> Node:
    if not path.is_file():
        raise ValueError("no such file; it belongs at that path from the file that names it")
    return node_of(read_document(path), kind)


def _path(folder: Path, source: str) -> Path:
    return Path(os.path.realpath(folder / source.replace("\\", "/")))


class _Tileset:
    """Read on first use, so that one which only decorates may be missing."""

    def __init__(self, entry: Node, folder: Path, library: "Library") -> None:
        self._entry, self._library = entry, library
        source = entry.fields.get("source")
        self._path = _path(folder, source) if source else None
        self._folder = self._path.parent if self._path else folder
        self._label = f"tileset {source or entry.fields.get('name', '')!r}"
        self._tiles: dict[int, Tile] = {}
        self._plain: int | None = None

    @cached_property
    def _root(self) -> Node:
        return self._library.file(self._path, "tileset") if self._path else self._entry

    @cached_property
    def _settings(self) -> Tileset:
        return self._root.as_tileset()

    @cached_property
    def _described(self) -> dict[int, Node]:
        with reading(self._label):
            return {int(node.fields["id"]): node for node in self._root.children("tiles")}

    def _read(self, index: int, node: Node | None) -> Tile:
        settings = self._settings
        fields = node.fields if node else {}
        width, height = node.image_size() if node else (None, None)
        group = node.child("objectgroup") if node else None
        scope = Scope(self._folder, None, self._library)
        label = f"{self._label}, tile {index}"
        class_, project = fields.get("class") or fields.get("type") or "", self._library.project
        shared = project.properties(self._root, self._root.fields.get("class", ""))
        return Tile(
            label=label,
            class_=class_,
            properties=shared | (project.properties(node, class_) if node else {}),
            size=(
                fields.get("width") or width or settings.tile_width,
                fields.get("height") or height or settings.tile_height,
            ),
            offset=settings.tile_offset or (0, 0),
            alignment=settings.alignment or "",
            fills_cell=settings.tile_render_size == "grid",
            keeps_aspect=settings.fill_mode == "preserve-aspect-fit",
            shapes=[scope.shape(item, label) for item in group.children("objects")]
            if group
            else [],
        )

    def tile(self, index: int) -> Tile:
        if index not in self._tiles:
            node = self._described.get(index)
            with reading(self._label):
                self._tiles[index] = self._read(index, node)
        return self._tiles[index]

    def stand_in(self, index: int) -> int:
        """Tiles that the file says nothing about are all alike, so the first does for all."""
        if index in self._described:
            return index
        self._plain = index if self._plain is None else self._plain
        return self._plain


class Tilesets:
    """The tilesets of one map or template, which number their tiles in one sequence."""

    def __init__(self, entries: Sequence[Node], folder: Path, library: "Library") -> None:
        self._by_first = {
            int(entry.fields["firstgid"]): _Tileset(entry, folder, library) for entry in entries
        }
        self._firsts = sorted(self._by_first)

    def _locate(self, gid: int) -> tuple[_Tileset, int]:
        number = gid & ~ALL_FLAGS
        if not (0 <= gid < 1 << 32 and (found := bisect_right(self._firsts, number))):
            raise ValueError(f"tile {number} is in none of the tilesets")
        first = self._firsts[found - 1]
        return self._by_first[first], number - first

    def tile(self, gid: int) -> Tile:
        tileset, index = self._locate(gid)
        return tileset.tile(index)

    def stand_in(self, gid: int) -> int:
        """One global id for all the tiles that differ in their pictures alone."""
        tileset, index = self._locate(gid)
        return gid - index + tileset.stand_in(index)


class Library:
    """The files around one map, each read once."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.project = folder, Project(folder)
        self.file = cache(_referred)
        self.template = cache(self._template)

    def _template(self, path: Path, may_be_tile: bool) -> Shape:
        root = self.file(path, "template")
        node, entry = root.child("object"), root.child("tileset")
        if node is None:
            raise ValueError("it has no object")
        if node.fields.get("template"):
            raise ValueError("a template cannot be made from another template")
        tilesets = Tilesets([entry] if entry else [], path.parent, self) if may_be_tile else None
        return Scope(path.parent, tilesets, self).as_written(node, "")


class Scope(NamedTuple):
    """Where an object's paths and tile ids lead. Inside a tileset, tile ids lead nowhere."""

    folder: Path
    tilesets: Tilesets | None
    library: Library

    def tile(self, gid: int) -> Tile:
        if self.tilesets is None:
            raise ValueError("a tile's collision shape cannot be a tile")
        return self.tilesets.tile(gid)

    def shape(self, node: Node, owner: str) -> Shape:
        name = f"object {int(node.fields.get('id', 0))}"
        with reading(name):
            shape = self.as_written(node, f"{owner}, {name}")
            if source := node.fields.get("template"):
                with reading(f"template {source!r}"):
                    path = _path(self.folder, source)
                    base = self.library.template(path, self.tilesets is not None)
                shape = _over_template(shape, base, node)
            return _over_class(shape, self.library.project.defaults(shape.class_))

    def as_written(self, node: Node, label: str) -> Shape:
        parsed, gid = node.as_object(), int(node.fields.get("gid", 0))
        return Shape(
            label=label,
            kind="tile" if gid else node.shape or "rectangle",
            name=parsed.name,
            class_=parsed.class_ or "",
            properties=self.library.project.properties(node),
            position=parsed.coordinates,
            size=parsed.size,
            rotation_degrees=parsed.rotation,
            points=getattr(parsed, "points", ()),
            tile=self.tile(gid) if gid else None,
            flips=gid & ALL_FLAGS,
        )


def _over_class(shape: Shape, defaults: Properties) -> Shape:
    """What an object's tile states comes before the defaults of the object's class."""
    if not defaults:
        return shape
    of_tile = shape.tile.properties if shape.tile else {}
    unstated = {name: value for name, value in defaults.items() if name not in of_tile}
    return shape.model_copy(update={"properties": unstated | shape.properties})


def _over_template(own: Shape, base: Shape, node: Node) -> Shape:
    """An instance is its template, except in what it states for itself."""
    stated = {
        "name": bool(own.name),
        "class_": bool(own.class_),
        "size": all(own.size),
        "rotation_degrees": "rotation" in node.fields,
        **dict.fromkeys(["kind", "points", "tile", "flips"], own.kind != "rectangle"),
    }
    inherited = {field: getattr(base, field) for field, is_own in stated.items() if not is_own}
    return own.model_copy(update=inherited | {"properties": base.properties | own.properties})
