import math
from collections import deque
from pathlib import Path

import numpy as np
import pytest

from support import box
from tanksim import Game, Map, Rules, World

EXAMPLES = Path(__file__).parents[2] / "examples"


def ten_minutes(game):
    """Returns the winners, the most that a team had scored, and the top level. Nobody may stick."""
    recent, winners, captures, level = deque(maxlen=11), {}, 0, 1
    for _ in range(1200):
        game.step(30)
        tanks = game.world.tanks
        recent.append((tanks.x + 1j * tanks.y, tanks.alive & game.is_playing))
        places, active = map(np.array, zip(*recent, strict=True))
        moved = np.abs(places - places[0]).max(axis=0)
        assert len(recent) < 11 or not (active.all(axis=0) & (moved < 40)).any()
        if result := game.players[0].result:
            winners[game.round] = result["winner"]
        captures, level = (
            max(captures, *game.team_scores.values(), 0),
            max(level, tanks.level.max()),
        )
    assert game.errors == 0
    assert game.world.statistics().kills > 100
    return [winner for winner in winners.values() if winner], captures, level


def test_bots_level_up_in_stars():
    assert ten_minutes(Game("stars", seed=1))[2] == 6


def test_a_bot_wins_a_deathmatch():
    assert ten_minutes(Game("deathmatch", seed=1))[0]


@pytest.mark.parametrize("arena", ["forts", EXAMPLES / "crossing.tmx"], ids=["forts", "tiled"])
def test_bots_capture_flags(arena):
    assert ten_minutes(Game("ctf", Map.load(arena), seed=3))[1] >= 2


def test_king_of_the_hill_is_at_most_forty_lines_and_bots_win_it():
    example = EXAMPLES / "king_of_the_hill.py"
    assert len(example.read_text().splitlines()) <= 40
    assert len(ten_minutes(Game(str(example), seed=1))[0]) >= 2


def second_bot_wins(skills, seed):
    game = Game("duel", seed=seed)
    bots = [game.add_bot(skill) for skill in skills]
    game.step(90 * 60)
    return bots[1].result["won"]


@pytest.mark.parametrize(("better", "worse"), [(3, 2), (2, 1)])
def test_duels_between_bots_end_and_the_more_skilled_wins_most(better, worse):
    assert sum(second_bot_wins((worse, better), seed) for seed in range(60)) > 36


def test_a_bot_leads_a_crossing_target():
    world = World(Map(9000, 900), Rules(hit_points=200))
    target, bot = world.add_tank(100, 100, 0), world.add_tank(1500, 650, bot=True, skill=3)
    target.drive(throttle=1)
    bot.grant("speed", 60)
    world.step(1800)
    assert bot.hits / bot.shots > 0.8


def test_a_bot_sees_only_what_a_player_would():
    for arena, rules in [
        (Map(900, 900, [box(440, 0, 460, 900)]), Rules()),
        (Map(900, 900), Rules(view_width=400, view_height=400, tank_speed=0)),
    ]:
        world = World(arena, rules)
        bot, _ = world.add_tank(250, 450, bot=True, skill=3), world.add_tank(650, 450)
        world.step(1200)
        assert bot.shots == 0


def test_a_bot_takes_a_star_in_sight():
    world = World(Map(3000, 3000))
    world.add_tank(1500, 1500, 0, bot=True)
    star = world.add_item("gold_star", 1200, 1700)
    world.step(240)
    assert not star.present


def test_a_bot_finds_the_way_through_a_maze_to_its_goal():
    baffles = [
        box(x, 0, x + 20, 1050) if x % 400 else box(x, 150, x + 20, 1200)
        for x in range(200, 1800, 200)
    ]
    world = World(Map(2000, 1200, baffles))
    bot, nearest = world.add_tank(100, 100, bot=True), math.inf
    bot.goal = (1900, 100)
    for _ in range(90):
        world.step(60)
        nearest = min(nearest, math.dist((bot.x, bot.y), bot.goal))
    assert nearest < 100
