import math
import random
from itertools import pairwise

import pytest

from support import box
from support.lockstep import Lockstep
from tanksim import Map, Rules, World

FLASH, WALL_IMPACT, TANK_IMPACT, EXPLOSION = range(4)


def settled(world, tank, delay_ticks=5):
    table = Lockstep(world)
    seat = table.seat(tank, delay_ticks)
    table.tick(2 * world.rules.tick_rate)
    return table, seat


def frames(table, seat, count):
    for _ in range(count):
        table.tick()
        yield seat.picture()


def steps(pictures, row):
    places = [(picture["tanks"][row]["x"], picture["tanks"][row]["y"]) for picture in pictures]
    return [math.dist(*pair) for pair in pairwise(places)]


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules(tick_rate=20, tank_speed=900, turn_rate=6, reload_seconds=0.1),
        Rules(tick_rate=144, snapshot_rate=60, reverse_share=0.2, turret_rate=1),
    ],
)
def test_alone_among_walls_prediction_is_never_corrected(rules):
    world, chance = World(Map.generate(1500, 60), rules), random.Random(1)
    table, seat = settled(world, tank := world.add_tank(level=3))
    for tick in range(4000):
        if chance.random() < 0.1:
            seat.replica.drive(chance.uniform(-1, 2), chance.choice([-1, 0, 1]))
        seat.replica.drive(aim=tick / 37, fire=chance.random() < 0.05)
        table.tick()
    assert (seat.picture()["corrections"], seat.picture()["late_inputs"]) == (0, 0)
    assert tank.shots > 20


def test_a_key_moves_the_tank_and_a_shot_appears_in_the_next_frame():
    world = World(Map(3000, 300))
    table, seat = settled(world, tank := world.add_tank(100, 150, 0))
    seat.picture()
    seat.replica.drive(throttle=1, fire=True)
    (picture,) = frames(table, seat, 1)
    assert picture["tanks"][0]["x"] > tank.x == 100
    assert [effect["kind"] for effect in picture["effects"]] == [FLASH]
    assert len(picture["bullets"]) == 1


@pytest.mark.parametrize("max_lag_seconds", [0.35, 0])
def test_an_own_shot_is_drawn_once_and_flies_smoothly_to_its_target(max_lag_seconds):
    world = World(Map(3000, 300), Rules(max_lag_seconds=max_lag_seconds))
    world.add_tank(900, 150, 0)
    table, seat = settled(world, world.add_tank(100, 150, 0))
    seat.picture()
    seat.replica.drive(fire=True)
    seat.replica.drive(fire=False)
    pictures = list(frames(table, seat, 90))
    effects = [(effect["kind"], effect["x"]) for p in pictures for effect in p["effects"]]
    assert effects == [(FLASH, 144), (TANK_IMPACT, pytest.approx(870, abs=0.3))]
    xs = [bullet["x"] for picture in pictures for bullet in picture["bullets"]]
    assert all(b - a == pytest.approx(15, abs=1) for a, b in pairwise(xs[1:]))


def test_prediction_stops_at_another_tank():
    world = World(Map(900, 300, [box(530, 0, 600, 300)]))
    world.add_tank(500, 150, 0)
    table, seat = settled(world, world.add_tank(100, 150, 0))
    seat.replica.drive(throttle=1)
    assert max(picture["tanks"][0]["x"] for picture in frames(table, seat, 240)) < 443


def test_a_correction_is_counted_and_faded_out():
    world = World(Map(3000, 600))
    table, seat = settled(world, tank := world.add_tank(300, 300, 0))
    world.add_tank(300, 305, 0)  # which shoves our tank aside before the client can know
    pictures = list(frames(table, seat, 90))
    assert pictures[-1]["corrections"] > 0
    assert pictures[-1]["tanks"][0]["y"] == pytest.approx(tank.y, abs=0.1)
    assert 300 - tank.y > 15
    assert max(steps(pictures, 0)) < 4


