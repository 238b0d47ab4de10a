import math

import numpy as np
import pytest

from support import box
from tanksim import Map, Rules, World


def range_with_target(rules=None, **shooter):
    world = World(Map(3000, 900), rules)
    return world, world.add_tank(100, 450, 0, **shooter), world.add_tank(700, 450, 0)


def tap(world, tank, ticks=120):
    tank.drive(fire=True)
    world.step()
    tank.drive(fire=False)
    world.step(ticks)


def test_each_level_has_one_more_hit_point_a_larger_hull_and_less_speed():
    world = World(Map(3000, 900))
    tanks = [world.add_tank(100, 100 * level, 0, level=level) for level in range(1, 7)]
    world.controls.throttle[:] = 1
    world.step(60)
    assert [tank.hp for tank in tanks] == [4, 5, 6, 7, 8, 9]
    assert [tank.vx for tank in tanks] == [220, 209, 198, 187, 176, 165]
    lengths = [np.ptp(np.array(tank.polygon)[:, 0]) for tank in tanks]
    assert lengths == pytest.approx([60, 64.8, 69.6, 74.4, 79.2, 84], abs=0.01)


@pytest.mark.parametrize(("level", "shots"), [(1, 1), (2, 1), (3, 2), (4, 2), (5, 3), (6, 3)])
def test_one_pull_fires_each_barrel_in_a_row_and_every_bullet_does_one_damage(level, shots):
    world, shooter, target = range_with_target(level=level)
    tap(world, shooter)
    assert (shooter.shots, shooter.hits, target.hp) == (shots, shots, 4 - shots)
    assert np.diff([event.tick for event in world.events]).tolist() == [6] * (shots - 1)


def test_a_shield_stops_damage_until_it_runs_out():
    world, shooter, target = range_with_target()
    target.grant("shield", 1.5)
    tap(world, shooter, 88)
    assert (target.hp, target.perks) == (4, {"shield"})
    tap(world, shooter)
    assert (target.hp, target.perks) == (3, set())


def test_every_life_starts_with_the_spawn_shield():
    world, shooter, target = range_with_target(Rules(spawn_shield_seconds=1, hit_points=1))
    tap(world, shooter)
    assert target.alive
    tap(world, shooter, 230)
    assert (target.deaths, target.perks) == (1, {"shield"})


def test_speed_and_rapid_fire():
    world = World(Map(3000, 900))
    tank = world.add_tank(100, 450, 0)
    tank.grant("speed", 5)
    tank.grant("rapid_fire", 5)
    tank.drive(throttle=1, fire=True)
    world.step(120)
    assert (tank.vx, tank.shots) == (308, 10)


def test_a_frozen_tank_only_turns_its_turret():
    world, tank, _ = range_with_target()
    tank.grant("frozen", 1)
    tank.drive(throttle=1, steer=1, aim=1, fire=True)
    world.step(59)
    assert (tank.x, tank.heading, tank.shots, round(tank.turret, 3)) == (100, 0, 0, 1)


@pytest.mark.parametrize("lag_ticks", [0, 21])
def test_a_ricochet_leaves_a_wall_at_the_angle_it_came(lag_ticks):
    world = World(Map(1200, 900, [box(290, 100, 310, 900)]), Rules(turret_rate=1000))
    shooter, target = world.add_tank(100, 200, 0), world.add_tank(500, 200, 0)
    world.step(30)
    shooter.drive(aim=-math.pi / 4, lag_ticks=lag_ticks)
    tap(world, shooter)
    assert target.hp == 4
    shooter.grant("ricochet", 5)
    tap(world, shooter)
    assert target.hp == 3


def test_a_ricochet_bounces_only_so_often_and_never_through_a_wall():
    rules = Rules(ricochets=20, bullet_range=20_000, bullet_speed=5000, reload_seconds=0)
    world = World(Map(900, 900, [[(450, 0), (451, 0), (301, 900), (300, 900)]]), rules)
    tank = world.add_tank(100, 450, 0)
    tank.grant("ricochet", 60)
    for tick in range(2000):
        tank.drive(aim=tick / 7, fire=tick < 1700)
        world.step()
        assert (world.bullets.x < 450.01 - world.bullets.y / 6).all()
    assert not world.bullets.alive.any()


def test_a_missile_locks_on_and_hits_what_a_bullet_misses():
    world = World(Map(3000, 900))
    shooter, target = world.add_tank(100, 450, 0), world.add_tank(800, 650, 0)
    ally = world.add_tank(600, 350, 0, team=1)
    shooter.team = 1
    tap(world, shooter)
    assert target.hp == 4
    shooter.grant("missile", 5)
    tap(world, shooter, 25)
    assert (target.perks, ally.perks) == ({"hunted"}, set())
    world.step(120)
    assert (target.hp, target.perks, world.bullets.alive.any()) == (3, set(), False)


@pytest.mark.parametrize("speed", [300, 900, 6000])
@pytest.mark.parametrize("lags", [(0, 0), (3, 15)])
def test_opposing_bullets_destroy_each_other(speed, lags):
    for gap in range(1000, 1100, 7):
        world = World(Map(3000, 300), Rules(bullets_collide=True, bullet_speed=speed))
        tanks = world.add_tank(100, 150, 0), world.add_tank(100 + gap, 153, math.pi)
        world.step(30)
        for tank, lag in zip(tanks, lags, strict=True):
            tank.drive(fire=True, lag_ticks=lag if speed < 6000 else 0)
        world.step()
        world.controls.fire[:] = False
        world.step(400)
        assert [tank.hp for tank in tanks] == [4, 4]


def test_bullets_that_pass_wide_of_each_other_fly_on():
    world = World(Map(3000, 300), Rules(bullets_collide=True))
    tanks = world.add_tank(100, 150, 0), world.add_tank(900, 165, math.pi)
    tanks[1].drive(fire=True)
    tap(world, tanks[0], 0)
    tanks[1].drive(fire=False)
    world.step(100)
    assert [tank.hp for tank in tanks] == [3, 3]
