"""Bodies, as a mode sees them."""

from types import MappingProxyType

from tanksim._world.bodies import WorldBody
from tanksim._world.handles import Tank
from tanksim.modes._values import SpellChecked


class Body(SpellChecked):
    """From `Game.add_body`. Once it is gone it keeps its last place, so that it can explode."""

    _read_only = MappingProxyType(
        dict.fromkeys(("x", "y", "vx", "vy"), "call body.place(x, y, vx, vy)")
        | dict.fromkeys(("fixed", "solid", "bounce", "drag", "hit_points"), "give it to add_body")
    )

    def __init__(self, handle: WorldBody, in_play: "dict[WorldBody | None, Body]") -> None:
        self._handle, self._in_play = handle, in_play
        self._look, self._radius, self._team = handle.look, handle.radius, handle.team
        self._last_place = handle.x, handle.y
        in_play[handle] = self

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

    @property
    def radius(self) -> float:
        return self._radius

    @property
    def team(self) -> int:
        return self._team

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

    @property
    def _pusher(self) -> Tank | None:
        return self._handle.pushed_by if self.present else None

    def place(self, x: float, y: float, vx: float = 0, vy: float = 0) -> None:
        """Put it somewhere else, with a new velocity unless it is fixed."""
        self._handle.place(x, y, vx, vy)

    def remove(self) -> None:
        """Take it out of the game, unless that has been done. No hook is called."""
        self._in_play.pop(self._handle, None)
        if self.present:
            self._last_place = self.x, self.y
            self._handle.remove()

    def __repr__(self) -> str:
        return f"<Body {self._look!r}>"
