"""Players and items, as a mode sees them."""

from collections.abc import Callable, Iterable, MutableSequence
from dataclasses import dataclass, field
from operator import add, lt, sub
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from tanksim._core import World
from tanksim._util.player_names import given_name
from tanksim._util.saves import WHOLE_VALUE
from tanksim._world.handles import Prop, Tank
from tanksim.maps import Zone
from tanksim.modes._bodies import Body
from tanksim.modes._values import CheckedList, SpellChecked, as_list, of_type, team_number, text
from tanksim.views import look_number


class Counts(NamedTuple):
    kills: int = 0
    deaths: int = 0
    shots: int = 0
    hits: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(add, self, other))


NO_COUNTS = Counts()


@dataclass(slots=True, eq=False)
class Save:
    """Holds a `player.saved`, so that one person's tabs can share it even when it is replaced."""

    data: dict[str, Any] = field(default_factory=dict)

    @property
    def value(self) -> Any:
        return self.data.get(WHOLE_VALUE, self.data)

    @value.setter
    def value(self, value: Any) -> None:
        self.data = value if isinstance(value, dict) else {WHOLE_VALUE: value}


@dataclass(slots=True)
class LastValues:
    """What a player's tank held when it left the world."""

    team: int
    score: int


class Player(SpellChecked):
    """A person or a bot. Its kit, level, health, perks and place are its tank's."""

    _settable = MappingProxyType(
        {name: f"player.{name}" for name in ("name", "score", "team", "data", "saved")}
        | {name: f"player.{name}" for name in ("status", "choices")}
        | {name: f"player.tank.{name}" for name in ("hp", "level", "kit", "goal")}
        | {"weapon": "player.tank.kit"}
    )

    def __init__(
        self, name: str, tank: Tank, id: str | None, on_change: Callable[["Player", str], None]
    ) -> None:
        self._name = self._unnumbered_name = name
        self._tank, self._id, self._is_bot, self._on_change = tank, id, tank.bot, on_change
        self._skill, self._has_fixed_team = 0, False
        self._status = self._kick_reason = ""
        self._choices: list[Any] = []
        self._start: tuple[int, int, float, float] | None = None  # team, tick, x and y
        self._last_values: LastValues | None = None
        self._item: Item | None = None
        self._zones: list[Zone] = []
        self._data: dict[str, Any] = {}
        self._save, self._has_rejoined, self._awaits_restore = Save(), False, False
        self._result: dict[str, Any] | None = None
        self._tank_counts = self._against_self = self._before_rejoining = NO_COUNTS

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = self._unnumbered_name = given_name(name)
        self._on_change(self, "name")

    @property
    def id(self) -> str | None:
        """A person's lasting public id, the same in all their tabs. None for a bot."""
        return self._id

    @property
    def tank(self) -> Tank:
        return self._tank

    @property
    def is_bot(self) -> bool:
        return self._is_bot

    @property
    def has_rejoined(self) -> bool:
        """Whether this person left earlier in this round, and has been put back as they were."""
        return self._has_rejoined

    @property
    def team(self) -> int:
        return (self._last_values or self._tank).team

    @team.setter
    def team(self, team: int) -> None:
        """It lasts through rounds, and is not changed to keep the teams even."""
        (self._last_values or self._tank).team = team_number("player.team", team)
        self._has_fixed_team = True
        self._on_change(self, "team")

    @property
    def status(self) -> str:
        """A line that stays on this person's screen, under the game's."""
        return self._status

    @status.setter
    def status(self, status: object) -> None:
        self._status = text(status)
        self._on_change(self, "prompt")

    @property
    def choices(self) -> MutableSequence[Any]:
        """This person's own buttons, beside the game's."""
        self._on_change(self, "prompt")  # the list may be about to be changed
        return CheckedList.over(self._choices, text)

    @choices.setter
    def choices(self, choices: Iterable[Any]) -> None:
        self._choices = as_list("player.choices", choices, text)
        self._on_change(self, "prompt")

    @property
    def score(self) -> int:
        return (self._last_values or self._tank).score

    @score.setter
    def score(self, score: int) -> None:
        (self._last_values or self._tank).score = score

    @property
    def item(self) -> "Item | None":
        """What it carries."""
        return self._item

    @property
    def zones(self) -> list[Zone]:
        """Those that it is in."""
        return list(self._zones)

    @property
    def result(self) -> dict[str, Any] | None:
        """How the last round ended for it, until the next begins."""
        return self._result and dict(self._result)

    @property
    def data(self) -> dict[str, Any]:
        """For the mode's own use. A new round empties it."""
        return self._data

    @data.setter
    def data(self, data: dict[str, Any]) -> None:
        self._data = of_type("player.data", data, dict)

    @property
    def saved(self) -> Any:
        """A little JSON that the server keeps for this person and mode."""
        return self._save.value

    @saved.setter
    def saved(self, saved: Any) -> None:
        self._save.value = saved

    @property
    def save(self) -> Save:
        return self._save

    @save.setter
    def save(self, save: Save) -> None:
        self._save = of_type("player.save, which is not player.saved,", save, Save)

    @property
    def counts(self) -> Counts:
        """This tank's in this round, less what one person's tabs did to each other."""
        if (tank := self._tank).present:
            now = tank.kills, tank.deaths, tank.shots, tank.hits
            if now != self._tank_counts:
                if any(map(lt, now, self._tank_counts)):  # the mode has cleared them
                    self._against_self = self._before_rejoining = NO_COUNTS
                self._tank_counts = Counts(*now)
        if self._against_self is NO_COUNTS:
            return self._tank_counts
        return Counts(*(max(n, 0) for n in map(sub, self._tank_counts, self._against_self)))

    @property
    def _round_counts(self) -> Counts:
        return self.counts.plus(self._before_rejoining)

    def _note_start(self) -> None:
        """The game, and not the mode, has just put its tank on the map."""
        tank = self._tank
        self._start = tank.team, tank.world.tick, tank.x, tank.y

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name: str) -> NoReturn:
            hint = f": did you mean player.tank.{name}?" if hasattr(Tank, name) else ""
            raise AttributeError(f"a player has no attribute {name!r}{hint}", name=name)

    def _keep_last_values(self) -> None:
        """Call this just before its tank is removed. A timer may still name the player."""
        self._last_values = LastValues(self._tank.team, self._tank.score)

    def _discount(self, counts: Counts) -> None:
        _ = self.counts  # so that an earlier clearing is noticed first
        self._against_self = self._against_self.plus(counts)

    def carry(self, item: "Item") -> None:
        """Hold an item until it is put down or removed, or the player dies. One at a time."""
        place = self._tank.x, self._tank.y
        if of_type("what a player carries", item, Item)._world is not self._tank.world:
            raise ValueError(f"{item!r} is of another arena")
        if self._item:
            self._item.put_down(*place)
        item.remove()
        self._item, item._carrier, item._place = item, self, place
        self._tank.show_carrying(item.look, item.team)

    def damage(self, amount: int, by: "Player | None" = None) -> None:
        """Hurt it as a bullet would. `on_hit` and `on_kill` follow when this hook returns."""
        self._tank.damage(amount, tank_of(by))

    def kill(self, by: "Player | None" = None) -> None:
        """Like `damage` of all its health, whatever its shield."""
        self._tank.kill(tank_of(by))

    def watch(self, other: "Player | None") -> None:
        """While this player is dead, centre their view on another.

        It lasts until they next come to life, `other` leaves, the next round, or `watch(None)`.
        """
        tank = None if other is None else of_type("whom a player watches", other, Player).tank
        self._tank.watch(tank if tank and tank.present else None)

    def chase(self, body: Body, to: tuple[float, float] | None = None) -> None:
        """Have a bot drive at a body, and push and shoot it towards `to`. People ignore it.

        It lasts until the body is gone, or `tank.goal` is set.
        """
        of_type("what a player chases", body, Body)._handle.attract(self._tank, to)

    def __repr__(self) -> str:
        return f"<Player {self._name!r}>"


