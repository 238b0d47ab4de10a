"""Waiting for players, teams that a mode sets, each player's own prompt, and maps in turn."""

import gc
import weakref

import pytest

from tanksim import Game, Kit, Map, Mode, Rules

SMALL, WIDE, TALL = Map(700, 500), Map(1500, 500), Map(500, 1500)


class Trio(Mode):
    map, bots, min_players, pause_seconds = SMALL, 0, 3, 1
    rules = Rules(hit_points=1, respawn=False)

    def on_start(self):
        self.game.announce(f"Round {self.game.round} with {len(self.game.players)}")


def test_a_round_waits_for_its_players_who_cannot_die_meanwhile():
    game = Game(Trio)
    ada, bob = game.join("ada"), game.join("bob")
    assert (game.is_playing, game.status) == (False, "Waiting for 1 more player")
    game.step(400)
    bob.damage(1, by=ada)
    assert bob.tank.alive
    cy = game.join("cy")
    assert game.take_news()["announce"] == ["Round 1 with 3"]
    assert (game.is_playing, game.status, game.seconds, bob.tank.perks) == (True, "", 0, set())
    game.leave(cy)
    game.leave(bob)
    assert game.is_playing
    game.end_round(ada)
    game.step(61)
    assert (game.round, game.is_waiting, game.status) == (2, True, "Waiting for 2 more players")
    assert game.result is None
    ada.tank.drive(throttle=1)
    game.step(30)
    assert ada.tank.vx or ada.tank.vy


def test_bots_count_towards_the_wait_and_an_arena_too_small_for_it_is_refused():
    assert Game(Trio, bots=3).is_playing
    with pytest.raises(ValueError, match="min_players is 3, but there is room for 2"):
        Game(Trio, max_players=2)


def test_on_tick_runs_each_tick_of_a_round_and_costs_other_modes_no_timer():
    ticks = []

    class Ticking(Mode):
        map, bots, pause_seconds = SMALL, 0, 1

        def on_tick(self):
            ticks.append(self.game.world.tick)

    game = Game(Ticking)
    game.step(3)
    game.end_round()
    game.step(62)
    assert ticks == [1, 2, 3, 64, 65]
    assert Game("stars", bots=0).ticks_to_next_timer is None


def test_a_team_that_the_mode_sets_is_not_evened_out():
    class Together(Mode):
        map, teams, bots, pause_seconds = WIDE, 2, 0, 0

        def on_join(self, player):
            if not player.is_bot:
                player.team = 1

    game = Game(Together)
    people = [game.join(name) for name in "abcd"]
    boss = game.add_bot(3, "Boss", team=1, kit=Kit(hit_points=50, size=2))
    assert (boss.team, boss.tank.hp) == (1, 50)
    game.remove_bot(boss)
    game.end_round()
    game.step(2)
    assert [(p.team, p.tank.team) for p in game.players] == [(1, 1)] * 4
    for wrong in -1, "red", None:
        with pytest.raises(ValueError, match="must be a team's number"):
            people[0].team = wrong
    with pytest.raises(ValueError, match=r"is a person: use game\.kick"):
        game.remove_bot(people[0])


class Voting(Mode):
    maps, bots, teams, pause_seconds = [SMALL, WIDE, TALL], 4, 2, 1

    def on_join(self, player):
        player.choices = ["tall"] if player.name == "ada" else []

    def on_choice(self, player, choice):
        self.game.next_map = TALL


def next_round(game):
    game.end_round()
    game.step(60)
    return game.map


def test_rounds_take_the_maps_in_turn_unless_a_button_between_them_names_one():
    game = Game(Voting, seed=3)
    ada, bob = game.join("ada", "1"), game.join("bob", "2")
    ada.saved["coins"], before = 3, [(p, p.name, p.team) for p in game.players]
    assert [game.map, *(next_round(game) for _ in range(3))] == [SMALL, WIDE, TALL, SMALL]
    game.end_round()
    game.choose(bob, "tall")
    assert game.next_map is None
    game.choose(ada, "tall")
    game.step(60)
    assert (game.map, next_round(game), game.errors) == (TALL, SMALL, 0)
    assert [(p, p.name, p.team) for p in game.players] == before
    assert {p.tank for p in game.players} == set(game.world.all_tanks())
    assert ada.saved == {"coins": 3}
    game.after(0.5, game.announce, "half a second")
    game.step(29)
    assert "announce" not in game.take_news()
    game.step()
    assert game.take_news()["announce"] == ["half a second"]
    with pytest.raises(ValueError, match="next_map must be one of the mode's maps"):
        game.next_map = "pit"


def test_a_given_map_takes_the_place_of_them_all():
    game = Game(Voting, map=WIDE)
    game.next_map, world = TALL, game.world
    assert (next_round(game), game.world) == (WIDE, world)


