import math
import random
from contextlib import suppress

import numpy as np
import pytest

from support import run, sealed
from support.forgery import Forgery
from support.kits import BOSS, SNIPER, add_random_body, random_kit, random_weapon
from tanksim import Game, Map, Rules, Tank, World, WorldBody, Zone
from tanksim._netcode import ViewEncoder
from tanksim._world import save as saved_world
from tanksim._world.zones import ZoneCommands
from tanksim.replays import Replay, _recorder, _verify, verify
from tanksim.replays._playback import Playback, map_and_rules_of

READ_ONLY = {"all_tanks", "all_props", "raycast", "statistics", "checksum", "save", "load"}
READ_ONLY |= {"all_bodies", "zone_outline"}
NOT_COMMANDS = READ_ONLY | {"is_clear", "step", "timed_step", "raise_only", "drive"}
OF_A_BODY = {"place": "place_body", "remove": "remove_body", "attract": "attract"}


def give_every_command(game):
    world, chance = game.world, game.random
    tank, x, y = chance.choice(world.all_tanks()), chance.uniform(0, 2000), np.float32(700.25)
    commands = [
        lambda: world.remove_tank(world.add_tank(level=np.int64(3), team=2)),
        lambda: game.add_bot(3),
        lambda: game.join("ada").tank.drive(1, 0.3, 2.0, True, lag_ticks=9),
        lambda: game.leave(chance.choice(game.players)),
        lambda: world.add_item("gem", x, y, seconds=1.5, barred_team=1),
        lambda: world.add_box("crate", x, y, 0.4),
        lambda: world.add_box("wall"),
        lambda: [world.remove_prop(prop) for prop in world.all_props()[:1]],
        lambda: world.add_zone(Zone.circle("hill", x, y, 300)),
        lambda: [world.move_zone(z, Zone.circle("", y, x, 99), x / 500) for z in game.zones[:1]],
        lambda: [world.remove_zone(zone) for zone in game.zones[-1:]],
        lambda: setattr(tank, "kit", chance.choice([None, random_kit(chance)])),
        lambda: tank.damage(np.int64(2), chance.choice([None, *world.all_tanks()])),
        lambda: tank.kill(chance.choice(world.all_tanks())),
        lambda: tank.watch(chance.choice([None, *world.all_tanks()])),
        lambda: world.explode(x, y, np.float32(300.1), 2, tank),
        lambda: world.shoot(x, y, x, chance.choice([None, random_weapon(chance)]), tank),
        lambda: add_random_body(world, chance),
        lambda: world.add_body("mine", x, y, solid=False),
        lambda: [body.remove() for body in world.all_bodies()[:1]],
        lambda: [body.attract(tank, (x, y)) for body in world.all_bodies()[-1:]],
        world.clear_zones,
        world.clear_bullets,
        lambda: tank.grant(chance.choice(["missile", "ricochet", "speed"]), np.float64(2)),
        tank.heal,
        tank.clear_counts,
        lambda: tank.respawn(x, y, 1),
        lambda: tank.respawn(near=iter([x, y])),
        lambda: tank.show_carrying("flag", 1),
        lambda: setattr(tank, chance.choice(["score", "team", "level"]), chance.randint(1, 6)),
        lambda: setattr(tank, "goal", np.array([x, y])),
        lambda: world.controls.steer.fill(chance.choice([0.5, np.nan])),
    ]
    with suppress(ValueError):
        chance.choice(commands)()


def test_every_command_of_a_world_is_replayed(record):
    game = Game("deathmatch", rules=Rules(wall_density=5, crate_density=5), bots=12)
    path = record(20, give_every_command, game)
    assert verify(path).checksum == f"{game.world.checksum():016x}"
    with Replay(path) as replay:
        given = {c[1] for i in range(len(replay)) for c in replay.stretch(i).notes.commands}
    kinds = World, ZoneCommands, Tank
    methods = {n for kind in kinds for n, v in vars(kind).items() if callable(v)}
    assert {n for n, v in vars(WorldBody).items() if callable(v) and n[0] != "_"} == {*OF_A_BODY}
    others = {"set", "set_kit", *OF_A_BODY.values()}
    assert given == {name for name in methods if name[0] != "_"} - NOT_COMMANDS | others


def test_a_replay_shows_kits_bodies_and_moving_zones_wherever_it_is_sought(record):
    game, seen = Game("deathmatch", Map(900, 900), Rules(view_height=2000), bots=3), {}
    boss, sniper, _ = game.world.all_tanks()
    zone, ball = game.add_zone(Zone.circle("safe", 450, 450, 400)), game.add_body("ball", drag=0)

    def described(tank):
        view = ViewEncoder(tank).view({})
        kits = {each.id: each.kit for each in (view.me, *view.tanks)}
        bodies = [(b.id, b.look, b.x, b.y, b.radius) for b in view.bodies]
        return kits, bodies, sorted(round(math.hypot(b.vx, b.vy)) for b in view.bullets)

    def meddle(game):
        if game.world.tick == 30:
            boss.kit, sniper.kit = BOSS, SNIPER
            ball.place(ball.x, ball.y, 300, 200)
            game.move_zone(zone, Zone.circle("safe", 450, 450, 100), seconds=20)
        seen[game.world.tick] = described(boss)

    with Replay(record(7, meddle, game)) as replay:
        playback = Playback(replay, *map_and_rules_of(replay))
        for tick in 300, 21, 150, 33, 411:
            display = playback.seek(tick)[0]
            assert described(playback.world.all_tanks()[0]) == seen[tick]
    move = display["zones"][0]["move"]
    assert move["tick"] + move["ticks"] == 30 + 1200


