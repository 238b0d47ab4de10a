"""One element of a Tiled file, in XML or JSON, as pytiled-parser reads it.

The library gets an element at a time, because given a whole map it opens files and inflates data
without limit, and merges templates wrongly. Each element is first given the defaults that Tiled
documents and the library lacks, and loses the pictures and colours that the library can trip over.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self
from xml.etree.ElementTree import Element

from pytiled_parser import Layer, Tileset
from pytiled_parser.parsers.json import layer as json_layer
from pytiled_parser.parsers.json import tiled_object as json_object
from pytiled_parser.parsers.json import tileset as json_tileset
from pytiled_parser.parsers.tmx import layer as xml_layer
from pytiled_parser.parsers.tmx import tiled_object as xml_object
from pytiled_parser.parsers.tmx import tileset as xml_tileset
from pytiled_parser.tiled_object import TiledObject

from tanksim._util.validation import error_context

Properties = dict[str, Any]

_ENCODING = "utf-8"
_SHAPES = "capsule", "ellipse", "point", "polygon", "polyline", "text"
_OBJECT = {"id": 0, "name": "", "x": 0, "y": 0, "width": 0, "height": 0, "rotation": 0}
_LAYER = {"name": "", "class": "", "offsetx": 0, "offsety": 0}
_TILESET = {
    **dict.fromkeys(["tilecount", "columns", "spacing", "margin"], 0),
    "name": "",
    "objectalignment": "unspecified",
    "tilerendersize": "tile",
    "fillmode": "stretch",
}
_XML_TAGS = {
    "layers": {"layer", "objectgroup", "imagelayer", "group"},
    "objects": {"object"},
    "tilesets": {"tileset"},
    "tiles": {"tile"},
    "chunks": {"chunk"},
}


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Blame `place` for a malformed element, which the library meets with any exception."""
    with error_context(place):
        try:
            yield
        except KeyError as error:
            raise ValueError(f"{error} is missing") from None
        except (TypeError, AttributeError, IndexError, OverflowError) as error:
            raise ValueError(f"a value is not of the kind that Tiled writes ({error})") from None


class XmlNode:
    def __init__(self, element: Element) -> None:
        self._element = element
        self.fields: dict[str, Any] = element.attrib

    @property
    def kind(self) -> str:
        return "tilelayer" if self._element.tag == "layer" else self._element.tag

    @property
    def shape(self) -> str | None:
        return next((child.tag for child in self._element if child.tag in _SHAPES), None)

    def child(self, name: str) -> Self | None:
        element = self._element.find(name)
        return None if element is None else type(self)(element)

    def children(self, name: str) -> list[Self]:
        return [type(self)(child) for child in self._element if child.tag in _XML_TAGS[name]]

    def properties(self) -> Properties:
        """By lower-case name. A class-typed property, which the library drops, is its members."""
        return _with_members(self._property_values())

    def _property_values(self) -> Properties:
        values: Properties = {}
        for item in self._own_properties():
            if item.get("type") == "class":
                values[item.attrib["name"]] = XmlNode(item)._property_values()
            elif item.get("type") != "list":
                values[item.attrib["name"]] = item.get("value", item.text)
        return values

    def property_classes(self) -> list[str]:
        typed = (item for item in self._own_properties() if item.get("type") == "class")
        return [item.get("propertytype", "") for item in typed]

    def _own_properties(self) -> list[Element]:
        holder = self._element.find("properties")
        return [] if holder is None else holder.findall("property")

    def tile_data(self) -> Self:
        """The element that names a tile layer's encoding and holds its cells or chunks."""
        return self.child("data") or self

    def cells(self) -> Any:
        if tiles := self._element.findall("tile"):
            return [tile.get("gid", "0") for tile in tiles]
        return self._element.text or ""

    def image_size(self) -> tuple[Any, Any]:
        image = self.child("image")
        return (image.fields.get("width"), image.fields.get("height")) if image else (None, None)

    def _bare(self, tag: str, defaults: dict[str, Any]) -> Element:
        return Element(tag, defaults | self.fields)

    def as_object(self) -> TiledObject:
        element = self._bare("object", _OBJECT | {"template": ""})
        del element.attrib["template"]
        for child in self._element:
            if child.tag in ("polygon", "polyline"):
                points = " ".join(child.attrib["points"].split()) or "0,0"
                element.append(Element(child.tag, points=points))
        return xml_object.parse(element, _ENCODING)

    def as_layer(self) -> Layer:
        return xml_layer.parse(self._bare("group", _LAYER), _ENCODING)

    def as_tileset(self) -> Tileset:
        element = self._bare("tileset", _TILESET)
        if offset := self.child("tileoffset"):
            element.append(offset._bare("tileoffset", {"x": 0, "y": 0}))
        return xml_tileset.parse(element, 1, _ENCODING)


