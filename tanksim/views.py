"""What a player can see at one tick, and what it can do."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol, SupportsFloat

from msgspec import Struct

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tanksim.maps import Zone

# In the order of the kernel's Perk. After changing any of these, run `make constants`.
PERKS = ("shield", "speed", "rapid_fire", "ricochet", "missile", "frozen", "hunted")
ITEM_LOOKS = (
    "gold_star",
    "silver_star",
    "flag",
    "ball",
    "gem",
    "health",
    *PERKS[:5],
    "barrel",
    "mine",
)
# By the kernel's number for each. The numbers that are spare show as nothing.
LOOKS = (None, "wall", "crate", *ITEM_LOOKS, *[None] * 112)
FIRST_OWN_LOOK = 64  # a mode's own pictures are numbered from here, in their order
MAX_OWN_LOOKS = len(LOOKS) - FIRST_OWN_LOOK
MAX_LOOK_NAME = 32


def own_look_names(given: Iterable[object]) -> tuple[str, ...]:
    """Checks the names of a mode's or a world's own looks."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError(f"looks must be several names, not {given!r:.60}")
    names: list[str] = []
    for name in given:
        if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_LOOK_NAME):
            raise ValueError(f"a look's name is 1 to {MAX_LOOK_NAME} characters, not {name!r:.60}")
        if name in names or (name in LOOKS and name not in ITEM_LOOKS):
            raise ValueError(f"the name {name!r} is taken, so a look cannot have it")
        if len(names) == MAX_OWN_LOOKS:
            raise ValueError(f"there are more than the limit of {MAX_OWN_LOOKS} looks")
        names.append(str(name))
    return tuple(names)


@lru_cache(maxsize=64)
def look_names(own: tuple[str, ...]) -> tuple[str | None, ...]:
    """LOOKS, with a world's own at their numbers."""
    return (*LOOKS[:FIRST_OWN_LOOK], *own, *LOOKS[FIRST_OWN_LOOK + len(own) :])


def look_number(look: object, own: tuple[str, ...]) -> int:
    """The kernel's number for the look of an item or a body. An own look hides a built-in one."""
    if not (isinstance(look, str) and (look in own or look in ITEM_LOOKS)):
        known = ", ".join(dict.fromkeys((*own, *ITEM_LOOKS)))
        raise ValueError(f"look must be one of {known}, not {look!r:.60}")
    return FIRST_OWN_LOOK + own.index(look) if look in own else LOOKS.index(look)


@cache
def perk_names(bits: int) -> frozenset[str]:
    return frozenset(name for index, name in enumerate(PERKS) if bits >> index & 1)


class _Seen(Struct, frozen=True, gc=False):
    """A thing with an x and a y. Structs, as hundreds are made for a view, and sent as JSON."""


class WeaponView(Struct, frozen=True, gc=False):
    """The numbers of a `Weapon`, with those that come from the rules filled in."""

    damage: int
    reload_seconds: float
    speed: float
    range: float
    pellets: int
    spread: float
    barrels: int
    blast_radius: float


class KitView(Struct, frozen=True, gc=False):
    """The numbers of a `Kit`, or of a level, with those that come from the rules filled in."""

    hit_points: int
    speed: float
    turn_rate: float
    size: float
    colour: str | None
    weapon: WeaponView


class TankView(_Seen, frozen=True):
    """The own tank is exact. Others are right to an eighth of a unit and half a degree."""

    id: int
    name: str
    x: float
    y: float
    vx: float
    vy: float
    heading: float
    turret: float
    hp: int
    level: int
    team: int
    perks: frozenset[str]
    carrying: str | None
    """The look of the item that it carries."""
    kit: KitView

    @property
    def alive(self) -> bool:
        return self.hp > 0


class SightedTank(TankView, frozen=True):
    """For the JSON protocol, whose clients have no map."""

    clear_shot: bool


class BulletView(_Seen, frozen=True, order=True):
    x: float
    y: float
    vx: float
    vy: float
    mine: bool


class PropView(_Seen, frozen=True, order=True):
    """An item, or a wall or crate that appeared in play."""

    look: str
    x: float
    y: float
    angle: float
    team: int


class BodyView(_Seen, frozen=True, order=True):
    """A ball, a barrel or a mine. Its place is right to an eighth of a unit."""

    id: int
    look: str
    x: float
    y: float
    vx: float
    vy: float
    radius: float
    hp: int | None
    """None if nothing can destroy it."""
    team: int
    fixed: bool
    solid: bool


