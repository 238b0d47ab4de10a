"""The saved-world format: a numpy .npz archive with a JSON header and one array for each field.

Loading trusts nothing, because the kernel trusts everything.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from tanksim._records import WorldStatistics
from tanksim._terrain import COORDINATE_LIMIT
from tanksim._validation import Model, blaming
from tanksim.maps import Map, Zone
from tanksim.maps._json_formats import from_own_format
from tanksim.rules import Rules
from tanksim.views import LOOKS

if TYPE_CHECKING:
    from tanksim._core import World

FORMAT_VERSION = 1
LEVELS = 6

Array = NDArray[Any]
U32 = Annotated[int, Field(ge=0, lt=2**32)]
U64 = Annotated[int, Field(ge=0, lt=2**64)]


class _Pool(Model):
    count: U32
    touched: U32
    ids_given: U64


class _Scalars(Model):
    tick: U32
    seed: U64
    counters: dict[str, U64]
    top_level: int = Field(ge=1, le=LEVELS)
    tank_pool: _Pool
    bullet_pool: _Pool
    prop_pool: _Pool
    route_goals: list[int] = Field(min_length=8, max_length=8)


class _Label(BaseModel, defer_build=True):
    format: Literal["tanksim world"] = "tanksim world"
    version: int


class _Header(_Label):
    rules: dict[str, Any]
    map: dict[str, Any]
    zones: list[Zone]
    max_tanks: int
    max_bullets: int
    scalars: _Scalars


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


def _fields(name: str, array: Array) -> Iterator[tuple[str, Array]]:
    """Each plain column of a structured array, with a name such as tanks.body.at.x."""
    if array.dtype.kind == "c":
        yield from [(f"{name}.x", array.real), (f"{name}.y", array.imag)]
    elif array.dtype.names is None:
        yield name, array
    for part in array.dtype.names or ():
        yield from _fields(f"{name}.{part}", array[part])


def _columns(parts: Mapping[str, Array]) -> dict[str, Array]:
    return {name: column for part in parts.items() for name, column in _fields(*part)}


def freeze(world: "World") -> Callable[[], bytes]:
    """Copy the state now. The slow part of saving is left to the function that is returned."""
    scalars = world._scalars()
    parts = {name: part.copy() for name, part in _used_parts(world._arrays, scalars).items()}
    return partial(_save, world, [*world._zones], scalars, parts)


def _save(
    world: "World", zones: list[Zone], scalars: dict[str, Any], parts: dict[str, Array]
) -> bytes:
    header = _Header(
        version=FORMAT_VERSION,
        rules=world.rules.model_dump(),
        map=world.map._document(),
        zones=zones,
        max_tanks=len(world._arrays["tanks"]),
        max_bullets=len(world._arrays["bullets"]),
        scalars=_Scalars(**scalars),
    )
    columns: dict[str, Any] = _columns(parts)
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(header.model_dump_json().encode(), np.uint8), **columns)
    return file.getvalue()


def _unpack(data: bytes) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > len(data):
                raise ValueError("it is compressed")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
    except Exception as error:  # damaged bytes raise a dozen kinds from zipfile and numpy
        raise ValueError(f"it is damaged, or is some other kind of file ({error})") from None


def _require(holds: object, what: str) -> None:
    if not np.all(np.asarray(holds)):
        raise ValueError(f"{what} is out of range")


def _check_pool(name: str, pool: _Pool, slots: Array) -> Array:
    """Returns which slots are in use."""
    _require(pool.count <= pool.touched == len(slots), f"the number of {name}")
    _require(np.sort(slots) == np.arange(pool.touched), f"a slot of the {name}")
    return np.isin(np.arange(pool.touched), slots[: pool.count])


def _check_tanks(parts: Mapping[str, Array], scalars: _Scalars) -> None:
    used = _check_pool("tanks", scalars.tank_pool, parts["tank_slots"])
    tanks = parts["tanks"]
    _require(used == (tanks["id"] != 0), "a tank's id")
    _require((tanks["alive"] == (tanks["hp"] > 0)) & (tanks["alive"] <= used), "a tank's health")
    _require(tanks["bot"] <= 3, "a bot's skill")
    for level in tanks["body"]["level"], tanks["body"]["hull_level"]:
        _require((level >= 1) & (level <= scalars.top_level), "a tank's level")


def _check_bullets(parts: Mapping[str, Array], scalars: _Scalars, rules: Rules) -> None:
    used = _check_pool("bullets", scalars.bullet_pool, parts["bullet_slots"])
    bullets = parts["bullets"]
    owners, flying = bullets["owner"]["slot"], bullets["shot"][bullets["alive"] != 0]
    _require(bullets["alive"] <= used, "a bullet's state")
    _require((owners >= 0) & (owners < scalars.tank_pool.touched), "a bullet's owner")
    targets = bullets["target"]["slot"]
    _require((targets >= -1) & (targets < scalars.tank_pool.touched), "a missile's target")
    _require(np.abs(flying["forward"]) < 1.01, "a bullet's course")
    ages = np.uint32(scalars.tick) - flying["born"]
    _require(ages <= rules.ticks(rules.bullet_range / rules.bullet_speed) + 1, "a bullet's age")


def _check_props(parts: Mapping[str, Array], scalars: _Scalars) -> None:
    used = _check_pool("props", scalars.prop_pool, parts["prop_slots"])
    placings = parts["props"]["placing"][used]
    _require(used == (parts["props"]["id"] != 0), "a prop's id")
    _require((placings["look"] > 0) & (placings["look"] < len(LOOKS)), "a prop's look")
    for axis in "xy":
        _require(np.abs(placings[axis].astype(float)) <= COORDINATE_LIMIT, "a prop's place")


def _fill(parts: Mapping[str, Array], saved: Mapping[str, Array]) -> None:
    for name, column in _columns(parts).items():
        given = saved.get(name)
        if given is None or given.shape != column.shape or given.dtype != column.dtype:
            raise ValueError(f"{name} is missing, or has the wrong size or type")
        if column.dtype.kind == "f" and not name.startswith("controls."):
            _require(np.abs(given) <= 2 * COORDINATE_LIMIT, name)
        column[...] = given


def load(data: bytes, world_class: type["World"]) -> "World":
    with blaming("cannot load the saved world"):
        saved = _unpack(data)
        text = saved.get("header", np.empty(0)).tobytes()
        if (version := _Label.model_validate_json(text).version) != FORMAT_VERSION:
            raise ValueError(f"it has format version {version}, and this release reads only 1")
        header = _Header.model_validate_json(text)
        _require(set(header.scalars.counters) == set(WorldStatistics.__annotations__), "a counter")
        arena, rules = Map(**from_own_format(header.map)._asdict()), Rules(**header.rules)
        world = world_class(arena, rules, header.max_tanks, max_bullets=header.max_bullets)
        for zone in header.zones:
            world.add_zone(zone)
        scalars = header.scalars.model_dump()
        parts = _used_parts(world._arrays, scalars)
        _fill(parts, saved)
        _check_tanks(parts, header.scalars)
        _check_bullets(parts, header.scalars, rules)
        _check_props(parts, header.scalars)
        world._restore(scalars)
        return world
