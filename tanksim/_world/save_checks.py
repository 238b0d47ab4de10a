"""Whether the arrays of a saved world are safe for the kernel, which trusts everything."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from tanksim._util.validation import Model
from tanksim._world.records import WorldStatistics
from tanksim.maps._native import COORDINATE_LIMIT
from tanksim.rules import Rules
from tanksim.views import LOOKS

LEVELS = 6

Array = NDArray[Any]
U32 = Annotated[int, Field(ge=0, lt=2**32)]
U64 = Annotated[int, Field(ge=0, lt=2**64)]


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


def _check_tanks(parts: Mapping[str, Array], scalars: Scalars) -> None:
    used = _check_pool("tanks", scalars.tank_pool, parts["tank_slots"])
    tanks = parts["tanks"]
    _require(used == (tanks["id"] != 0), "a tank's id")
    _require((tanks["alive"] == (tanks["hp"] > 0)) & (tanks["alive"] <= used), "a tank's health")
    _require(tanks["bot"] <= 3, "a bot's skill")
    for level in tanks["body"]["level"], tanks["body"]["hull_level"]:
        _require((level >= 1) & (level <= scalars.top_level), "a tank's level")


def _check_bullets(parts: Mapping[str, Array], scalars: Scalars, rules: Rules) -> None:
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


def _check_props(parts: Mapping[str, Array], scalars: Scalars) -> None:
    used = _check_pool("props", scalars.prop_pool, parts["prop_slots"])
    placings = parts["props"]["placing"][used]
    _require(used == (parts["props"]["id"] != 0), "a prop's id")
    _require((placings["look"] > 0) & (placings["look"] < len(LOOKS)), "a prop's look")
    for axis in "xy":
        _require(np.abs(placings[axis].astype(float)) <= COORDINATE_LIMIT, "a prop's place")


def check(
    parts: Mapping[str, Array], floats: Mapping[str, Array], scalars: Scalars, rules: Rules
) -> None:
    """`floats` are the columns of `parts` that hold them, by name."""
    for name, column in floats.items():
        if not name.startswith("controls."):  # a step cleans those
            _require(np.abs(column).max(initial=0) <= 2 * COORDINATE_LIMIT, name)
    _check_tanks(parts, scalars)
    _check_bullets(parts, scalars, rules)
    _check_props(parts, scalars)
