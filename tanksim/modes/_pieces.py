"""Players and items, as a mode sees them."""

from dataclasses import dataclass, field
from typing import Any

from tanksim._core import World
from tanksim._handles import Prop, Tank
from tanksim.maps import Zone


@dataclass(slots=True, eq=False)
class Save:
    """Holds a `player.saved`, so that one person's tabs can share it even when it is replaced."""

    data: dict[str, Any] = field(default_factory=dict)


class Player:
    """A person or a bot. Its level, health, perks and place are its tank's."""

    def __init__(self, name: str, tank: Tank) -> None:
        self.name, self.tank, self.is_bot = name, tank, tank.bot
        self.item: Item | None = None
        """What it carries."""
        self.zones: list[Zone] = []
        """Those that it is in."""
        self.data: dict[str, Any] = {}
        """For the mode's own use. A new round empties it."""
        self.save = Save()
        self._counts = 0, 0, 0, 0
        self.result: dict[str, Any] | None = None
        """How the last round ended for it, until the next begins."""

    @property
    def saved(self) -> dict[str, Any]:
        """A little JSON that the server keeps for this person and mode."""
        return self.save.data

    @saved.setter
    def saved(self, saved: dict[str, Any]) -> None:
        self.save.data = saved

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Its tank's kills, deaths, shots and hits in this round."""
        if (tank := self.tank).present:
            self._counts = tank.kills, tank.deaths, tank.shots, tank.hits
        return self._counts

    @property
    def team(self) -> int:
        return self.tank.team

    @property
    def score(self) -> int:
        return self.tank.score

    @score.setter
    def score(self, score: int) -> None:
        self.tank.score = score

    def carry(self, item: "Item") -> None:
        """Hold an item until it is put down or removed, or the player dies. One at a time."""
        if self.item:
            self.item.put_down(self.tank.x, self.tank.y)
        item.remove()
        self.item, item.carrier = item, self
        self.tank.show_carrying(item.look, item.team)

    def __repr__(self) -> str:
        return f"<Player {self.name!r}>"


class Item:
    """From `Game.drop_item`. It lies on the ground, is carried, or is nowhere."""

    def __init__(self, world: World, lying: "dict[Prop, Item]", look: str, team: int) -> None:
        self.look, self.team = look, team
        self.carrier: Player | None = None
        self._world, self._lying = world, lying
        self._prop: Prop | None = None
        self._place = 0.0, 0.0

    @property
    def place(self) -> tuple[float, float]:
        """Where it is, or last was."""
        return (self.carrier.tank.x, self.carrier.tank.y) if self.carrier else self._place

    @property
    def is_on_ground(self) -> bool:
        return self._prop is not None and self._prop.present

    def put_down(
        self, x: float, y: float, *, seconds: float | None = None, barred_team: int = 0
    ) -> None:
        """Lay it at (x, y), wherever it is now. At the rules' `max_items` it is left nowhere."""
        self.remove()
        self._prop = self._world.add_item(
            self.look, x, y, team=self.team, seconds=seconds, barred_team=barred_team
        )
        self._place = x, y
        if self._prop:
            self._lying[self._prop] = self

    def remove(self) -> None:
        if self.carrier:
            self._place = self.place
            self.carrier.tank.show_carrying(None)
            self.carrier.item, self.carrier = None, None
        if self._prop:
            self._lying.pop(self._prop, None)
            if self._prop.present:
                self._world.remove_prop(self._prop)
            self._prop = None

    def __repr__(self) -> str:
        return f"<Item {self.look!r}>"
