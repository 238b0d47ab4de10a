"""What a player can see at one tick."""

from functools import cache
from typing import NamedTuple

# In the order of the kernel's Perk.
PERKS = ("shield", "speed", "rapid_fire", "ricochet", "missile", "frozen", "hunted")
ITEM_LOOKS = ("gold_star", "silver_star", "flag", "ball", "gem", "health", *PERKS[:5])
# By the kernel's number for each. The numbers that are spare show as nothing.
LOOKS = (None, "wall", "crate", *ITEM_LOOKS, None, None)


@cache
def perk_names(bits: int) -> frozenset[str]:
    return frozenset(name for index, name in enumerate(PERKS) if bits >> index & 1)


class TankView(NamedTuple):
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

    @property
    def alive(self) -> bool:
        return self.hp > 0


class BulletView(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    mine: bool


class PropView(NamedTuple):
    """An item, or a wall or crate that appeared in play."""

    look: str
    x: float
    y: float
    angle: float
    team: int


class View(NamedTuple):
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