@pytest.mark.parametrize("burst_ticks", [1, 20])
def test_inputs_held_up_into_bursts_leave_prediction_in_agreement(burst_ticks):
    world = World(Map(9000, 3000))
    table, seat = settled(world, tank := world.add_tank(100, 1500, 0))
    for tick in range(600):
        seat.delivering = tick % burst_ticks == 0
        seat.replica.drive(throttle=1, steer=math.sin(tick / 20) / 4)
        table.tick()
        assert math.hypot(tank.vx, tank.vy) < 220.1
    seat.delivering = True
    seat.replica.drive(throttle=0, steer=0)
    own = list(frames(table, seat, 120))[-1]["tanks"][0]
    assert (own["x"], own["y"]) == (tank.x, tank.y)


def test_the_motion_is_the_same_at_any_frame_rate():
    def path(frames_a_second):
        world = World(Map.generate(1500, 40))
        world.add_tank(bot=True, team=1)
        table, seat = settled(world, world.add_tank(team=1))
        places = []
        for tick in range(240):
            if tick % 40 == 0:
                seat.replica.drive(throttle=1, steer=(-1) ** (tick // 40))
            table.tick()
            for quarter in range(4):
                if (4 * tick + quarter) % (240 // frames_a_second) == 0:
                    tanks = seat.picture(quarter / 4)["tanks"]
                    is_shared = tick % 2 == quarter == 0
                    places += [tank[axis] for tank in tanks for axis in "xy" if is_shared]
        return places

    assert path(30) == pytest.approx(path(60), abs=0.3)
    assert path(240) == pytest.approx(path(60), abs=0.3)


def convoy():
    world = World(Map(9000, 600))
    world.add_tank(100, 100, 0).drive(throttle=1)
    table, seat = settled(world, world.add_tank(900, 400, 0))
    return table, seat


def test_others_move_smoothly_between_snapshots():
    assert steps(frames(*convoy(), 120), 1) == pytest.approx([220 / 60] * 119, abs=0.25)


def test_without_snapshots_others_drive_on_only_briefly():
    table, seat = convoy()
    last_told = seat.view().tanks[0].x
    seat.delivering = False
    *_, picture = frames(table, seat, 120)
    assert picture["tanks"][1]["x"] - last_told == pytest.approx(220 * 0.15, abs=1)


def test_the_delay_grows_with_jitter_and_shrinks_again():
    table, seat = convoy()
    calm = seat.picture()["delay_ms"] + seat.picture()["lead_ms"]
    for tick in range(300):
        seat.delivering = tick % 8 == 0
        table.tick()
    assert seat.picture()["delay_ms"] + seat.picture()["lead_ms"] > calm + 80
    seat.delivering = True
    *_, picture = frames(table, seat, 900)
    assert picture["delay_ms"] + picture["lead_ms"] == pytest.approx(calm, abs=10)


@pytest.mark.parametrize("victim_row", [0, 1])
def test_no_frame_lies_between_a_death_and_the_respawn(victim_row):
    game_map = Map(1000, 600, spawns=[(800, 500)])
    world = World(game_map, Rules(hit_points=1, respawn_seconds=0))
    shooter, victim = world.add_tank(100, 100, 0), world.add_tank(300, 100, 0)
    table, seat = settled(world, shooter if victim_row else victim)
    (seat.replica if victim_row else shooter).drive(fire=True)
    tanks = [picture["tanks"][victim_row] for picture in frames(table, seat, 90)]
    assert {(tank["x"], tank["y"]) for tank in tanks} == {(300, 100), (800, 500)}


def test_a_death_is_one_explosion():
    world = World(Map(1000, 600), Rules(hit_points=1))
    world.add_tank(300, 100, 0)
    table, seat = settled(world, world.add_tank(100, 100, 0))
    seat.replica.drive(fire=True)
    kinds = [
        effect["kind"] for picture in frames(table, seat, 120) for effect in picture["effects"]
    ]
    assert kinds.count(EXPLOSION) == 1


def test_after_two_minutes_without_a_frame_there_is_no_burst_and_the_view_is_right():
    world = World(Map(1000, 600), Rules(hit_points=200))
    other = world.add_tank(700, 300)
    other.drive(throttle=1, steer=0.7, fire=True)
    table, seat = settled(world, world.add_tank(100, 100, 0))
    before = len(seat.sent)
    table.tick(120 * 60)
    (picture,) = frames(table, seat, 1)
    assert len(seat.sent) - before < 5 * 120
    assert len(picture["effects"]) < 6
    assert math.dist((picture["tanks"][1]["x"], picture["tanks"][1]["y"]), (other.x, other.y)) < 45
