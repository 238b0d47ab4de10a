"""The games that show kits, bodies and moving zones, played to their ends."""

from pathlib import Path

import pytest
import trio

from support.network import memory_server
from tanksim import Game, Map
from tanksim.modes.builtin import football, royale
from tanksim.replays import verify
from tanksim.server import Settings

EXAMPLES = Path(__file__).parents[2] / "examples"
WAVES, UPGRADES = EXAMPLES / "waves.py", EXAMPLES / "upgrades.py"


def play_until(game, holds, seconds):
    for _ in range(seconds * 10):
        if holds():
            assert game.errors == 0
            return
        game.step(6)
    pytest.fail(f"it did not happen in {seconds} s")


@pytest.mark.parametrize("path", [royale.__file__, football.__file__, WAVES, UPGRADES])
def test_each_is_under_100_lines_of_the_public_api(path):
    lines = Path(path).read_text().splitlines()
    assert len(lines) < 100
    assert [line for line in lines if "._" in line or "from tanksim." in line] == []


@pytest.mark.parametrize("mode", [WAVES, UPGRADES], ids=["waves", "upgrades"])
async def test_an_examples_replay_verifies(mode, tmp_path, autojump_clock):
    settings = Settings(mode=str(mode), record=str(tmp_path))
    async with memory_server(settings) as served, served.join("ada") as ada:
        ada.drive(1, 0.3, None, True)
        await trio.sleep(1)
        await ada.choose("Lay a mine (3)")
        await trio.sleep(20)
    verdicts = [verify(path) for path in tmp_path.iterdir()]
    assert all(verdict.is_whole for verdict in verdicts)
    assert sum(verdict.seconds for verdict in verdicts) > 19


@pytest.mark.parametrize("seed", range(3))
def test_a_royale_ends_with_one_tank_alive_and_a_latecomer_waits_for_the_next(seed):
    game = Game("royale", seed=seed)
    ada = game.join("ada", "1")
    game.choose(ada, "Sniper")
    assert ada.tank.kit == royale.CLASSES["Sniper"]
    game.step(7 * 60)
    late = game.join("late", "2")
    assert (late.tank.alive, late.tank.deaths) == (False, 0)
    play_until(game, lambda: not game.is_playing, 110)
    alive = [player.name for player in game.players if player.tank.alive]
    assert alive == [game.result["winner"]] or (alive, game.result["winner"]) == ([], None)
    play_until(game, lambda: game.is_playing, 6)
    assert (late.tank.alive, ada.tank.kit) == (True, royale.CLASSES["Sniper"])


def test_those_who_come_late_to_a_royale_take_no_living_bot_away():
    game = Game("royale")
    game.join("ada", "1")
    game.step(6 * 60 + 1)
    living = [player for player in game.players if player.tank.alive]
    for _ in range(15):
        game.join("ada", "1")
    assert [player for player in game.players if player.tank.alive] == living
    game.end_round()
    game.step(5 * 60)
    assert len(living) == len(game.players) == len(game.people) == 16


def test_leaving_a_royale_is_no_way_to_sit_it_out():
    game = Game("royale")
    ada = game.join("ada", "1")
    game.step(6 * 60 + 1)
    game.leave(ada)
    assert not game.join("ada", "1").tank.alive
    assert game.errors == 0


def test_a_goal_counts_once_for_the_team_and_for_its_scorer_but_an_own_goal_for_nobody():
    game = Game("football", bots=0)
    ada, ball = game.join("ada"), game.mode.ball
    for x, heading, scores in (1750, 0, {1: 1, 2: 0}), (250, 3.1416, {1: 1, 2: 1}):
        ada.tank.respawn(x + (100 if heading else -100), 600, heading)
        ada.tank.grant("frozen", 0)
        ball.place(x, 600)
        ada.tank.drive(throttle=1)
        play_until(game, lambda: not game.mode.is_in_play, 3)
        play_until(game, lambda: game.mode.is_in_play, 3)
        assert (dict(game.team_scores), ada.score) == (scores, 1)
        assert (ball.x, ball.y) == (1000, 600)
    with pytest.raises(ValueError, match='one zone named "goal"'):
        Game("football", Map(900, 900))


@pytest.mark.parametrize("seed", range(3))
def test_bots_score_goals(seed):
    game = Game("football", seed=seed)
    play_until(game, lambda: sum(game.team_scores.values()) >= 2, 300)


def test_waves_end_with_the_boss_and_a_mine_spares_its_owners_team():
    game = Game(WAVES, seed=1)
    ada, bob = game.join("ada"), game.join("bob")
    game.step()
    game.choose(ada, "Lay a mine (3)")
    game.step(30)
    assert ([*ada.choices], ada.tank.hp) == (["Lay a mine (2)"], 10)
    bob.kill()
    names = set()
    while game.is_playing:
        ada.tank.grant("shield", 5)
        for raider in [player for player in game.players if player.is_bot]:
            names.add(raider.name)
            raider.kill(by=ada)
        game.step(60)
    assert (ada.result["won"], bob.result["won"], bob.tank.alive) == (True, True, True)
    assert (names, game.errors) == ({"Raider", "Runner", "The boss"}, 0)


def test_raiders_beat_one_who_stands_still():
    game = Game(WAVES, seed=1)
    ada = game.join("ada")
    play_until(game, lambda: ada.result, 90)
    assert ada.result["reason"].startswith("you fell in wave")


def test_an_upgrade_costs_coins_and_lasts_through_maps_and_visits():
    game = Game(UPGRADES, bots=0)
    ada = game.join("ada", "1")
    for _ in range(3):
        game.drop_item("coin", ada.tank.x, ada.tank.y)
        game.step(2)
    game.end_round()
    game.choose(ada, "Armour for 2")
    game.choose(ada, "Engine for 2")
    game.step(8 * 60)
    assert (ada.tank.max_hp, ada.saved, game.round) == (4, {"coins": 1, "Armour": 1}, 2)
    tomorrow = Game(UPGRADES)
    tomorrow.restore(back := tomorrow.join("ada", "1"), ada.saved)
    assert (back.tank.kit, back.status[:8]) == (ada.tank.kit, "Coins: 1")
