"""Games: the Mode that defines one, the Game that runs it, and the built-in modes."""

from tanksim.modes._bodies import Body
from tanksim.modes._engine.results import team_name
from tanksim.modes._engine.timers import Timer
from tanksim.modes._entities import Item, Player
from tanksim.modes._game import Game
from tanksim.modes._loading import BUILTIN_MODES
from tanksim.modes._mode import Mode, load_mode

__all__ = [
    "BUILTIN_MODES",
    "Body",
    "Game",
    "Item",
    "Mode",
    "Player",
    "Timer",
    "load_mode",
    "team_name",
]
