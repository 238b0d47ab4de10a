import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import on_posix
from tanksim import Game, Map, Mode
from tanksim.modes._engine import watchdog


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "SAMPLE_SECONDS", 0.02)


def loops():
    while True:
        pass


def sleeps():
    time.sleep(1000)


def naps():
    time.sleep(0.5)


def backtracks():
    re.match(r"(a+)+$", "a" * 80 + "!")


def ignores_errors():
    while True:
        try:  # noqa: SIM105
            time.sleep(1)
        except:  # noqa: E722
            pass


def is_slow():
    time.sleep(0.01)


def played_with(action):
    """`action` is called on every tick of every round, until the game is over."""

    class Stuck(Mode):
        map, bots = Map(500, 500), 0

        def on_start(self):
            self.game.every(0, action)

    game = Game(Stuck)
    ada = game.join("ada")
    with watchdog.watching():
        while not game.is_finished:
            game.step()
    return game, ada


UNENDING_CALLS = [pytest.param(action, marks=on_posix) for action in (sleeps, backtracks)]


@pytest.mark.parametrize("action", [loops, naps, ignores_errors, is_slow, *UNENDING_CALLS])
def test_a_mode_that_holds_the_thread_loses_its_round_and_then_its_arena(action, caplog):
    game, ada = played_with(action)
    assert (game.errors, ada.result["next_round_seconds"]) == (2, None)
    assert "a hook must be quick" in caplog.text
    assert f"in {action.__name__}" in caplog.text
    assert re.match(rf"{re.escape(__file__)}, line \d+: HookTimeout: ", caplog.messages[0])


def test_a_loop_is_interrupted_where_there_is_no_alarm_signal(caplog):
    with ThreadPoolExecutor() as pool:
        game, _ = pool.submit(played_with, loops).result()
    assert (game.errors, "in loops" in caplog.text) == (2, True)


def test_a_mode_that_is_slow_in_several_arenas_is_interrupted_too():
    class Slow(Mode):
        map, bots = Map(500, 500), 0

        def on_start(self):
            self.game.every(0, is_slow)

    games = [Game(Slow) for _ in range(4)]
    with watchdog.watching():
        for game in games * 500:
            if not any(game.errors for game in games):
                game.step()
    assert any(game.errors for game in games)


def test_code_that_is_not_a_modes_is_never_interrupted():
    game = Game("deathmatch", Map(500, 500), bots=0)
    with watchdog.watching():
        time.sleep(0.5)
        game.step()
    assert game.errors == 0


@pytest.mark.parametrize("play", [Game.step, lambda game: game.join("ada")])
def test_a_mode_that_hangs_in_many_arenas_at_once_is_run_in_only_a_few(play, caplog):
    class Stuck(Mode):
        map, bots = Map(500, 500), 0

        def on_start(self):
            self.game.every(0, self.on_join, None)

        def on_join(self, player):
            entered.append(self.game)
            while is_stuck:
                time.sleep(1)

    entered, is_stuck = [], True
    *games, later = [Game(Stuck) for _ in range(21)]
    other = Game("deathmatch", Map(500, 500), bots=0)
    with watchdog.watching() as sampler:
        for game in *games, other:
            play(game)
        sampler.ticks += 1
        is_stuck = False
        play(later)
    assert len(entered) <= watchdog.TIMEOUTS_A_TICK + 1
    assert entered[-1] is later
    assert [game.errors for game in (*games, other, later)] == [1] * 20 + [0, 0]
    assert "has just hung in several other arenas" in caplog.messages[-1]


def test_a_failure_is_logged_with_the_modes_own_line_and_the_cause_first(caplog):
    class Careless(Mode):
        map, bots = Map(500, 500), 0

        def on_join(self, player):
            json.loads("{")

    Game(Careless).join("ada")
    (record,) = caplog.records
    line = Careless.on_join.__code__.co_firstlineno + 1
    assert record.message.startswith(f"{__file__}, line {line}: JSONDecodeError: Expecting")
    assert record.message.endswith("(the mode careless failed)")
    assert record.exc_info
