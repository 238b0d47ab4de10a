import math

import pytest

from tanksim import PERKS, Game, Map, Rules

BARE = Rules(spawn_shield_seconds=0, growth_seconds=0)
FIELD = Map(2000, 1000)


def kill(game, shooter, victim, x=300, y=300):
    shooter.tank.respawn(x, y, 0)
    victim.tank.respawn(x + 200, y, 0)
    shooter.tank.drive(aim=0, fire=True)
    while victim.tank.alive:
        game.step()
    shooter.tank.drive(fire=False)


def give(game, player, look):
    game.drop_item(look, player.tank.x, player.tank.y)
    game.step(2)


@pytest.fixture
def stars():
    return Game("stars", FIELD, BARE.replace(wall_density=0, crate_density=0), bots=0)


def test_stars_is_11_000_wide_for_200_and_endless():
    game = Game("stars")
    assert (game.map.width, game.max_players, game.seconds_left) == (11_000, 200, None)
    assert game.join("ada").tank.perks == {"shield"}


@pytest.mark.parametrize(
    ("is_bot", "level", "look"),
    [(False, 2, "silver_star"), (False, 3, "gold_star"), (True, 6, "silver_star")],
)
def test_a_kill_drops_gold_only_from_a_person_of_level_three(stars, is_bot, level, look):
    victim = stars.add_bot(1) if is_bot else stars.join("bob")
    victim.tank.level = level
    killer = stars.join("ada")
    stars.every(0, victim.tank.grant, "frozen", 1)
    kill(stars, killer, victim)
    assert [(item.look, item.place) for item in stars.items] == [
        (look, pytest.approx((500, 300), abs=1))
    ]
    assert victim.tank.level == 1


def test_three_silver_or_one_gold_make_a_level_and_either_heals(stars):
    ada, bob, levels = stars.join("ada"), stars.join("bob"), []
    for look in ["silver_star"] * 4 + ["gold_star"] + ["silver_star"] * 2 + ["gold_star"] * 3:
        ada.tank.respawn(500, 300, 0)
        bob.tank.respawn(300, 300, 0)
        bob.tank.drive(aim=0, fire=True)
        stars.step(15)
        bob.tank.drive(fire=False)
        assert ada.tank.hp == ada.tank.level + 1
        give(stars, ada, look)
        assert ada.tank.hp == ada.tank.level + 2
        levels.append(ada.tank.level)
    assert levels == [1, 1, 2, 2, 3, 3, 4, 5, 6, 6]


def test_shot_crates_drop_each_of_five_timed_perks():
    game, found = Game("stars", FIELD, BARE.replace(wall_density=0), bots=0), set()
    ada = game.join("ada")
    for _ in range(40):
        for prop in game.world.all_props():
            game.world.remove_prop(prop)
        ada.tank.respawn(100, 500, 0)
        assert game.world.add_box("crate", 600, 500)
        ada.tank.drive(throttle=1, aim=0, fire=True)
        game.step(150)
        found |= ada.tank.perks
    assert found == set(PERKS[:5])
    game.step(16 * 60)
    assert not ada.tank.perks


@pytest.mark.parametrize("seed", range(8))
def test_a_lone_newcomer_has_a_bot_on_screen_and_is_shot_at_within_ten_seconds(seed):
    game = Game("stars", seed=seed)
    own = game.join("ada").tank
    bots = [player.tank for player in game.players if player.is_bot]
    near = [bot for bot in bots if abs(bot.x - own.x) < 750 and abs(bot.y - own.y) < 540]
    game.step(600)
    assert any(bot.shots for bot in near)


def test_stars_restores_only_someone_who_left_alive(stars):
    ada, bob = stars.join("ada"), stars.join("bob")
    ada.tank.level = bob.tank.level = 4
    kill(stars, ada, bob)
    for player in ada, bob:
        stars.leave(player)
    back = stars.join("ada")
    stars.restore(back, ada.saved)
    assert (back.tank.level, back.tank.x, back.tank.y, bob.saved) == (4, 300, 300, {})


def test_a_deathmatch_round():
    game = Game("deathmatch", FIELD, bots=0)
    ada, bob = game.join("ada"), game.join("bob")
    kill(game, ada, bob)
    assert (ada.tank.hits, ada.score) == (4, 1)
    game.step(180)
    assert not bob.tank.alive
    game.step()
    assert bob.tank.alive
    game.step(300 * 60 - game.world.tick - 1)
    assert ada.result is None
    game.step()
    assert [row[1:] for row in bob.result["standings"]] == [["ada", 1, 1, 0], ["bob", 0, 0, 1]]
    game.step(8 * 60)
    assert (game.round, ada.score, game.seconds_left) == (2, 0, 300)


def test_a_duel_waits_counts_down_and_ends_at_the_first_hit():
    game = Game("duel", bots=12)
    ada = game.join("ada")
    ada.tank.drive(fire=True)
    game.step(600)
    assert (len(game.players), game.status) == (1, "Waiting for an opponent")
    bob = game.join("bob")
    assert sorted((p.tank.x, p.tank.y) for p in game.players) == game.map.spawns
    assert not game.has_room
    game.step(179)
    assert ada.tank.shots == 0
    kill(game, ada, bob, 80, 60)
    assert [(p.result["won"], p.result["shots"], p.result["hits"]) for p in (ada, bob)] == [
        (True, 1, 1),
        (False, 0, 0),
    ]
    game.step(180)
    assert game.is_finished
    assert game.rules.bullets_collide


def test_a_bot_takes_the_duels_seat_when_asked():
    game = Game("duel")
    ada = game.join("ada")
    game.choose(ada, "Fight a hard bot")
    game.step(3600)
    assert (ada.result["won"], ada.result["winner"]) == (False, "Bot Anvil")


@pytest.fixture
def ctf():
    game = Game("ctf", rules=BARE, bots=0)
    return game, game.join("red"), game.join("blue")


def visit(game, player, place):
    player.tank.respawn(*place, 0)
    game.step(3)


def test_three_captures_win(ctf):
    game, red, blue = ctf
    homes = game.mode.homes
    assert math.dist((red.tank.x, red.tank.y), homes[1]) < 1000
    for captures in range(3):
        assert game.team_scores == {1: captures, 2: 0}
        visit(game, red, homes[1])
        assert red.item is None
        visit(game, red, homes[2])
        assert red.item.team == 2
        visit(game, red, homes[1])
    assert (red.result["won"], blue.result["won"], blue.result["winner"]) == (True, False, "Red")


def test_a_capture_waits_for_the_own_flag_which_a_touch_brings_home(ctf):
    game, red, blue = ctf
    homes, mate = game.mode.homes, game.join("mate")
    visit(game, red, homes[2])
    visit(game, red, (2000, 100))
    visit(game, blue, homes[1])
    kill(game, mate, blue, 1000, 60)
    visit(game, red, homes[1])
    assert (game.team_scores[1], game.mode.flags[1].place) == (0, (1200, 60))
    visit(game, mate, (1200, 60))
    assert game.team_scores[1] == 1


def test_a_flag_that_a_leaver_drops_goes_home_after_twenty_seconds(ctf):
    game, red, _ = ctf
    visit(game, red, game.mode.homes[2])
    visit(game, red, (2000, 100))
    game.leave(red)
    game.step(1199)
    assert game.mode.flags[2].place == (2000, 100)
    game.step()
    assert game.mode.flags[2].place == game.mode.homes[2]


def test_a_map_without_flags_cannot_host_ctf():
    with pytest.raises(ValueError, match='zone named "flag"'):
        Game("ctf", FIELD)
