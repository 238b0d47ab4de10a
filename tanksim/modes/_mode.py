"""The class that a game's author writes. Its attributes and hooks are in _base_mode.py."""

from os import PathLike
from typing import cast

from tanksim._util.validation import error_context
from tanksim.modes._base_mode import BaseMode
from tanksim.modes._game import Game
from tanksim.modes._loading import find_mode
from tanksim.modes._pictures import load_pictures


class Mode(BaseMode):
    """Subclass this, set the attributes that differ, and override the hooks that you need.

    Each round gets a new instance, so a round's state is plain attributes set in `on_start`.
    Commands go through `self.game`. Hooks are not called between two rounds.
    `BaseMode` lists the attributes and the hooks.
    """

    game: Game


def load_mode(given: str | PathLike[str] | type[Mode]) -> type[Mode]:
    """A built-in mode, the last Mode that a Python file defines, or a class, once it is checked.

    The file is run, and the mode's pictures are read.
    """
    mode = find_mode(given)
    with error_context(f"the mode {mode.__name__}"):
        load_pictures(mode)
    return cast(type[Mode], mode)