def tank_of(by: Player | None) -> Tank | None:
    """From the `by` of a command."""
    return None if by is None else of_type("by", by, Player).tank


class Item(SpellChecked):
    """From `Game.drop_item`. It lies on the ground, is carried, or is nowhere.

    A new `look` or `team` shows once it is next put down or carried.
    """

    _carrier: Player | None = None
    _prop: Prop | None = None
    _place = 0.0, 0.0

    def __init__(self, world: World, lying: "dict[Prop, Item]", look: str, team: int) -> None:
        self._world, self._lying = world, lying
        self.look, self.team = look, team

    @property
    def look(self) -> str:
        return self._look

    @look.setter
    def look(self, look: str) -> None:
        look_number(look, self._world.looks)
        self._look = look

    @property
    def team(self) -> int:
        return self._team

    @team.setter
    def team(self, team: int) -> None:
        self._team = team_number("team", team)

    @property
    def carrier(self) -> Player | None:
        return self._carrier

    @property
    def place(self) -> tuple[float, float]:
        """Where it is, or last was."""
        if self._carrier and (tank := self._carrier.tank).present:
            return tank.x, tank.y
        return self._place

    @property
    def is_on_ground(self) -> bool:
        return self._prop is not None and self._prop.present

    def put_down(
        self, x: float, y: float, *, seconds: float | None = None, barred_team: int = 0
    ) -> None:
        """Lay it at (x, y), wherever it is now. At the rules' `max_items` it is left nowhere."""
        self.remove()
        self._prop = self._world.add_item(
            self._look, x, y, team=self._team, seconds=seconds, barred_team=barred_team
        )
        self._place = float(x), float(y)
        if self._prop:
            self._lying[self._prop] = self

    def remove(self) -> None:
        if carrier := self._carrier:
            self._place = self.place
            carrier._item = self._carrier = None
            if carrier.tank.present:
                carrier.tank.show_carrying(None)
        if self._prop:
            self._lying.pop(self._prop, None)
            if self._prop.present:
                self._world.remove_prop(self._prop)
            self._prop = None

    def __repr__(self) -> str:
        return f"<Item {self._look!r}>"
