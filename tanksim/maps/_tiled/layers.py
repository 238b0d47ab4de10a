"""Lists a map's layers, and chooses the solid ones."""

from collections.abc import Iterator

from tanksim.maps._tiled import conventions
from tanksim.maps._tiled.cells import blocks_of
from tanksim.maps._tiled.nodes import Node, reading
from tanksim.maps._tiled.project import Project
from tanksim.maps._tiled.records import Layer

MAX_GROUP_DEPTH = 32
MAX_LAYERS = 10_000
MAX_CELLS = 16 << 20
MAX_OBJECTS = 200_000
LISTED_LAYERS = 40

_THE_MAP = Layer(names=(), classes=(), offset=(0, 0), properties={})


def _inside(group: Layer, node: Node, project: Project) -> Layer:
    parsed = node.as_layer()
    return Layer(
        names=(*group.names, parsed.name),
        classes=(*group.classes, parsed.class_ or ""),
        offset=(group.offset[0] + parsed.offset.x, group.offset[1] + parsed.offset.y),
        properties=group.properties | project.properties(node, parsed.class_ or ""),
    )


def _leaves(parent: Node, group: Layer, project: Project) -> Iterator[tuple[Layer, Node]]:
    if len(group.names) > MAX_GROUP_DEPTH:
        raise ValueError(f"groups are nested deeper than the limit of {MAX_GROUP_DEPTH}")
    with reading(group.label if group.names else "layers"):
        children = parent.children("layers")
    for node in children:
        with reading(f"layer {node.fields.get('name', '')!r}"):
            layer = _inside(group, node, project)
            if node.kind not in ("group", "tilelayer", "objectgroup", "imagelayer"):
                raise ValueError(f"unknown type of layer {node.kind!r}")
        if node.kind == "group":
            yield from _leaves(node, layer, project)
        elif node.kind != "imagelayer":
            yield layer, node


def layers_of(root: Node, infinite: bool, project: Project) -> list[tuple[Layer, Node]]:
    """The tile and object layers, hidden ones too, once they are known to be within the limits."""
    layers, cells, objects = [], 0, 0
    for layer, node in _leaves(root, _THE_MAP, project):
        layers.append((layer, node))
        with reading(layer.label):
            if node.kind == "tilelayer":
                cells += sum(block.width * block.height for block, _ in blocks_of(node, infinite))
            objects += len(node.children("objects"))
        for count, limit, what in (
            (len(layers), MAX_LAYERS, "layers"),
            (cells, MAX_CELLS, "cells in all its layers"),
            (objects, MAX_OBJECTS, "objects"),
        ):
            if count > limit:
                raise ValueError(f"the map has more than the limit of {limit:,} {what}")
    return layers


def listed(layers: list[Layer]) -> str:
    names = ", ".join(repr(layer.path) for layer in layers[:LISTED_LAYERS])
    more = ", ..." if len(layers) > LISTED_LAYERS else ""
    return f"The layers are {names}{more}" if layers else "It has no tile or object layers"


def _answers_to(layer: Layer) -> set[str]:
    paths = ("/".join(layer.names[: depth + 1]) for depth in range(len(layer.names)))
    return {*layer.names, *paths}


def _by_convention(layer: Layer) -> bool | None:
    with reading(layer.label):
        if (declared := conventions.declared_solid(layer.properties)) is not None:
            return declared
    names = (name for pair in zip(layer.names, layer.classes, strict=True) for name in pair)
    return conventions.named_like_walls(names) or None


def solidity(layers: list[Layer], chosen: list[str]) -> list[bool | None]:
    """Whether each layer is solid. None leaves it to each of the layer's tiles and objects."""
    if not chosen:
        return [_by_convention(layer) for layer in layers]
    names = [_answers_to(layer) for layer in layers]
    for name in chosen:
        if not any(name in answers for answers in names):
            raise ValueError(f"there is no layer {name!r} to make solid. {listed(layers)}")
    return [not answers.isdisjoint(chosen) for answers in names]
