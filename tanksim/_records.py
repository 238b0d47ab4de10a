"""The small records that a world hands out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tanksim._core import Tank


class Event(NamedTuple):
    """Something that happened to `tank` at (x, y). A fatal hit is followed by its kill."""

    kind: Literal["hit", "kill", "spawn"]
    tick: int
    tank: "Tank"
    by: "Tank | None"
    """The shooter, who may have been removed since: see `Tank.present`."""
    x: float
    y: float


class RayHit(NamedTuple):
    """Where a ray ended. `tank` is None for a wall."""

    x: float
    y: float
    distance: float
    tank: "Tank | None"


@dataclass(frozen=True)
class WorldStatistics:
    """The work that a world has done, and what it had no room for."""

    shots: int
    hits: int
    kills: int
    contacts: int
    """Pairs of tanks pushed apart, summed over ticks."""
    shots_refused: int
    """Shots that found every bullet slot taken."""
    spawns_delayed: int
    """Ticks on which a tank was due to respawn and found no free ground."""