class JsonNode:
    def __init__(self, fields: dict[str, Any]) -> None:
        if not isinstance(fields, dict):
            raise ValueError(f"expected an object in braces, not {fields!r:.40}")
        self.fields = fields

    @property
    def kind(self) -> str:
        return str(self.fields.get("type", ""))

    @property
    def shape(self) -> str | None:
        return next((shape for shape in _SHAPES if self.fields.get(shape)), None)

    def child(self, name: str) -> Self | None:
        return type(self)(self.fields[name]) if self.fields.get(name) else None

    def children(self, name: str) -> list[Self]:
        found = self.fields.get(name) or []
        if name == "tiles" and not (found and isinstance(found, list)):
            found = _tiles_before_1_2(self.fields)
        return [type(self)(child) for child in found]

    def properties(self) -> Properties:
        found = self.fields.get("properties") or {}
        if isinstance(found, list):
            found = {item["name"]: item.get("value") for item in found}
        return _with_members(found)

    def property_classes(self) -> list[str]:
        found = self.fields.get("properties")
        return [
            item.get("propertytype") or item.get("propertyType", "")  # as a project spells it
            for item in (found if isinstance(found, list) else [])
            if item.get("type") == "class"
        ]

    def tile_data(self) -> Self:
        return self

    def cells(self) -> Any:
        return self.fields.get("data", "")

    def image_size(self) -> tuple[Any, Any]:
        return self.fields.get("imagewidth"), self.fields.get("imageheight")

    def _bare(self, defaults: dict[str, Any], *others: str) -> Any:
        return defaults | {
            key: self.fields[key] for key in self.fields.keys() & {*defaults, *others}
        }

    def as_object(self) -> TiledObject:
        fields = self._bare(_OBJECT | {"visible": True}, "type", "class", "polygon", "polyline")
        return json_object.parse(fields, _ENCODING)

    def as_layer(self) -> Layer:
        fields = self._bare(_LAYER | {"opacity": 1, "visible": True})
        return json_layer.parse(fields | {"type": "group", "layers": []}, _ENCODING)

    def as_tileset(self) -> Tileset:
        fields = self._bare(_TILESET, "tilewidth", "tileheight")
        fields["tileoffset"] = {"x": 0, "y": 0} | self.fields.get("tileoffset", {})
        return json_tileset.parse(fields, 1, _ENCODING)


def _with_members(values: Properties) -> Properties:
    """Lists are left out: their items describe other things than their owner."""
    members: Properties = {}
    for value in values.values():
        if isinstance(value, dict):
            members |= _with_members(value)
    plain = {
        name.lower(): value for name, value in values.items() if not isinstance(value, dict | list)
    }
    return members | plain


def _tiles_before_1_2(tileset: dict[str, Any]) -> list[dict[str, Any]]:
    """Until Tiled 1.2, tiles and their properties were two tables by id."""
    tiles, properties = tileset.get("tiles") or {}, tileset.get("tileproperties") or {}
    return [
        {**tiles.get(key, {}), "id": key, "properties": properties.get(key)}
        for key in tiles | properties
    ]


Node = XmlNode | JsonNode


def node_of(document: Any, kind: str) -> Node:
    """The root of a file, which must be a Tiled `kind`."""
    node = XmlNode(document) if isinstance(document, Element) else JsonNode(document)
    if node.kind not in (kind, ""):
        raise ValueError(f"expected a Tiled {kind}, but the file holds a {node.kind!r}")
    return node
