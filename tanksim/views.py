"""What a player can see at one tick."""

from typing import NamedTuple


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

    @property
    def alive(self) -> bool:
        return self.hp > 0


class BulletView(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    mine: bool


class View(NamedTuple):
    tick: int
    me: TankView
    tanks: list[TankView]
    """The other living tanks in view."""
    bullets: list[BulletView]
    reload_seconds: float
    """Until the own gun can fire."""
    kills: int
    deaths: int