class Controls(NamedTuple):
    """What a bot's `act` returns."""

    throttle: float = 0
    """-1 is full reverse, and 1 full ahead."""
    steer: float = 0
    """-1 to 1. Positive turns from +x towards +y, which is clockwise on the screen."""
    aim: float | None = None
    """The world angle for the turret. None keeps the last."""
    fire: bool = False

    @classmethod
    def from_action(cls, action: Iterable[SupportsFloat], view: "View") -> "Controls":
        """From a policy's four numbers, which mean what they do in `tanksim.rl`."""
        try:
            throttle, steer, aim, fire = (min(max(float(number), -1), 1) for number in action)
        except (TypeError, ValueError):
            raise ValueError(f"an action is four numbers, not {action!r:.80}") from None
        return cls(throttle, steer, view.me.heading + aim * math.pi, fire > 0)


Target = TankView | BulletView | PropView | BodyView | tuple[float, float]


def _place(target: Target) -> tuple[float, float]:
    if isinstance(target, _Seen):
        return target.x, target.y
    x, y = target
    return x, y


class Walls(Protocol):
    """The walls that a player knows of, on the client or on the server."""

    def wall_distance(
        self, x: float, y: float, angle: float, reach: float, low_walls_too: bool
    ) -> float: ...

    def observe(self, view: "View", sizes: Mapping[str, int]) -> "NDArray[np.float32]": ...


class View(NamedTuple):
    """The helpers measure from the own tank, to a tank, a bullet, a prop, a body or (x, y)."""

    tick: int
    me: TankView
    tanks: list[TankView]
    """The other living tanks in view."""
    bullets: list[BulletView]
    props: list[PropView]
    score: int
    reload_seconds: float
    """Until the own gun can fire."""
    kills: int
    deaths: int
    bullet_speed: float
    """Of the own gun."""
    zones: "Sequence[Zone]"
    """The areas that the mode draws."""
    markers: Sequence[PropView]
    """The items on the minimap, such as flags, however far away they are."""
    ground: Walls
    """What `ray`, `can_see` and `observation` look at."""
    bodies: Sequence[BodyView] = ()

    @property
    def enemies(self) -> list[TankView]:
        team = self.me.team
        return [tank for tank in self.tanks if not team or tank.team != team]

    def nearest_enemy(self) -> TankView | None:
        """Of those in view, whether or not a wall is between."""
        x, y = self.me.x, self.me.y
        return min(self.enemies, key=lambda tank: math.hypot(tank.x - x, tank.y - y), default=None)

    def distance_to(self, target: Target) -> float:
        x, y = _place(target)
        return math.hypot(x - self.me.x, y - self.me.y)

    def angle_to(self, target: Target) -> float:
        """A world angle, as `aim` takes."""
        x, y = _place(target)
        return math.atan2(y - self.me.y, x - self.me.x)

    def turn_to(self, target: Target | float) -> float:
        """From -pi to pi: how far the hull must turn to face a target or a world angle."""
        angle = self.angle_to(target) if isinstance(target, (_Seen, Iterable)) else target
        return math.remainder(angle - self.me.heading, math.tau)

    def aim_at(self, tank: TankView | BodyView) -> float:
        """The world angle at which a shot meets a tank or a body that moves on as it is."""
        place = tank.x, tank.y
        for _ in range(3):
            seconds = self.distance_to(place) / self.bullet_speed
            place = tank.x + tank.vx * seconds, tank.y + tank.vy * seconds
        return self.angle_to(place)

    def ray(self, angle: float, reach: float = 1000) -> float:
        """The distance along a world angle to the first wall, crate or edge, or else `reach`."""
        return self.ground.wall_distance(self.me.x, self.me.y, angle, reach, True)

    def can_see(self, target: Target) -> bool:
        """Whether no wall would stop a shot at it. Shots pass over low walls."""
        me, reach = self.me, self.distance_to(target)
        return self.ground.wall_distance(me.x, me.y, self.angle_to(target), reach, False) >= reach

    def observation(self, **sizes: int) -> "NDArray[np.float32]":
        """The numbers that `tanksim.rl` gives an agent. `sizes` is its argument `observation`."""
        return self.ground.observe(self, sizes)
