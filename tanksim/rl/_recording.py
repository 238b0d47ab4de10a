"""Writes an episode as a replay, with the names and scores that a page shows."""

import weakref
from contextlib import ExitStack
from os import PathLike

from tanksim import Player, World
from tanksim.modes._engine.display import Clock, Display, Message
from tanksim.modes._engine.setup import GameSetup
from tanksim.replays import recording

NO_CLOCK = Clock(round=1, seconds_left=None)


class _Deathmatch:
    """To a replay, an episode is a deathmatch that nobody has joined or left."""

    def __init__(self, world: World) -> None:
        self.world, self.display = world, Display(world)
        self._setup = GameSetup.of("deathmatch", world.map, world.rules)
        self.players = [
            Player(f"{'bot' if tank.bot else 'agent'}_{tank.slot}", tank, None, lambda *_: None)
            for tank in world.all_tanks()
        ]

    def whole_display(self) -> Message:
        return self.display.whole(NO_CLOCK, self.players, self._setup.kind.score_name)


class EpisodeRecorder:
    """The file is finished by `close`, or else when this is dropped or Python exits."""

    def __init__(self, world: World, index: int, path: str | PathLike[str]) -> None:
        self.index, self._game, files = index, _Deathmatch(world), ExitStack()
        self._recorder = files.enter_context(recording(self._game, path))
        self.close = weakref.finalize(self, files.close)

    def follow(self) -> None:
        """After each step."""
        for tank in self._game.world.all_tanks():
            if tank.score != tank.kills:
                tank.score = tank.kills
        if news := self._game.display.take_changes(NO_CLOCK):
            self._recorder.tell({"type": "news", **news})
        self._recorder.tend()
