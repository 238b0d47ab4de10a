"""Whether the arrays of a saved world are safe for the kernel, which trusts everything."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from tanksim._util.validation import Model
from tanksim._world.records import WorldStatistics
from tanksim.kits import LEVELS, SIZE_STEPS
from tanksim.maps._native import COORDINATE_LIMIT
from tanksim.views import LOOKS

Array = NDArray[Any]
U32 = Annotated[int, Field(ge=0, lt=2**32)]
U64 = Annotated[int, Field(ge=0, lt=2**64)]
_Coordinate = Annotated[float, Field(ge=-2 * COORDINATE_LIMIT, le=2 * COORDINATE_LIMIT)]
_Outline = Annotated[list[tuple[_Coordinate, _Coordinate]], Field(fail_fast=True)]
ZoneMove = tuple[_Outline, _Outline, U32, U32]
"""Where it starts and ends, the ticks that it takes, and those that have passed."""


class _Pool(Model):
    count: U32
    touched: U32
    ids_given: U64


class Scalars(Model):
    tick: U32
    seed: U64
    counters: dict[str, U64]
    top_level: int = Field(ge=1, le=LEVELS)
    tank_pool: _Pool
    bullet_pool: _Pool
    prop_pool: _Pool
    body_pool: _Pool = Field(default_factory=lambda: _Pool(count=0, touched=0, ids_given=0))
    top_body_radius: float = Field(0, ge=0, le=100)
    last_kit: int = Field(LEVELS, ge=0, lt=1024)
    route_goals: list[int] = Field(min_length=8, max_length=8)

    @field_validator("counters")
    @classmethod
    def _by_name(cls, stored: dict[str, int]) -> dict[str, int]:
        known = WorldStatistics.__annotations__
        for name in stored.keys() - known.keys():
            if stored[name]:
                raise ValueError(f"this release has no place for {name}")
        return {name: stored.get(name, 0) for name in known}


def _require(holds: object, what: str) -> None:
    if not np.asarray(holds).all():
        raise ValueError(f"{what} is out of range")


def _check_pool(name: str, pool: _Pool, slots: Array) -> Array:
    """Returns which slots are in use."""
    _require(pool.count <= pool.touched == len(slots), f"the number of {name}")
    _require(np.sort(slots) == np.arange(pool.touched), f"a slot of the {name}")
    return np.isin(np.arange(pool.touched), slots[: pool.count])


def _check_refs(refs: Array, pool: _Pool, what: str) -> None:
    """One with an id of 0 is to nothing, and its slot is never read."""
    slots = refs["slot"][refs["id"] != 0]
    _require((slots >= 0) & (slots < pool.touched), what)


def _check_tanks(parts: Mapping[str, Array], scalars: Scalars, kits: Array) -> None:
    used = _check_pool("tanks", scalars.tank_pool, parts["tank_slots"])
    tanks = parts["tanks"]
    _require(used == (tanks["id"] != 0), "a tank's id")
    _require((tanks["alive"] == (tanks["hp"] > 0)) & (tanks["alive"] <= used), "a tank's health")
    _require(tanks["bot"] <= 3, "a bot's skill")
    level, kit, size = (tanks["body"][name] for name in ("level", "kit", "size"))
    _require((level >= 1) & (level <= scalars.top_level), "a tank's level")
    _require(((kit == level) | (kit > LEVELS)) & (kit < len(kits)), "a tank's kit")
    _require((size >= SIZE_STEPS // 2) & ((size <= kits["size"][kit]) | ~used), "a tank's size")
    _check_refs(parts["brains"]["chased"], scalars.body_pool, "the body that a bot chases")
    _check_refs(parts["watched"], scalars.tank_pool, "the tank that another watches")


def _check_bullets(parts: Mapping[str, Array], scalars: Scalars, kits: Array) -> None:
    used = _check_pool("bullets", scalars.bullet_pool, parts["bullet_slots"])
    bullets = parts["bullets"]
    numbers, flying = bullets["shot"]["kit"], bullets["shot"][bullets["alive"] != 0]
    _require(bullets["alive"] <= used, "a bullet's state")
    _check_refs(bullets["owner"], scalars.tank_pool, "a bullet's owner")
    targets = bullets["target"]["slot"]
    _require((targets >= -1) & (targets < scalars.tank_pool.touched), "a missile's target")
    _require(np.abs(flying["forward"]) < 1.01, "a bullet's course")
    _require((numbers >= 1) & (numbers < len(kits)), "a bullet's kit")
    ages, weapons = np.uint32(scalars.tick) - flying["born"], kits[flying["kit"]]
    _require(ages <= weapons["bullet_range"] / weapons["bullet_stride"] + 2, "a bullet's age")


def _check_bodies(parts: Mapping[str, Array], scalars: Scalars) -> None:
    used = _check_pool("bodies", scalars.body_pool, parts["body_slots"])
    _require(used == (parts["bodies"]["id"] != 0), "a body's id")
    bodies = parts["bodies"][used]
    _require((bodies["look"] > 0) & (bodies["look"] < len(LOOKS)), "a body's look")
    for name in "bounce", "drag":
        _require((bodies[name] >= 0) & (bodies[name] <= 1), f"a body's {name}")
    _check_refs(bodies["pusher"], scalars.tank_pool, "the tank that pushed a body")


def _check_props(parts: Mapping[str, Array], scalars: Scalars) -> None:
    used = _check_pool("props", scalars.prop_pool, parts["prop_slots"])
    placings = parts["props"]["placing"][used]
    _require(used == (parts["props"]["id"] != 0), "a prop's id")
    _require((placings["look"] > 0) & (placings["look"] < len(LOOKS)), "a prop's look")
    for axis in "xy":
        _require(np.abs(placings[axis].astype(float)) <= COORDINATE_LIMIT, "a prop's place")


def check(
    parts: Mapping[str, Array], floats: Mapping[str, Array], scalars: Scalars, kits: Array
) -> None:
    """`floats` are the columns of `parts` that hold them, by name."""
    for name, column in floats.items():
        if not name.startswith("controls."):  # a step cleans those
            _require(np.abs(column).max(initial=0) <= 2 * COORDINATE_LIMIT, name)
    _check_tanks(parts, scalars, kits)
    _check_bullets(parts, scalars, kits)
    _check_bodies(parts, scalars)
    _check_props(parts, scalars)
