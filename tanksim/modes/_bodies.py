"""Bodies, as a mode sees them."""

from types import MappingProxyType
from typing import Any

from tanksim._core import World
from tanksim._world.bodies import WorldBody
from tanksim._world.handles import Tank
from tanksim.maps._points import Point
from tanksim.modes._values import SpellChecked

RING_GAP, RINGS = 15, 8
WAYS = (1, 0), (0, 1), (-1, 0), (0, -1), (0.7, 0.7), (-0.7, 0.7), (-0.7, -0.7), (0.7, -0.7)


def places_around(near: Point) -> list[Point]:
    """The nearest first. The place itself is also the last, so that an error names it."""
    try:
        x, y = map(float, near)
    except (TypeError, ValueError):
        raise ValueError(f"near must be (x, y), not {near!r:.60}") from None
    gaps = range(RING_GAP, (RINGS + 1) * RING_GAP, RING_GAP)
    return [(x, y), *((x + gap * dx, y + gap * dy) for gap in gaps for dx, dy in WAYS), (x, y)]


class Body(SpellChecked):
    """From `Game.add_body`. Once it is gone it keeps its last place, so that it can explode."""

    _read_only = MappingProxyType(
        dict.fromkeys(("x", "y", "vx", "vy"), "call body.place(x, y, vx, vy)")
        | dict.fromkeys(("fixed", "solid", "bounce", "drag", "radius"), "give it to add_body")
        | {"hit_points": "set body.hp"}
    )

    def __init__(
        self,
        world: World,
        in_play: "dict[WorldBody | None, Body]",
        look: str,
        x: float | None,
        y: float | None,
        traits: dict[str, Any],
    ) -> None:
        self._world, self._in_play, self._traits = world, in_play, traits
        self._earlier_pusher: Tank | None = None  # from before a change
        self._take(world.add_body(look, x, y, **traits))

    def _take(self, handle: WorldBody) -> None:
        self._handle, self._in_play[handle] = handle, self
        self._look, self._radius, self._team = handle.look, handle.radius, handle.team
        self._last_place = handle.x, handle.y

    def _change(self, look: str, **traits: Any) -> None:
        """Clients are told once what a body is, so another takes its place in the world."""
        old = self._handle
        traits = self._traits | {"hit_points": old.hp, "team": old.team} | traits
        new = self._world.add_body(look, old.x, old.y, **traits)
        new.place(old.x, old.y, old.vx, old.vy)
        self._earlier_pusher = self._pusher
        self.remove()
        self._take(new)

    @property
    def id(self) -> int:
        """The same as in a bot's view."""
        return self._handle.id

    @property
    def present(self) -> bool:
        """False once it has been removed or destroyed."""
        return self._handle.present

    @property
    def look(self) -> str:
        return self._look

    @look.setter
    def look(self, look: str) -> None:
        if look != self._look:
            self._change(look)

    @property
    def radius(self) -> float:
        return self._radius

    @property
    def team(self) -> int:
        return self._team

    @team.setter
    def team(self, team: int) -> None:
        if team != self._team:
            self._change(self._look, team=team)

    @property
    def x(self) -> float:
        return self._handle.x if self.present else self._last_place[0]

    @property
    def y(self) -> float:
        return self._handle.y if self.present else self._last_place[1]

    @property
    def vx(self) -> float:
        return self._handle.vx if self.present else 0.0

    @property
    def vy(self) -> float:
        return self._handle.vy if self.present else 0.0

    @property
    def hp(self) -> int | None:
        """None if nothing can destroy it, and 0 once it is gone."""
        return self._handle.hp if self.present else 0

    @hp.setter
    def hp(self, hp: int | None) -> None:
        if hp == 0:
            self.remove()
        elif hp != self.hp:
            self._change(self._look, hit_points=hp)

    @property
    def _pusher(self) -> Tank | None:
        return (self._handle.pushed_by or self._earlier_pusher) if self.present else None

    def place(self, x: float, y: float, vx: float = 0, vy: float = 0) -> None:
        """Put it somewhere else, with a new velocity unless it is fixed."""
        self._handle.place(x, y, vx, vy)
        self._earlier_pusher = None

    def remove(self) -> None:
        """Take it out of the game, unless that has been done. No hook is called."""
        self._in_play.pop(self._handle, None)
        if self.present:
            self._last_place = self.x, self.y
            self._handle.remove()

    def __repr__(self) -> str:
        return f"<Body {self._look!r}>"