def test_a_rounds_world_is_freed_without_the_collector():
    gc.disable()
    try:
        game = Game(Voting)
        game.join("ada")
        old = weakref.ref(game._rounds.events)
        next_round(game)
        assert old() is None
    finally:
        gc.enable()


def test_people_keep_their_places_when_the_next_map_is_too_small_for_all():
    class Shrinking(Mode):
        maps, bots, pause_seconds = [WIDE, Map(200, 150)], 20, 1

    game = Game(Shrinking)
    ada = game.join("ada")
    next_round(game)
    assert (ada.tank.alive, game.errors) == (True, 0)
    assert 1 <= len(game.players) == len(game.world.all_tanks()) < 20


@pytest.mark.parametrize(
    ("maps", "cause"),
    [("pit", "must be a list"), ([3], "must be a Map"), (["pit", "nowhere.json"], "no such file")],
)
def test_wrong_maps_are_refused_when_the_game_is_made(maps, cause):
    with pytest.raises(ValueError, match=cause):
        Game(type("Wrong", (Mode,), {"maps": maps}))


def test_a_wait_opens_the_arena_and_outlasts_a_restart():
    game = Game(Trio)
    ada, *_ = [game.join(name) for name in "abc"]
    game.is_open = False
    game.leave(ada)
    game.end_round()
    game.step(61)
    game._update(game._setup, now=True)
    game.step(300)
    assert (game.has_room, game.seconds) == (True, 5)
    assert [player.tank.perks for player in game.players] == [{"shield"}] * 2


def test_a_kill_in_the_hook_that_ends_the_round_is_scored():
    class Sudden(Mode):
        map, bots = SMALL, 0

        def on_time_up(self):
            winner, loser = self.game.players
            loser.kill(by=winner)
            self.game.end_round(winner)

        def on_kill(self, player, by):
            by.score += 1

    game = Game(Sudden)
    ada, _ = game.join("ada"), game.join("bob")
    game.mode.round_seconds = 0.1
    game.step(10)
    assert ada.result["score"] == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_team_set_on_joining_starts_at_its_spawns_and_a_winning_team_is_placed_first(seed):
    class Sides(Mode):
        bots = 0
        map = Map(2000, 900, spawns=[(150, 200, 1), (150, 700, 1), (1850, 200, 2), (1850, 700, 2)])

        def on_join(self, player):
            player.team = len(self.game.players)

    game = Game(Sides, seed=seed)
    red, blue = game.join("red"), game.join("blue")
    assert (red.tank.x, blue.tank.x) == (150, 1850)
    game.step()
    red.team, blue.score = 3, 5
    assert red.tank.x == 150
    game.end_round(3)
    assert (red.result["place"], blue.result["place"]) == (1, 2)
    with pytest.raises(AttributeError, match=r"did you mean player\.tank\.alive"):
        _ = red.alive


def test_a_body_can_be_put_near_a_wall_and_be_changed():
    game = Game(type("Open", (Mode,), {"map": SMALL, "bots": 0}))
    tower = game.add_body("barrel", near=(300, 25), radius=35, hit_points=2)
    assert (tower.x, tower.y) == (300, 40)
    tower.place(300, 200, 50, 0)
    tower.hp, tower.team, tower.look = 9, 2, "gem"
    (inner,) = game.world.all_bodies()
    assert (inner.hp, inner.team, inner.look, inner.radius, inner.vx) == (9, 2, "gem", 35, 50)
    with pytest.raises(ValueError, match="look must be"):
        tower.look = "castle"
    ada = game.join("ada")
    game.shoot(200, 200, 0, by=ada)
    game.step(12)
    tower.team = 1
    assert game.pusher_of(tower) is ada
    game.explode(tower.x, tower.y, damage=9)
    assert (tower.present, game.bodies) == (False, [])
    with pytest.raises(ValueError, match="off the map"):
        game.add_body("ball", near=(-500, 0))


def test_the_first_call_decides_a_round_however_many_kills_would_end_it():
    class Bomb(Mode):
        bots, round_seconds = 200, 0.1

        def on_time_up(self):
            for player in self.game.players:
                player.kill()
            self.game.end_round(self.game.players[0], "bomb")

        def on_kill(self, player, by):
            self.game.end_round(None, "all dead")

    game = Game(Bomb)
    game.step(6)
    assert (game.result["reason"], game.errors) == ("bomb", 0)


def test_a_latecomer_to_a_team_game_without_respawns_moves_no_bot_to_the_other_side():
    class Teams(Mode):
        map, teams, bots, rules = WIDE, 2, 4, Rules(respawn=False)

    game = Game(Teams)
    game.step()
    next(bot for bot in game.players if bot.team == 2).kill()
    assert game.join("ada").team == 1
    assert sorted(player.team for player in game.players if player.tank.alive) == [1, 1, 2]
