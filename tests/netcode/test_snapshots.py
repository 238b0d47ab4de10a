import math
import random
import struct

import numpy as np
import pytest
from msgspec.structs import astuple

from support import edited_save
from support.lockstep import Lockstep
from tanksim import Map, Rules, World
from tanksim._netcode import Replica


def melee(count=80, size=4000, **rules):
    world = World(Map.generate(size, size**2 // 100_000), Rules(**rules), max_tanks=count + 1)
    table = Lockstep(world)
    seat = table.seat(world.add_tank())
    for _ in range(count):
        world.add_tank(bot=True)
    return world, table, seat


def in_view(own, x, y):
    return (np.abs(x - own.x) <= 960 + 160) & (np.abs(y - own.y) <= 540 + 160)


def turn_between(a, b):
    return abs(math.remainder(a - b, math.tau))


def assert_view_is_true(world, seat):
    view, own = seat.view(), seat.tank
    exact = own.x, own.y, own.vx, own.vy, own.heading, own.turret, own.hp, own.kills, world.tick
    assert (*astuple(view.me)[2:9], view.kills, view.tick) == exact
    truth = {t.id: t for t in world.all_tanks() if t != own and t.alive and in_view(own, t.x, t.y)}
    assert {seen.id for seen in view.tanks} == set(truth)
    for seen in view.tanks:
        tank = truth[seen.id]
        assert max(abs(seen.x - tank.x), abs(seen.y - tank.y)) <= 0.125
        assert turn_between(seen.heading, tank.heading) < math.radians(0.36)
        assert turn_between(seen.turret, tank.turret) < math.radians(0.36)
        assert (seen.hp, seen.level, seen.team) == (tank.hp, tank.level, tank.team)
    bullets = world.bullets
    flying = (bullets.x + 1j * bullets.y)[bullets.alive & in_view(own, bullets.x, bullets.y)]
    assert abs(len(view.bullets) - len(flying)) <= 1  # one may end within the rounding
    for seen in view.bullets:
        assert np.abs(bullets.x + 1j * bullets.y - complex(seen.x, seen.y)).min() < 0.3


def test_every_view_equals_the_servers_state():
    world, table, seat = melee()
    seat.replica.drive(throttle=1, steer=0.2, fire=True)
    for _ in range(600):
        table.until_snapshot(seat)
        assert_view_is_true(world, seat)
    assert seat.tank.deaths > 0
    assert struct.unpack_from("<BI", seat.snapshots[-1]) == (2, world.tick)


def test_views_stay_true_when_the_tick_wraps():
    def late(header, arrays):
        header["scalars"]["tick"] = 2**32 - 200

    world = World.load(edited_save(melee()[0], late))
    table = Lockstep(world)
    seat = table.seat(world.all_tanks()[0])
    seat.replica.drive(throttle=1, fire=True)
    for _ in range(200):
        table.until_snapshot(seat)
        assert_view_is_true(world, seat)
    assert seat.tank.shots > 5


def test_a_moving_tank_costs_under_five_bytes_with_everything_counted():
    world = World(Map.generate(5500, 300), max_tanks=200)
    table, chance = Lockstep(world), np.random.default_rng(1)
    seats = [table.seat(world.add_tank()) for _ in range(10)]
    for _ in range(190):
        world.add_tank().drive(throttle=1)
    for tick in range(1200):
        if tick % 60 == 0:
            world.controls.steer[10:] = chance.uniform(-1, 1, 190)
        world.controls.aim[10:] += chance.normal(0.02, 0.03, 190)
        for seat in seats:
            seat.replica.drive(throttle=1, steer=math.sin(tick // 60), aim=tick / 30)
        table.tick()
    counted = table.loop.counters()
    assert counted["snapshot_bytes"] / counted["tanks_seen"] < 5


def test_a_tank_that_leaves_while_snapshots_are_skipped_is_no_ghost():
    world = World(Map(1000, 600))
    table, leaver = Lockstep(world), world.add_tank(500, 300)
    seat = table.seat(world.add_tank(100, 100))
    table.tick(10)
    seat.reading = False
    table.tick(10)
    world.remove_tank(leaver)
    heir = world.add_tank(500, 300)
    table.tick(100)
    seat.reading = True
    table.tick(6)
    assert table.loop.counters()["snapshots_skipped"] > 30
    assert [tank.id for tank in seat.view().tanks] == [heir.id]


def test_views_are_true_again_after_any_skip():
    world, table, seat = melee(120, 2500)
    chance = random.Random(1)
    for _ in range(40):
        seat.reading = False
        table.tick(chance.randrange(1, 200))
        seat.reading = True
        table.tick(12)
        table.until_snapshot(seat)
        assert_view_is_true(world, seat)


def test_in_an_overfull_view_the_nearest_come_first_and_one_packet_holds_them():
    world = World(Map(2000, 1300), Rules(hit_points=200, reload_seconds=0.1), max_tanks=301)
    own = world.add_tank(1000, 650)
    others = [world.add_tank() for _ in range(300)]
    world.controls.fire[1:] = True
    world.step(60)
    table = Lockstep(world)
    seat = table.seat(own)
    nearest = [t.id for t in sorted(others, key=lambda t: math.dist((t.x, t.y), (1000, 650)))]
    table.until_snapshot(seat)
    first = [tank.id for tank in seat.view().tanks]
    assert first == nearest[: len(first)]
    assert len(first) > 10
    assert seat.view().bullets
    table.tick(60)
    assert {tank.id for tank in seat.view().tanks} == set(nearest[:127])
    assert max(map(len, seat.snapshots)) in range(1150, 1201)
    assert min(table.loop.counters()[name] for name in ("crowded_out", "deferred")) > 0


def test_updates_that_overflow_a_packet_are_made_good():
    rules = Rules(tank_speed=2000, tank_acceleration=1e5, turn_rate=12, snapshot_rate=5)
    world = World(Map(2000, 1300), rules, max_tanks=128)
    table, chance = Lockstep(world), np.random.default_rng(1)
    seat = table.seat(world.add_tank(1000, 650))
    others = [world.add_tank() for _ in range(127)]
    for tick in range(600):
        others[tick % 127].level = 1 + tick % 5
        for view in world.controls.throttle, world.controls.steer, world.controls.aim:
            view[1:] = chance.uniform(-3, 3, 127) if tick % 12 == 0 else view[1:]
        table.tick()
    world.controls.throttle[:] = world.controls.steer[:] = 0
    table.tick(120)
    table.until_snapshot(seat)
    assert max(map(len, seat.snapshots)) <= 1200
    assert_view_is_true(world, seat)


def test_a_damaged_snapshot_is_refused_or_harmless():
    world, table, seat = melee(40, 2000)
    table.tick(60)
    chance, refused = random.Random(1), 0
    for _ in range(1500):
        replica, cut = Replica(world.map.packed), chance.randrange(len(seat.snapshots))
        damaged = bytearray(seat.snapshots[cut])
        for _ in range(chance.randrange(1, 4)):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        try:
            for number, snapshot in enumerate(seat.snapshots):
                replica.take_input(number / 20)
                replica.receive(bytes(damaged) if number == cut else snapshot, number / 20)
                replica.render_state_at(number / 20)
        except ValueError:
            refused += 1
    assert refused > 500


@pytest.mark.parametrize("data", [b"", b"\x02", b"\x03" + bytes(200), bytes(1201), b"\xff" * 900])
def test_what_is_not_a_snapshot_is_refused(data):
    with pytest.raises(ValueError, match="damaged"):
        Replica(Map(100, 100).packed).receive(data, 0)


@pytest.mark.parametrize("wild", [math.nan, math.inf, -1e30])
def test_a_wild_number_anywhere_in_a_packed_map_is_refused(wild):
    packed = Map(100, 100, walls=[[(10, 10), (20, 10), (20, 20)]]).packed
    for offset in [*range(12, 28, 4), *range(36, len(packed), 4)]:
        with pytest.raises(ValueError, match="damaged"):
            Replica(packed[:offset] + struct.pack("<f", wild) + packed[offset + 4 :])


@pytest.mark.parametrize("wild", [math.nan, math.inf, -1e30, -2e8, -1, 2e8])
@pytest.mark.parametrize("rule", ["tank_speed", "view_width"])  # in a kit, and in the rules
def test_a_wild_number_in_the_rules_of_a_snapshot_is_refused(wild, rule):
    world, table, seat = melee(2, **{rule: 523.5})
    table.tick(3)
    bits = int.from_bytes(seat.snapshots[0], "little")
    speed, changed = (int.from_bytes(struct.pack("<f", n), "little") for n in (523.5, wild))
    shift = next(n for n in range(2000) if (bits >> n) % 2**32 == speed)
    forged = (bits ^ (speed ^ changed) << shift).to_bytes(len(seat.snapshots[0]), "little")
    with pytest.raises(ValueError, match="damaged"):
        Replica(world.map.packed).receive(forged, 0)
