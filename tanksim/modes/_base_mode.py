"""The attributes and hooks of a mode. An author subclasses `Mode`, which has them all."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from tanksim._util.validation import error_context
from tanksim.looks import Look
from tanksim.maps import Map, Zone
from tanksim.modes._attributes import RoundAttributes
from tanksim.modes._bodies import Body
from tanksim.modes._entities import Item, Player
from tanksim.modes._values import ModeWarning
from tanksim.rules import Rules

MapName = Map | str | PathLike[str]

# The attributes that are read from the class alone, and the kinds of value that they take.
FIXED = {
    "rules": (Rules,),
    "map": (Map,),
    "maps": (list, tuple),
    "teams": (int,),
    "max_players": (int,),
    "min_players": (int,),
    "bots": (int,),
    "resume_seconds": (int, float),
}


class BaseMode:
    """All of `Mode` but the type of `game`. The engine needs this, and `Game` needs the engine."""

    name: ClassVar[str]
    """For --mode and links. It defaults to the class's name in lower case."""
    title: ClassVar[str]
    """On the start screen, with the first line of the docstring. It defaults to the class name."""
    rules: ClassVar[Rules] = Rules()
    map: ClassVar[MapName] = "outpost"
    """A Map, a built-in map's name, or a path from the folder of the mode's file."""
    maps: ClassVar[Sequence[MapName]] = ()
    """In place of `map`: rounds take these in turn, unless `game.next_map` names one."""
    looks: ClassVar[Mapping[str, Look]] = MappingProxyType({})
    """Its own pictures for items and bodies, by name."""
    teams: ClassVar[int] = 0
    """Players are dealt into teams 1 to `teams`, which are kept even."""
    min_players: ClassVar[int] = 0
    """A round waits until there are this many tanks."""
    max_players: ClassVar[int] = 200
    bots: ClassVar[int | None] = 12
    """Bots fill the arena up to this many tanks. With None they never do, even with --bots."""
    round_seconds: ClassVar[float | None] = None
    pause_seconds: ClassVar[float] = 8
    """From the end of a round to what follows."""
    one_round: ClassVar[bool] = False
    """Whether the arena closes after its first round."""
    resume_seconds: ClassVar[float] = 30
    """How long a tank waits for a player whose connection dropped."""
    score_name: ClassVar[str] = "Score"
    game: Any

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())
        cls.title = vars(cls).get("title", cls.__name__)

    def __init__(self, game: Any = None) -> None:
        """`self.game` is set before this is called, so an override need not take `game`."""
        if game is not None:
            self.game = game

    def _initialise(self) -> None:
        self.__init__(*[self.game] * takes_game(type(self)))  # type: ignore[misc]

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __setattr__(self, name: str, value: object) -> None:
            if name in RoundAttributes.model_fields:
                with error_context(f"the mode {type(self).__name__}"):
                    RoundAttributes(**{name: value})
            elif type(value) in FIXED.get(name, ()):
                _warn_if_changed(self, name, value)
            super().__setattr__(name, value)
            if name == "round_seconds" and "game" in vars(self):
                self.game._set_time_limit()

    @classmethod
    def check_map(cls, game_map: Map) -> None:
        """Raise ValueError, saying what is missing, if the mode cannot be played on `game_map`."""

    def on_start(self) -> None:
        """A round begins. `on_join` follows for each player who is already here."""

    def on_tick(self) -> None:
        """After each step and its other hooks. A mode that does not define it pays nothing."""

    def on_join(self, player: Player) -> None:
        pass

    def on_restore(self, player: Player) -> None:
        """`player.saved` has come from storage, a moment after a returning person joined."""

    def on_leave(self, player: Player) -> None:
        """The player is no longer in `game.players`, but still has a tank."""

    def on_spawn(self, player: Player) -> None:
        """A dead player has come back by the rules."""

    def on_hit(self, player: Player, by: Player | None) -> None:
        """`by` is None if nobody did it, if they have left, or if it was the same person."""

    def on_kill(self, player: Player, by: Player | None) -> None:
        pass

    def on_pickup(self, player: Player, item: Item) -> None:
        """The item is off the ground. It is gone, unless it is now carried or put down again."""

    def on_drop(self, player: Player, item: Item) -> None:
        """Its carrier has died or left, and the item is on the ground there."""

    def on_break(self, player: Player | None, x: float, y: float) -> None:
        """A crate has been shot."""

    def on_enter(self, player: Player, zone: Zone) -> None:
        pass

    def on_exit(self, player: Player, zone: Zone) -> None:
        """Dying and leaving the game are exits too."""

    def on_touch(self, player: Player, body: Body) -> None:
        """The player's tank has begun to touch the body."""

    def on_destroy(self, body: Body, by: Player | None) -> None:
        """The body has lost its last hit point. It is gone, but still has its `x` and `y`."""

    def on_body_enter(self, body: Body, zone: Zone) -> None:
        """The body's centre has come into the zone."""

    def on_choice(self, player: Player, choice: str) -> None:
        """The player has pressed one of `game.choices` or `player.choices`, at any time."""

    def on_chat(self, player: Player, text: str) -> bool | None:
        """The player has typed a line, at any time. Return False to keep it from being shown."""
        return None

    def on_time_up(self) -> None:
        self.game.end_round(self.game.leader, "time is up")


def takes_game(mode: type[BaseMode]) -> bool:
    """Whether its `__init__` wants the game as an argument."""
    if mode.__init__ is BaseMode.__init__:
        return False
    parameters = [*inspect.signature(mode.__init__).parameters.values()][1:2]
    return any(
        p.name == "game" or (p.default is p.empty and p.kind is not p.VAR_KEYWORD)
        for p in parameters
    )


def _warn_if_changed(mode: BaseMode, name: str, value: object) -> None:
    """It is no error, because a mode may keep something of its own under that name."""
    in_force = getattr(getattr(mode, "game", None), name, getattr(type(mode), name))
    if value is not in_force and value != in_force:
        why = f"self.{name} does not change the game: set it in the class"
        warnings.warn(why, ModeWarning, stacklevel=3)
