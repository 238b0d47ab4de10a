"""The small records that a world hands out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from tanksim._world.handles import Prop, Tank
from tanksim.maps import Zone

EventKind = Literal["hit", "kill", "spawn", "pickup", "expire", "break", "enter", "exit"]
EVENT_KINDS: tuple[EventKind, ...] = get_args(EventKind)


class Event(NamedTuple):
    """Something that happened at (x, y). A fatal hit is followed by its kill.

    A handle may be to something that has been removed since: see `present`.
    """

    kind: EventKind
    tick: int
    tank: Tank | None
    """Who was hit, killed or spawned, took an item, broke a crate, or crossed a zone's edge."""
    by: Tank | None
    """The shooter, for a hit or a kill."""
    x: float
    y: float
    prop: Prop | None
    """The item that was taken or expired, or the crate that broke."""
    zone: Zone | None


class RayHit(NamedTuple):
    """Where a ray ended. `tank` is None for a wall."""

    x: float
    y: float
    distance: float
    tank: Tank | None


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
    props_refused: int
    """Walls, crates and items that were asked for beyond their cap."""
