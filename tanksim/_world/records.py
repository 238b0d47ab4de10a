"""The small records that a world hands out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from tanksim._world.bodies import WorldBody
from tanksim._world.handles import Prop, Tank
from tanksim.maps import Zone

EventKind = Literal[
    "hit",
    "kill",
    "spawn",
    "pickup",
    "expire",
    "break",
    "enter",
    "exit",
    "touch",
    "destroy",
    "body_enter",
]
EVENT_KINDS: tuple[EventKind, ...] = get_args(EventKind)


class Event(NamedTuple):
    """Something that happened at (x, y). A fatal hit is followed by its kill.

    A handle may be to something that has been removed since: see `present`.
    """

    kind: EventKind
    tick: int
    tank: Tank | None
    """Who was hit, killed or spawned, took an item, broke a crate, crossed a zone's edge, or
    touched a body."""
    by: Tank | None
    """Who did it, if anyone, for a hit, a kill or a body's destruction."""
    x: float
    y: float
    prop: Prop | None
    """The item that was taken or expired, or the crate that broke."""
    zone: Zone | None
    body: WorldBody | None = None
    """The one that was touched or destroyed, or that entered the zone."""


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
    hits_unreported: int
    """Hits by blasts that raised no event, as their tick had too many. They did their damage."""
