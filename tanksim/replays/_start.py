"""The world at the start of a replay, as a line of JSON and then a copy of the kernel's arrays.

`World.save` names every field, which takes longer than all the rest of a short recording. Only the
release that wrote these bytes reads them, so the names wait until then.
"""

import numpy as np
from pydantic import BaseModel
from pydantic_core import to_json

from tanksim import Map, Rules, World, Zone, _saved_world
from tanksim.maps._json_formats import from_own_format
from tanksim.modes._display import text
from tanksim.replays._format import Header

SAVED_WORLD = b"PK"  # how the bytes of `World.save` begin, which a file may hold instead


class _Outline(BaseModel, defer_build=True):
    zones: list[Zone]
    scalars: _saved_world._Scalars


def dump(world: World) -> bytes:
    scalars = world._scalars()
    parts = _saved_world._used_parts(world._arrays, scalars).values()
    zones = [vars(zone) | {"name": text(zone.name)} for zone in world._zones]
    outline = to_json({"zones": zones, "scalars": scalars})
    return b"".join([outline, b"\n", *(part.tobytes() for part in parts)])


def load(header: Header, data: bytes) -> World:
    """By way of a saved world, so that every index is checked."""
    if data.startswith(SAVED_WORLD):
        return World.load(data)
    line, _, arrays = data.partition(b"\n")
    outline, slots = _Outline.model_validate_json(line), header.slots
    arena = Map(**from_own_format(header.map)._asdict())
    blank = World(arena, Rules(**header.rules), slots.tanks, max_bullets=slots.bullets)
    scalars, offset = outline.scalars.model_dump(), 0
    parts = _saved_world._used_parts(blank._arrays, scalars)
    if sum(part.nbytes for part in parts.values()) != len(arrays):
        raise ValueError("the world at its start has the wrong size")
    for name, part in parts.items():
        parts[name] = np.frombuffer(arrays, part.dtype, part.size, offset).reshape(part.shape)
        offset += part.nbytes
    return World.load(_saved_world._save(blank, outline.zones, scalars, parts))
