"""Games: the Mode that defines one, the Game that runs it, and the built-in modes."""

from tanksim.modes._game import Game
from tanksim.modes._loading import BUILTIN_MODES, load_mode
from tanksim.modes._mode import Mode
from tanksim.modes._pieces import Item, Player
from tanksim.modes._results import team_name
from tanksim.modes._timers import Timer

__all__ = ["BUILTIN_MODES", "Game", "Item", "Mode", "Player", "Timer", "load_mode", "team_name"]
