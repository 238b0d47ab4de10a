import json
import math

import pytest

from support import box
from support.kits import BOSS
from tanksim import Game, Map, Mode, Rules, Weapon, Zone
from tanksim._netcode import Replica, ViewEncoder
from tanksim.client._hud_state import HudState
from tanksim.server.game.json_protocol import JsonViews


class Logged(Mode):
    map = Map(4000, 1000)
    rules = Rules(respawn=False)
    bots = None
    pause_seconds = 0.5

    def on_start(self):
        self.log = []

    def on_hit(self, player, by):
        self.log.append(("hit", player, by))

    def on_kill(self, player, by):
        self.log.append(("kill", player, by))

    def on_enter(self, player, zone):
        self.log.append(("enter", player, zone))

    def on_exit(self, player, zone):
        self.log.append(("exit", player, zone))

    def on_touch(self, player, body):
        self.log.append(("touch", player, body))

    def on_destroy(self, body, by):
        self.log.append(("destroy", body, by))

    def on_body_enter(self, body, zone):
        self.log.append(("body_enter", body, zone))


def started(mode=Logged):
    game = Game(mode)
    ada, bob = game.join("ada"), game.join("bob")
    ada.tank.respawn(200, 200, 0)
    bob.tank.respawn(200, 800, 0)
    game.take_news()
    return game, ada, bob


def test_damage_reaches_the_hooks_the_feed_and_the_counts():
    game, ada, bob = started()
    ada.damage(3, by=bob)
    game.after(0, ada.damage, 3, bob)
    game.after(0, bob.kill)
    game.step(2)
    assert game.mode.log == [
        *[("hit", ada, bob)] * 2,
        ("kill", ada, bob),
        ("hit", bob, None),
        ("kill", bob, None),
    ]
    assert game.take_news()["feed"] == [(bob.tank.id, ada.tank.id), (0, bob.tank.id)]
    assert (bob.counts.kills, ada.counts.deaths) == (1, 1)


def test_a_kill_from_python_scores_in_a_deathmatch_unless_it_is_ones_own():
    game = Game("deathmatch", bots=0)
    ada, bob = game.join("ada"), game.join("bob")
    ada.kill(by=bob)
    bob.kill(by=bob)
    assert (ada.score, bob.score) == (0, 1)


def test_a_long_chain_of_barrels_goes_off_in_one_tick_without_nesting():
    class Chain(Logged):
        def on_destroy(self, body, by):
            self.game.explode(body.x, body.y, radius=15, damage=1, by=by)

    game, ada, bob = started(Chain)
    bob.tank.respawn(3935, 800, 0)
    for y in 600, 800:
        for x in range(300, 3901, 12):
            game.add_body("barrel", x, y, radius=5, fixed=True, hit_points=1)
    for y in range(612, 800, 12):
        game.add_body("barrel", 300, y, radius=5, fixed=True, hit_points=1)
    game.shoot(3900, 500, math.pi / 2, Weapon(), by=ada)
    game.step(10)
    assert (game.errors, game.bodies, game.mode.log) == (0, [], [("hit", bob, ada)])


def test_a_mine_explodes_under_the_first_tank_that_touches_it():
    class Mines(Logged):
        def on_touch(self, player, body):
            body.remove()
            self.game.explode(body.x, body.y, 100, 9, by=body.owner)

    game, ada, bob = started(Mines)
    game.add_body("mine", 400, 200, radius=12, fixed=True, solid=False).owner = bob
    ada.tank.drive(throttle=1)
    game.step(90)
    assert game.mode.log == [("hit", ada, bob), ("kill", ada, bob)]


def test_a_ball_is_touched_enters_a_goal_and_knows_who_pushed_it():
    game, ada, _ = started()
    ball, goal = game.add_body("ball", 300, 200), game.add_zone(Zone("goal", box(450, 0, 900, 400)))
    game.marked = [ball]
    ada.tank.drive(throttle=1)
    game.step(60)
    assert game.mode.log == [("touch", ada, ball), ("body_enter", ball, goal)]
    assert game.pusher_of(ball) is ada
    assert game.take_news()["markers"] == [["ball", 0, round(ball.x), 200]]
    ball.place(1000, 500)
    assert (ball.x, ball.y, ball.vx, game.pusher_of(ball)) == (1000, 500, 0, None)


