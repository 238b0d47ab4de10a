"""`player.watch`: whom a dead player's view follows."""

import json
from itertools import pairwise

import pytest

from support import edited_save
from support.lockstep import Lockstep
from tanksim import Game, Map, Mode, Rules, World
from tanksim._netcode import ViewEncoder
from tanksim.replays import Replay, recording, verify
from tanksim.replays._playback import Playback, map_and_rules_of
from tanksim.server.game.json_protocol import JsonViews

PLACES = {"ada": (500, 500), "near": (800, 500), "bob": (59_000, 500), "far": (59_000, 800)}


class Wide(Mode):
    map, bots, rules, pause_seconds = Map(60_000, 1000), None, Rules(respawn=False), 0.1

    def on_join(self, player):
        player.tank.respawn(*PLACES[player.name], 0)


def started():
    game = Game(Wide)
    ada, _, bob, _ = map(game.join, PLACES)
    return game, ada, bob


def seen_by(tank):
    return sorted((each.x, each.y) for each in ViewEncoder(tank).view({}).tanks)


AT_HOME, AWAY = [PLACES["near"]], [PLACES["bob"], PLACES["far"]]


def test_a_dead_player_sees_what_is_near_the_watched_one_and_stays_where_they_fell():
    game, ada, bob = started()
    game.drop_item("gem", 59_200, 300)
    game.add_body("ball", 59_200, 700)
    ada.watch(bob)
    assert (seen_by(ada.tank), ada.tank.watching) == (AT_HOME, None)
    ada.kill()
    game.step(5)
    game.shoot(58_800, 100, 0)
    assert (seen_by(ada.tank), ada.tank.watching) == (AWAY, bob.tank)
    told = json.loads(JsonViews(game, ada.tank).describe())
    assert [told["me"][key] for key in ("name", "x", "y", "hp")] == ["ada", 500, 500, 0]
    assert [told[key][0]["y"] for key in ("props", "bodies", "bullets")] == [300, 700, 100]
    assert told["props"][0]["x"] == 59_200


@pytest.mark.parametrize(
    "end",
    [
        lambda game, ada, bob: ada.watch(None),
        lambda game, ada, bob: ada.watch(ada),
        lambda game, ada, bob: ada.tank.respawn(500, 500),
        lambda game, ada, bob: (game.leave(bob), game.join("bob")),
        lambda game, ada, bob: (game.leave(bob), ada.watch(bob)),
        lambda game, ada, bob: (game.end_round(), game.step(30)),
    ],
)
def test_watching_ends_and_does_not_return_at_the_next_death(end):
    game, ada, bob = started()
    ada.kill()
    ada.watch(bob)
    end(game, ada, bob)
    ada.kill()
    assert (seen_by(ada.tank), game.errors) == (AT_HOME, 0)


def test_only_a_player_of_the_same_game_can_be_watched():
    _, ada, bob = started()
    for wrong in bob.tank, started()[2]:
        with pytest.raises(ValueError, match="watches must be"):
            ada.watch(wrong)


def test_the_render_state_follows_the_watched_tank_smoothly_and_nothing_seems_to_break():
    world = World(Wide.map, Wide.rules)
    ada, bob = world.add_tank(500, 500), world.add_tank(50_000, 500, 0)
    world.add_item("gem", 700, 500)
    world.add_body("barrel", 500, 700, hit_points=2)
    table = Lockstep(world)
    seat = table.seat(ada, delay_ticks=4)
    bob.drive(throttle=1)
    ada.kill()
    frames = []
    for tick in range(240):
        if tick == 120:
            ada.watch(bob)
        table.tick()
        frames.append(seat.picture())
    assert not any(frame["effects"] for frame in frames)
    followed = [frame["tanks"][int(frame["followed"])] for frame in frames[150:]]
    assert {tank["id"] for tank in followed} == {bob.id}
    for before, after in pairwise(followed):
        assert after["x"] - before["x"] == pytest.approx(world.rules.tank_speed / 60, abs=0.5)
    ada.respawn(500, 500)
    table.tick(9)
    assert seat.picture()["followed"] == 0


def test_watching_is_saved_recorded_and_shown_in_a_replay(tmp_path):
    game, ada, bob = started()
    with recording(game, path := tmp_path / "game.replay"):
        ada.watch(None)
        ada.kill()
        ada.watch(bob)
        game.step(30)
    assert verify(path).ticks == 30
    assert seen_by(World.load(game.world.save()).all_tanks()[0]) == AWAY
    with Replay(path) as replay:
        playback = Playback(replay, *map_and_rules_of(replay))
        playback.seek(20)
        assert seen_by(playback.world.all_tanks()[0]) == AWAY
    with pytest.raises(ValueError, match="another watches is out of range"):
        World.load(edited_save(game.world, lambda _, arrays: arrays["watched.slot"].fill(99)))
