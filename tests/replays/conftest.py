import pytest

from tanksim import Game
from tanksim.replays import recording


@pytest.fixture
def record(tmp_path):
    """StatsTracker `seconds` of a game, with `meddle(game)` before each tick. Returns the file."""

    def recorded(seconds=7, meddle=lambda game: None, game=None):
        game, path = game or Game("deathmatch", seed=3, bots=10), tmp_path / "game.replay"
        with recording(game, path) as recorder:
            for _ in range(game.rules.ticks(seconds)):
                meddle(game)
                game.step()
                recorder.tend()
        return path

    return recorded
