"""The saved-world format: a line of JSON, the map on another, the kernel's arrays, and a CRC-32.

The first line gives the place and type of every field in the arrays, so that a later release can
read them whatever its own structs have become.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from pydantic import BaseModel

from tanksim._validation import blaming
from tanksim._world_checks import Array, Scalars, check
from tanksim.maps import Map, Zone
from tanksim.rules import Rules

if TYPE_CHECKING:
    from tanksim._core import World

FORMAT_VERSION = 1
SIGNATURE = b'{"format":"tanksim world",'

Fields = dict[str, tuple[int, str]]
"""The offset and numpy type of each plain field of a record, by a name such as body.at.x."""

_maps_in_use: WeakValueDictionary[bytes, Map] = WeakValueDictionary()


class _Label(BaseModel, defer_build=True):
    format: Literal["tanksim world"]
    version: int


class _Layout(BaseModel, defer_build=True):
    shape: tuple[int, ...]
    record_bytes: int
    fields: Fields


class _Header(_Label):
    rules: dict[str, Any]
    zones: list[Zone]
    max_tanks: int
    max_bullets: int
    scalars: Scalars
    arrays: dict[str, _Layout]


def _used_parts(arrays: Mapping[str, Array], scalars: Mapping[str, Any]) -> dict[str, Array]:
    tanks, bullets, props = (
        scalars[f"{kind}_pool"]["touched"] for kind in ("tank", "bullet", "prop")
    )
    return {
        **{name: arrays[name][:tanks] for name in ("tank_slots", "tanks", "controls", "brains")},
        **{name: arrays[name][:bullets] for name in ("bullet_slots", "bullets")},
        **{name: arrays[name][:props] for name in ("prop_slots", "props")},
        "history": arrays["history"][:, :tanks],
    }


def present_state(world: "World") -> list[Any]:
    """The bytes that the checksum covers. The history only repeats what they held before."""
    scalars = world._scalars()
    parts = [
        array for name, array in _used_parts(world._arrays, scalars).items() if name != "history"
    ]
    return [json.dumps(scalars, sort_keys=True).encode(), *parts]


def _plain_fields(kind: np.dtype[Any], path: str, at: int) -> Iterator[tuple[str, tuple[int, str]]]:
    if kind.kind == "c":
        yield from [(f"{path}.x", (at, "<f4")), (f"{path}.y", (at + 4, "<f4"))]
    elif kind.fields is None:
        yield path, (at, f"{kind.shape or ''}{kind.base.str}")
    for name, (part, offset, *_) in (kind.fields or {}).items():
        yield from _plain_fields(part, f"{path}.{name}", at + offset)


@cache
def _fields(name: str, kind: np.dtype[Any]) -> Fields:
    return dict(_plain_fields(kind, name, 0))


def _layout(name: str, part: Array) -> dict[str, Any]:
    return {"shape": part.shape, "record_bytes": part.itemsize, "fields": _fields(name, part.dtype)}


def _plain_text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _crc(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def save(world: "World", *, with_map: bool = True) -> bytes:
    """A replay leaves the map's line empty, as it has the map already."""
    scalars = world._scalars()
    parts = _used_parts(world._arrays, scalars)
    header = {
        "format": "tanksim world",
        "version": FORMAT_VERSION,
        "rules": world.rules.model_dump(),
        "zones": [vars(zone) | {"name": _plain_text(zone.name)} for zone in world._zones],
        "max_tanks": len(world._arrays["tanks"]),
        "max_bullets": len(world._arrays["bullets"]),
        "scalars": scalars,
        "arrays": {name: _layout(name, part) for name, part in parts.items()},
    }
    lines = msgspec.json.encode(header), b"\n", world.map._json if with_map else b"", b"\n"
    data = b"".join([*lines, *(part.view(np.uint8).tobytes() for part in parts.values())])
    return data + _crc(data)


def _unpack(data: bytes) -> tuple[_Header, bytes, bytes]:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ValueError(f"it must be bytes, not {type(data).__name__}")
    if not (data := bytes(data)).startswith(SIGNATURE):
        raise ValueError("it is damaged, or is some other kind of file")
    line, _, rest = data.partition(b"\n")
    if (version := _Label.model_validate_json(line).version) != FORMAT_VERSION:
        raise ValueError(f"it has format version {version}, and this release reads only 1")
    if _crc(memoryview(data)[:-4]) != data[-4:]:
        raise ValueError("it is damaged or cut short")
    map_json, _, arrays = rest[:-4].partition(b"\n")
    return _Header.model_validate_json(line), map_json, arrays


def _fill(parts: Mapping[str, Array], layouts: Mapping[str, _Layout], arrays: bytes) -> None:
    if list(layouts) != list(parts):
        raise ValueError(f"its arrays must be {', '.join(parts)}")
    for name, part in parts.items():
        given = layouts[name]
        if (given.shape, given.record_bytes) != (part.shape, part.itemsize):
            raise ValueError(f"{name} has the wrong size")
        for field, _ in _fields(name, part.dtype).items() - given.fields.items():
            raise ValueError(f"{field} is missing, or has the wrong place or type")
    if sum(part.nbytes for part in parts.values()) != len(arrays):
        raise ValueError("its arrays have the wrong size")
    offset = 0
    for part in parts.values():
        raw = part.view(np.uint8)
        raw[...] = np.frombuffer(arrays, np.uint8, raw.size, offset).reshape(raw.shape)
        offset += raw.size


def _floats(parts: Mapping[str, Array]) -> dict[str, Array]:
    return {
        field: part.getfield(kind, offset)
        for name, part in parts.items()
        for field, (offset, kind) in _fields(name, part.dtype).items()
        if kind == "<f4" and part.size
    }


def _map_from(text: bytes) -> Map:
    """A search that loads one world many times over builds its map once."""
    arena = _maps_in_use[text] = _maps_in_use.get(text) or Map._from_document(json.loads(text))
    return arena


def load(data: bytes, world_class: type["World"], arena: Map | None = None) -> "World":
    with blaming("cannot load the saved world"):
        header, map_json, arrays = _unpack(data)
        arena, rules = arena or _map_from(map_json), Rules(**header.rules)
        world = world_class(arena, rules, header.max_tanks, max_bullets=header.max_bullets)
        for zone in header.zones:
            world.add_zone(zone)
        scalars = header.scalars.model_dump()
        parts = _used_parts(world._arrays, scalars)
        _fill(parts, header.arrays, arrays)
        check(parts, _floats(parts), header.scalars, rules)
        world._restore(scalars)
        return world