def test_verify_names_the_first_tick_that_differs(record):
    def heal_unseen(game):
        if game.world.tick == 200:
            game.world._arrays["tanks"]["hp"][0] = 99

    with pytest.raises(ValueError, match=r"first differs at tick 201$"):
        verify(record(meddle=heal_unseen))


def test_any_changed_byte_is_refused(record):
    path = record(3)
    whole = path.read_bytes()
    for place in [*range(60), *random.Random(1).sample(range(len(whole)), 150), len(whole) - 1]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 2]) + whole[place + 1 :])
        with pytest.raises(ValueError, match=r"is damaged|not a tanksim replay|format version 0"):
            verify(path)


@pytest.mark.parametrize("action", ["verify", "watch"])
def test_a_file_of_another_kind_gets_one_clear_message(tmp_path, action):
    (tmp_path / "world").write_bytes(World(Map(500, 500)).save())
    done = run("replay", action, "world", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, "Error: world: it is not a tanksim replay\n")


def test_a_file_that_was_cut_short_plays_up_to_the_cut(record):
    path = record(7)
    whole = path.read_bytes()
    assert verify(path).is_whole
    for left in whole[:-10], whole[: whole.rindex(b"\x28\xb5\x2f\xfd") - 16] + bytes(5000):
        path.write_bytes(left)
        verdict = verify(path)
        assert (verdict.ticks, verdict.is_whole) == (360, False)


def test_another_release_can_watch_a_file_but_refuses_to_verify_it(record, monkeypatch):
    monkeypatch.setattr(_recorder, "RELEASE", "0.0.7")
    monkeypatch.setattr(saved_world, "save", lambda world, with_map: b"other physics")
    path = record()
    with pytest.raises(ValueError, match=r"version 0\.0\.7"):
        verify(path)
    with Replay(path) as replay:
        playback = Playback(replay, *map_and_rules_of(replay))
        playback.seek(300)
        assert len(playback.world.all_tanks()) == 10


@pytest.mark.parametrize("zone_name", ["hill", "half a pair \ud800"])
def test_a_recording_that_begins_in_mid_game_verifies(record, zone_name):
    game = Game("ctf", seed=1, bots=12)
    game.step(900)
    game.add_zone(Zone.circle(zone_name, 500, 500, 90))
    assert game.world.statistics().shots
    assert verify(record(3, game=game)).checksum == f"{game.world.checksum():016x}"


def test_a_starting_world_is_checked_before_it_is_stepped(record, monkeypatch):
    def with_a_wild_slot(world, with_map):
        slots = world._arrays["tank_slots"]
        kept, slots[0] = slots[0].copy(), 10**6
        data, slots[0] = dump(world), kept
        return data

    dump = saved_world.save
    for forged, cause in (
        (with_a_wild_slot, "a slot of the tanks is out of range"),
        (lambda world, with_map: sealed(dump(world)[:-5]), "arrays have the wrong size"),
    ):
        monkeypatch.setattr(saved_world, "save", forged)
        with pytest.raises(ValueError, match=cause):
            verify(record(1))


def test_a_file_can_call_nothing_but_the_listed_commands():
    world = World(Map(500, 500))
    tank = world.add_tank()
    for name, arguments in ("__reduce__", {}), ("step", {}), ("drive", {"tank": tank.id}):
        with pytest.raises(ValueError, match="is not valid"):
            _verify._Rerun(world)._obey(name, arguments)


def test_a_frame_shows_what_a_player_saw_wherever_it_is_sought_from(record):
    def seen_by(tank):
        encoder = ViewEncoder(tank)
        view = [encoder.view({}) for _ in range(3)][-1]  # what does not fit one snapshot follows
        tanks = sorted((t.id, t.x, t.y, t.hp, t.level) for t in view.tanks)
        return tanks, sorted(view.bullets), sorted(view.props), view.score, view.kills

    def look(game):
        if game.world.tick % 33 == 0:
            seen[game.world.tick] = seen_by(game.world.all_tanks()[0])

    seen, game = {}, Game("stars", Map(1500, 900), seed=2, bots=12)
    with Replay(record(12, look, game)) as replay:
        jumping, playing = (Playback(replay, *map_and_rules_of(replay)) for _ in range(2))
        playing.seek(0)
        for tick, back in zip(seen, reversed(seen), strict=True):
            playing.advance(tick)
            jumping.seek(back)
            assert seen_by(playing.world.all_tanks()[0]) == seen[tick]
            assert seen_by(jumping.world.all_tanks()[0]) == seen[back]
    assert all(any(view[part] for view in seen.values()) for part in range(3))


def test_forged_tables_are_refused_or_shown_without_a_crash(tmp_path):
    forgery, chance = Forgery(tmp_path / "forged.replay"), random.Random(1)
    assert forgery.watch_and_verify(forgery.tables)
    verdicts = set()
    for _ in range(150):
        tables = bytearray(forgery.tables)
        for _ in range(chance.choice([1, 3, 30])):
            tables[chance.randrange(len(tables))] = chance.randrange(256)
        verdicts.add(forgery.watch_and_verify(bytes(tables)))
    assert False in verdicts