def test_bots_play_football():
    class Football(Mode):
        map = Map(2400, 1400)
        teams, bots = 2, 4

        def on_start(self):
            self.ball = self.game.add_body("ball", 1200, 700, bounce=0.8)
            for team, x in (1, 2250), (2, 0):
                self.game.add_zone(Zone("goal", box(x, 450, x + 150, 950), team))

        def on_join(self, player):
            player.chase(self.ball, to=(2400 if player.team == 1 else 0, 700))

        def on_body_enter(self, body, zone):
            self.game.team_scores[zone.team] += 1
            body.place(1200, 700)

    game = Game(Football, seed=1)
    game.step(60 * 180)
    assert min(game.team_scores.values()) >= 2


def test_a_moved_zone_stays_the_same_zone_and_a_removed_one_is_exited():
    game, ada, bob = started()
    zone = game.add_zone(Zone.circle("safe", 200, 200, 150))
    game.move_zone(zone, Zone.circle("safe", 200, 800, 100), seconds=2)
    game.step(150)
    assert (game.zones, game.players_in(zone)) == ([zone], [bob])
    assert game.zone_now(zone).centre == pytest.approx((200, 800))
    game.remove_zone(zone)
    assert [row[:2] for row in game.mode.log] == [
        ("enter", ada),
        ("exit", ada),
        ("enter", bob),
        ("exit", bob),
    ]
    assert game.take_news()["zones"] == game.zones == bob.zones == []


def test_clients_that_hear_of_a_move_at_its_start_or_half_way_see_the_same_zone():
    game, ada, _ = started()
    zone = game.add_zone(Zone.circle("safe", 1000, 500, 400))
    game.move_zone(zone, Zone.circle("safe", 3000, 500, 100), seconds=10)
    early, late = HudState(), HudState()
    early.read(game.take_news())
    game.step(200)
    late.read(game.whole_display())
    game.step(100)
    replica = Replica(game.map.packed)
    replica.receive(ViewEncoder(ada.tank).snapshot(), 0)
    for client in early, late:
        assert client.view(replica).zones[0].centre == pytest.approx((2000, 500), abs=1)


def test_a_new_round_has_no_kits_and_no_bodies():
    game, ada, _ = started()
    ada.tank.kit, ball = BOSS, game.add_body("ball")
    game.world.add_body("mine")
    game.end_round()
    game.step(60)
    assert (game.round, ada.tank.kit, ada.tank.hp) == (2, None, 4)
    assert game.bodies == game.world.all_bodies() == []
    assert not ball.present


def test_the_json_protocol_has_kits_and_bodies():
    game, ada, _ = started()
    ada.tank.kit = BOSS
    barrel = game.add_body("barrel", 500, 300, radius=25, fixed=True, hit_points=2)
    view = json.loads(JsonViews(game, ada.tank).describe())
    assert view["me"]["kit"]["weapon"]["blast_radius"] == 150
    assert view["tanks"][0]["kit"]["hit_points"] == 4
    expected = {"id": barrel.id, "look": "barrel", "x": 500, "radius": 25, "hp": 2, "fixed": True}
    assert view["bodies"][0].items() >= expected.items()


def removed(game):
    (body := game.add_body("ball")).remove()
    return body


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda game, ada: ada.damage(-1), "amount must be"),
        (lambda game, ada: ada.damage(math.nan), "amount must be"),
        (lambda game, ada: ada.damage(1, by=ada.tank), "by must be of type Player"),
        (lambda game, ada: ada.kill(by=started()[1]), "of this world"),
        (lambda game, ada: game.explode(math.inf, 0), "x must be"),
        (lambda game, ada: game.explode(0, 0, radius=1e9), "radius must be"),
        (lambda game, ada: game.shoot(9, 9, 0, BOSS), "must be a Weapon"),
        (lambda game, ada: game.shoot(-9, 9, 0), "off the map"),
        (lambda game, ada: game.shoot(9, 9, None), "angle must be"),
        (lambda game, ada: removed(game).place(500, 500), "no longer"),
        (lambda game, ada: game.add_body("ball").place(500, 500, math.nan), "vx must be"),
        (lambda game, ada: ada.chase(removed(game)), "no longer"),
        (lambda game, ada: ada.chase(started()[0].add_body("ball")), "this body's world"),
        (lambda game, ada: ada.chase(game.add_body("ball"), to=7), "to must be"),
        (lambda game, ada: game.remove_zone("safe"), "not one of the zones"),
        (lambda game, ada: game.move_zone(Zone.circle("a", 9, 9, 9), None), "to must be"),
    ],
)
def test_a_bad_command_is_refused_at_the_modes_own_line(mistake, cause):
    game, ada, _ = started()
    with pytest.raises(ValueError, match=cause):
        mistake(game, ada)
