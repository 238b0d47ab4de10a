"""How large a world's arrays are, and the numpy views that users get on them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tanksim.kits import level_records
from tanksim.maps import Map
from tanksim.rules import Rules

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Counts = NDArray[np.unsignedinteger[Any]]

SECTORS_PER_SLOT = 40
MOST_BULLETS_PER_TANK = 256
FEWEST_BULLETS = 1024  # so that a small arena has room for shotguns and towers
MOST_BOXES = 50_000


def sector_grid(game_map: Map, side: int, capacity: int) -> tuple[int, int]:
    """Columns and rows, both powers of two. On a larger map the grid wraps around."""
    columns, rows = (
        1 << int(size // side).bit_length() for size in (game_map.width, game_map.height)
    )
    while columns * rows > SECTORS_PER_SLOT * capacity:
        columns, rows = (columns // 2, rows) if columns > rows else (columns, rows // 2)
    return columns, rows


def bullets_per_tank(rules: Rules) -> int:
    """How many slots a tank without a kit can fill, with those that ended bullets linger in."""
    tuning, kit = rules._tuning(), level_records(rules)[0]
    held_ticks = rules.bullet_range / kit["bullet_stride"] + 2 * tuning["snapshot_ticks"] + 2
    reload_ticks = kit["rapid_reload_ticks"]
    shots_a_tick = max(1 / reload_ticks, 3 / (reload_ticks + 2 * tuning["burst_ticks"]))
    return min(math.ceil((held_ticks + rules.ricochets) * shots_a_tick) + 3, MOST_BULLETS_PER_TANK)


def prop_caps(game_map: Map, rules: Rules) -> list[int]:
    """The most walls, crates and items that there can be in play."""
    millions = game_map.width * game_map.height / 1e6
    boxes = [math.ceil(millions * density) for density in (rules.wall_density, rules.crate_density)]
    return [*(min(count, MOST_BOXES) for count in boxes), rules.max_items]


@dataclass(frozen=True, eq=False)
class TankColumns:
    """A free slot has an `id` of 0 and is not alive."""

    x: Floats
    y: Floats
    vx: Floats
    vy: Floats
    heading: Floats
    turret: Floats
    alive: Flags
    id: Counts
    hp: Counts
    level: Counts
    team: Counts
    kills: Counts
    deaths: Counts
    score: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class BulletColumns:
    """`owner` is the id of the tank that fired."""

    x: Floats
    y: Floats
    angle: Floats
    alive: Flags
    owner: Counts


@dataclass(frozen=True, eq=False)
class ControlColumns:
    """A step clamps what is out of range, and reads NaN as no input."""

    throttle: Floats
    steer: Floats
    aim: Floats
    fire: Flags


def _read_only(array: NDArray[np.void]) -> NDArray[np.void]:
    """Unlike with a cleared flag, nobody can make this writable again."""
    return np.frombuffer(array.view(np.uint8).data.toreadonly(), array.dtype)


def _tank_columns(tanks: NDArray[np.void]) -> TankColumns:
    body = tanks["body"]
    return TankColumns(
        x=body["at"].real,
        y=body["at"].imag,
        vx=body["velocity"].real,
        vy=body["velocity"].imag,
        alive=tanks["alive"].view(bool),
        **{name: body[name] for name in ("heading", "turret", "level")},
        **{name: tanks[name] for name in ("id", "hp", "team", "kills", "deaths", "score")},
    )


class Views:
    """Each view keeps its array alive, so it may outlive the world."""

    def __init__(self, arrays: Mapping[str, NDArray[np.void]]) -> None:
        bullets, controls = _read_only(arrays["bullets"]), arrays["controls"]
        self.tanks = _tank_columns(_read_only(arrays["tanks"]))
        self.bullets = BulletColumns(
            x=bullets["at"].real,
            y=bullets["at"].imag,
            angle=bullets["shot"]["angle"],
            alive=bullets["alive"].view(bool),
            owner=bullets["owner"]["id"],
        )
        self.controls = ControlColumns(
            controls["throttle"], controls["steer"], controls["aim"], controls["fire"].view(bool)
        )
