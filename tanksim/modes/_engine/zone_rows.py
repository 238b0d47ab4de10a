"""What clients are told of a world's zones, and the limit that keeps it short enough."""

from typing import Any

import numpy as np

from tanksim._core import World
from tanksim._world import zones
from tanksim.maps import Zone
from tanksim.modes._values import text

MAX_ZONE_CORNERS = 10_000  # so that a welcome holds them all


def _corners_told(world: World, index: int) -> int:
    start, _, ticks, ticks_done = zones.last_move(world, index)
    return len(start) * (2 if ticks_done < ticks else 1)


def check_corners(world: World, new: Zone | None = None, moved: Zone | None = None) -> None:
    """Of the world's zones, with `new` added to them or as where `moved` is to go."""
    counts = [_corners_told(world, index) for index in range(len(world._zones))]
    if new and moved is not None:
        index = world._zone_number(moved)
        counts[index] = 2 * max(len(zones.outline(world, index)), len(new.points))
    elif new:
        counts.append(len(new.points))
    if sum(counts) > MAX_ZONE_CORNERS:
        raise ValueError(
            f"a round's zones have at most {MAX_ZONE_CORNERS:,} corners in all, "
            "and those of a moving zone count twice"
        )


def _rounded(points: object) -> Any:
    return np.round(np.asarray(points)).astype(int).tolist()


def zone_row(world: World, index: int) -> dict[str, Any]:
    """A move is timed in the world's ticks, so it is right however late it is read."""
    zone, (_, end, ticks, ticks_done) = world._zones[index], zones.last_move(world, index)
    points = _rounded(zones.outline(world, index))
    row = {"name": text(zone.name), "team": zone.team, "points": points}
    if ticks_done < ticks:
        row["move"] = {"to": _rounded(end), "tick": world.tick, "ticks": ticks - ticks_done}
    return row
