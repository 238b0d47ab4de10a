"""The saved-world format: a line of JSON, the map on another, the kernel's arrays, and a CRC-32.

The first line gives the place and type of every field in the arrays, so that a later release can
read them whatever its own structs have become.
"""

import json
import zlib
from collections.abc import Mapping
from typing import Any, Literal, TypeVar
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from pydantic import BaseModel, Field

from tanksim._util.untrusted_files import check_json_values, parse_json, reading_file
from tanksim._world import save_arrays, zones
from tanksim._world.save_checks import Array, Scalars, ZoneMove, check
from tanksim._world.state import WorldState
from tanksim.kits import LEVELS, kit_document, kit_from_document
from tanksim.maps import Map, Zone
from tanksim.rules import Rules

FORMAT_VERSION = 2
SIGNATURE = b'{"format":"tanksim world",'
MAX_HEADER_VALUES = 1_200_000

W = TypeVar("W", bound=WorldState)

_maps_in_use: WeakValueDictionary[bytes, Map] = WeakValueDictionary()


class _Label(BaseModel, defer_build=True):
    format: Literal["tanksim world"]
    version: int


class _Header(_Label):
    rules: dict[str, Any]
    zones: list[Zone] = Field(fail_fast=True)
    zone_moves: dict[int, ZoneMove] = Field(default_factory=dict, max_length=32)
    kits: list[dict[str, Any]] = Field(default_factory=list, max_length=1024)
    looks: list[str] = Field(default_factory=list, fail_fast=True)
    max_tanks: int
    max_bullets: int
    scalars: Scalars
    arrays: dict[str, save_arrays.Layout] = Field(max_length=256)


def _used_parts(arrays: Mapping[str, Array], scalars: Mapping[str, Any]) -> dict[str, Array]:
    tanks, bullets, props, bodies = (
        scalars[f"{kind}_pool"]["touched"] for kind in ("tank", "bullet", "prop", "body")
    )
    return {
        **{name: arrays[name][:tanks] for name in ("tank_slots", "tanks", "controls", "brains")},
        "watched": arrays["watched"][:tanks],
        **{name: arrays[name][:bullets] for name in ("bullet_slots", "bullets")},
        **{name: arrays[name][:props] for name in ("prop_slots", "props")},
        **{name: arrays[name][:bodies] for name in ("body_slots", "bodies")},
        "history": arrays["history"][:, :tanks],
    }


def _bytes_of(world: WorldState, scalars: Mapping[str, Any], *parts: Array) -> bytes:
    """A copy of arrays, as they were while the world had these scalars.

    Another thread's commands hold the GIL, as one join of views does. Its steps do not, but each
    changes the tick.
    """
    data = b"".join([row.data for part in parts for row in np.atleast_2d(part.view(np.uint8))])
    if world._scalars() != scalars:
        raise RuntimeError("another thread has changed this world")
    return data


def present_state(world: WorldState) -> list[bytes]:
    """The bytes that the checksum covers. The history only repeats what they held before."""
    scalars = world._scalars()
    parts = _used_parts(world._arrays, scalars)
    del parts["history"]
    parts["kits"] = world._arrays["kits"][: 1 + LEVELS + len(world._kits)]
    state = _bytes_of(world, scalars, *parts.values())
    return [json.dumps(scalars, sort_keys=True).encode(), state]


def _plain_text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _never_moved(zone: Zone) -> object:
    points = np.array(zone.points, np.float32).tolist()
    return points, points, 1, 1


def _zones_and_kits(world: WorldState) -> dict[str, Any]:
    moves = {index: zones.last_move(world, index) for index in range(len(world._zones))}
    moved = {i: move for i, move in moves.items() if move != _never_moved(world._zones[i])}
    return {
        "zones": [vars(zone) | {"name": _plain_text(zone.name)} for zone in world._zones],
        "zone_moves": moved,
        "kits": [*map(kit_document, world._kits)],
    }


def _crc(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def save(world: WorldState, *, with_map: bool = True) -> bytes:
    """A replay leaves the map's line empty, as it has the map already."""
    scalars, zones_and_kits = world._scalars(), _zones_and_kits(world)
    parts = _used_parts(world._arrays, scalars)
    arrays = _bytes_of(world, scalars, *parts.values())
    if _zones_and_kits(world) != zones_and_kits:
        raise RuntimeError("another thread has changed this world's zones or kits")
    header = {
        "format": "tanksim world",
        "version": FORMAT_VERSION,
        "rules": world.rules.model_dump(),
        **zones_and_kits,
        "looks": world.looks,
        "max_tanks": len(world._arrays["tanks"]),
        "max_bullets": len(world._arrays["bullets"]),
        "scalars": scalars,
        "arrays": {name: save_arrays.describe(name, part) for name, part in parts.items()},
    }
    lines = msgspec.json.encode(header), b"\n", world.map._json if with_map else b"", b"\n"
    data = b"".join([*lines, arrays])
    return data + _crc(data)


def _unpack(data: bytes) -> tuple[_Header, bytes, bytes]:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ValueError(f"it must be bytes, not {type(data).__name__}")
    if not (data := bytes(data)).startswith(SIGNATURE):
        raise ValueError("it is damaged, or is some other kind of file")
    line, _, rest = data.partition(b"\n")
    check_json_values(line, MAX_HEADER_VALUES)
    if (version := _Label.model_validate_json(line).version) not in (1, FORMAT_VERSION):
        raise ValueError(f"it has format version {version}, and this release reads only 1 and 2")
    if _crc(memoryview(data)[:-4]) != data[-4:]:
        raise ValueError("it is damaged or cut short")
    map_json, _, arrays = rest[:-4].partition(b"\n")
    return _Header.model_validate_json(line), map_json, arrays


def _map_from(text: bytes) -> Map:
    """A search that loads one world many times over builds its map once."""
    game_map = _maps_in_use[text] = _maps_in_use.get(text) or Map._from_document(parse_json(text))
    return game_map


def load(
    data: bytes,
    world_class: type[W],
    game_map: Map | None = None,
    slots: tuple[int, int] | None = None,
) -> W:
    """A replay gives the map, and the slots for tanks and bullets that the world must have."""
    with reading_file("cannot load the saved world"):
        header, map_json, arrays = _unpack(data)
        if slots not in (None, (header.max_tanks, header.max_bullets)):
            raise ValueError("its numbers of tanks and bullets are not those of the replay")
        game_map, rules = game_map or _map_from(map_json), Rules(**header.rules)
        world = world_class(
            game_map, rules, header.max_tanks, max_bullets=header.max_bullets, looks=header.looks
        )
        for zone in header.zones:
            zones.add(world, zone)
        for index, move in header.zone_moves.items():
            zones.move(world, index, *move)
        world._prepare([*map(kit_from_document, header.kits)], header.scalars.body_pool.touched > 0)
        scalars = header.scalars.model_dump()
        parts = _used_parts(world._arrays, scalars)
        kits = world._arrays["kits"][: 1 + LEVELS + len(header.kits)]
        if header.version == 1:
            save_arrays.fill_from_version_1(parts, header.arrays, arrays, kits["size"])
        else:
            save_arrays.fill(parts, header.arrays, arrays)
        check(parts, save_arrays.floats(parts), header.scalars, kits)
        world._restore(scalars)
        return world
