import math

import pytest

from support import box
from tanksim import Game, Map, Mode, Rules, Zone

FIELD = Map(2000, 1000)
FLAGS = [Zone.circle("flag", 450, 400, 40, team=1), Zone.circle("flag", 1800, 400, 40, team=2)]
NO_BOXES = Rules(wall_density=0, crate_density=0)


def shoot(game, shooter, victim, hits):
    shooter.tank.respawn(300, 300, 0)
    victim.tank.respawn(500, 300, 0)
    victim.tank.grant("shield", 0)
    shooter.tank.drive(aim=0, fire=True)
    while victim.tank.hp > victim.tank.max_hp - hits:
        game.step()
    shooter.tank.drive(fire=False)


def stored_results(game):
    """The name, and whether it is a win, of each result that the server is to store."""
    return [
        (player.name, message["won"])
        for player, message in game.display.outbox
        if message["type"] == "result" and "saved" not in message
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_duellists_who_die_on_one_tick_draw(order):
    game = Game("duel", Map(1200, 800))
    ada, bob = [game.join("ada"), game.join("bob")][::order]
    game.step(200)
    for player, x, y, angle in (ada, 400, 392, 0), (bob, 800, 408, math.pi):
        player.tank.respawn(x, y, angle)
        player.tank.drive(aim=angle, fire=True)
    game.step(120)
    for player in ada, bob:
        assert [player.result[key] for key in ("winner", "place", "score")] == [None, 1, 1]


def test_equal_players_share_a_place_and_the_winner_is_first():
    game = Game("deathmatch", FIELD, bots=0)
    people = [game.join(name) for name in "abcde"]
    for player, score in zip(people, (5, 9, 5, 1, 0), strict=True):
        player.score = score
    game.end_round(people[4])
    assert [player.result["place"] for player in people] == [3, 2, 3, 5, 1]


def test_a_flag_is_not_captured_through_the_wall_of_a_base():
    game = Game("ctf", Map(2000, 800, [box(500, 300, 504, 500)], zones=FLAGS), bots=0)
    red = game.join("red")
    for x in 1800, 530:
        red.tank.respawn(x, 400, math.pi / 2)
        game.step(30)
    assert (len(red.zones), game.team_scores[1]) == (1, 0)
    red.tank.respawn(460, 400, math.pi / 2)
    game.step(10)
    assert game.team_scores[1] == 1


def test_people_are_spread_over_the_teams_again_when_a_round_begins():
    game = Game("ctf", seed=1)
    for person in [game.join(f"p{n}") for n in range(8)][1::2]:
        game.leave(person)
    assert {person.team for person in game.people} == {1}
    game.end_round()
    game.step(9 * 60)
    assert sorted(person.team for person in game.people) == [1, 1, 2, 2]
    assert sorted(player.team for player in game.players) == 4 * [1] + 4 * [2]


def test_someone_who_rejoins_is_as_they_left():
    game = Game("ctf", Map(2000, 1000, zones=FLAGS), bots=0)
    ada, bob = game.join("ada", "A"), game.join("bob", "B")
    shoot(game, ada, bob, 2)
    bob.score = -3
    bob.tank.grant("frozen", 5)
    game.leave(bob)
    game.join("cy", "C")
    back = game.join("bob", "B")
    assert (back.tank.hp, back.tank.perks, back.score, back.team) == (1, {"frozen"}, -3, 2)
    assert (back.tank.x, back.tank.y) == (500, 300)


@pytest.mark.parametrize("in_second_tab", [False, True])
@pytest.mark.parametrize("respawn", [True, False])
def test_the_dead_come_back_no_sooner_by_rejoining(respawn, in_second_tab):
    game = Game("deathmatch", FIELD, Rules(respawn=respawn), bots=0)
    ada, bob = game.join("ada", "A"), game.join("bob", "B")
    shoot(game, ada, bob, 4)
    if not in_second_tab:
        game.leave(bob)
    game.step(60)
    back = game.join("bob", "B")
    game.step(120)
    assert not back.tank.alive
    game.step()
    assert back.tank.alive == respawn
    game.end_round()
    assert back.result["deaths"] == (not in_second_tab)


def test_rejoining_brings_no_second_bonus_and_no_loaded_gun():
    class Generous(Mode):
        map, bots, rules = FIELD, 0, Rules(reload_seconds=5)

        def on_join(self, player):
            player.score += 10
            player.tank.level += 1

    game, shots = Game(Generous), 0
    for _ in range(4):
        ada = game.join("ada", "A")
        assert (ada.score, ada.tank.level) == (10, 2)
        ada.tank.drive(fire=True)
        game.step(30)
        shots += ada.tank.shots
        game.leave(ada)
    assert shots == 1


def test_rejoining_stars_is_no_escape():
    game = Game("stars", seed=1)
    ada = game.join("ada", "A")
    place = ada.tank.x, ada.tank.y
    game.leave(ada)
    back = game.join("ada", "A").tank
    assert (back.x, back.y) == place


def test_a_new_round_forgets_how_people_left():
    game = Game("deathmatch", FIELD, bots=0)
    ada, bob = game.join("ada", "A"), game.join("bob", "B")
    shoot(game, ada, bob, 3)
    game.leave(bob)
    game.end_round()
    game.step(9 * 60)
    assert game.join("bob", "B").tank.hp == 4


def test_stars_gives_back_the_health_and_no_shield_in_another_arena():
    game, other = (Game("stars", FIELD, NO_BOXES, bots=0) for _ in range(2))
    ada = game.join("ada", "A")
    ada.tank.level, ada.tank.hp = 4, 2
    game.leave(ada)
    other.restore(back := other.join("ada", "A"), ada.saved)
    assert (back.tank.level, back.tank.hp, back.tank.perks) == (4, 2, set())
    game.restore(second_tab := game.join("ada", None), back.saved)
    assert second_tab.tank.level == 1


@pytest.mark.parametrize("mode", ["deathmatch", "stars"])
def test_nobody_scores_against_their_own_other_tab(mode):
    game = Game(mode, FIELD, NO_BOXES, bots=0)
    one, two = game.join("ada", "A"), game.join("ada", "A")
    shoot(game, one, two, two.tank.max_hp)
    assert (one.score, game.items, two.name) == (0, [], "ada 2")
    assert (one.counts.kills, one.counts.hits, two.counts.deaths) == (0, 0, 0)
    assert one.counts.shots >= 3


@pytest.mark.parametrize(
    ("teams", "ids", "stored"),
    [
        (0, "A", []),
        (0, "AA", []),
        (0, "AB", [("p0", True), ("p1", False)]),
        (0, "AAB", [("p0", True), ("p2", False)]),
        (2, "AAB", [("p2", False)]),
    ],
)
def test_a_round_with_nobody_or_against_oneself_is_not_stored(teams, ids, stored):
    game = Game(type("Mine", (Mode,), {"map": FIELD, "bots": 0, "teams": teams}))
    first, *_ = [game.join(f"p{n}", id) for n, id in enumerate(ids)]
    game.end_round(first)
    assert stored_results(game) == stored


def test_quitting_a_duel_is_a_loss_but_not_waiting_for_one():
    game = Game("duel")
    game.leave(game.join("cy", "C"))
    _, bob = game.join("ada", "A"), game.join("bob", "B")
    game.leave(bob)
    assert stored_results(game) == [("ada", True), ("bob", False)]


@pytest.mark.parametrize(("hook", "count"), [("on_join", 0), ("on_time_up", 2)])
def test_a_round_that_fails_as_someone_enters_is_in_nobodys_record(hook, count):
    def fail(self, *_):
        assert len(self.game.people) < 2

    game = Game(type("Mine", (Mode,), {"map": FIELD, "round_seconds": 1, hook: fail}))
    game.join("ada", "A"), game.join("bob", "B")
    game.step(60)
    assert (game.errors, [won for _, won in stored_results(game)]) == (1, count * [False])
