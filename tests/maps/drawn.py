"""Writes small Tiled files, described as in its JSON format, in either format."""

import json
from xml.etree.ElementTree import Element, SubElement, tostring

import shapely

from tanksim import Map

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TAGS = {"tilesets": "tileset", "tiles": "tile", "objects": "object", "chunks": "chunk"}
TYPES = {bool: "bool", int: "int", float: "float", str: "string", dict: "class"}


def properties(**values):
    return [{"name": k, "type": TYPES[type(v)], "value": v} for k, v in values.items()]


def points(*corners):
    return [{"x": x, "y": y} for x, y in corners]


def box(x=0, y=0, width=10, height=10, **others):
    return {"id": 1, "x": x, "y": y, "width": width, "height": height, **others}


def mark(x=50, y=50, **others):
    return {"id": 1, "x": x, "y": y, "point": True, **others}


def objects(name, *items, **others):
    return {"type": "objectgroup", "name": name, "objects": list(items), **others}


def tiles(name, rows, **others):
    size = {"width": len(rows[0]), "height": len(rows)}
    data = [gid for row in rows for gid in row]
    return {"type": "tilelayer", "name": name, **size, "data": data, **others}


def group(name, *layers, **others):
    return {"type": "group", "name": name, "layers": list(layers), **others}


def tileset(*shapes, **others):
    """Its first tile has these collision shapes, and the others have none."""
    described = [{"id": 0, "objectgroup": objects("", *shapes)}] if shapes else []
    return {"name": "set", "tilewidth": 10, "tileheight": 10, "tiles": described, **others}


def tiled_map(*layers, tilesets=None, **others):
    sets = [{"firstgid": 1, **each} for each in ([tileset()] if tilesets is None else tilesets)]
    grid = {"width": 100, "height": 100, "tilewidth": 10, "tileheight": 10}
    return {"orientation": "orthogonal", **grid, "tilesets": sets, "layers": layers, **others}


def _add_properties(parent, items):
    holder = SubElement(parent, "properties")
    for item in items:
        element = SubElement(holder, "property", name=item["name"], type=item["type"])
        if "propertytype" in item:
            element.set("propertytype", item["propertytype"])
        value = item["value"]
        if isinstance(value, dict):
            _add_properties(element, properties(**value))
        elif isinstance(value, list):
            for each in value:
                _add_properties(
                    SubElement(element, "item", type="class"), properties(**each["value"])
                )
        else:
            element.set("value", value if isinstance(value, str) else json.dumps(value))


def _text(data):
    return data if isinstance(data, str) else ",".join(map(str, data))


def _add_data(layer, fields):
    encoding = {"encoding": "csv"} | {
        k: fields[k] for k in ("encoding", "compression") if k in fields
    }
    data = SubElement(layer, "data", encoding)
    data.text = _text(fields.get("data", ""))
    for chunk in fields.get("chunks", []):
        place = {key: str(value) for key, value in chunk.items() if key != "data"}
        SubElement(data, "chunk", place).text = _text(chunk["data"])


def _element(tag, fields):
    element = Element(tag)
    if tag == "layer":
        _add_data(element, fields)
    for key, value in fields.items():
        if key in ("data", "chunks", "encoding", "compression"):
            continue
        if key == "properties":
            _add_properties(element, value)
        elif key == "layers":
            element.extend(_element(each["type"].removeprefix("tile"), each) for each in value)
        elif key in TAGS:
            element.extend(_element(TAGS[key], each) for each in value)
        elif key in ("polygon", "polyline"):
            SubElement(element, key, points=" ".join(f"{p['x']},{p['y']}" for p in value))
        elif key in ("point", "ellipse", "capsule") or isinstance(value, dict):
            element.append(_element(key, {} if value is True else value))
        else:
            element.set(key, str(int(value) if isinstance(value, bool) else value))
    return element


class Folder:
    def __init__(self, path, syntax):
        self.path, self.syntax = path, syntax

    def write(self, name, kind, fields, syntax=None):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if (syntax or self.syntax) == "xml":
            path.write_bytes(tostring(_element(kind, fields), "utf-8"))
        else:
            path.write_text(json.dumps({"type": kind, **fields}, ensure_ascii=False), "utf-8")
        return path

    def save(self, *layers, **others):
        return self.write("drawn.map", "map", tiled_map(*layers, **others))

    def load(self, *layers, scale=1, solid=None, **others):
        return Map.load(self.save(*layers, **others), scale, solid)


def solid_area(game_map, stops_bullets=None):
    chosen = [wall for wall in game_map.walls if stops_bullets in (None, wall.stops_bullets)]
    return shapely.union_all([shapely.Polygon(wall.points) for wall in chosen])


def assert_covers(game_map, expected, stops_bullets=None, within=0.01):
    """The walls are the shape, or the polygon with these corners, give or take a small area."""
    expected = shapely.Polygon(expected) if isinstance(expected, list) else expected
    found = solid_area(game_map, stops_bullets)
    assert found.symmetric_difference(expected).area <= within, found.wkt
