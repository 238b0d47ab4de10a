"""Nothing works through a wall, however thin."""

import math

import pytest

from support import box
from tanksim import Map, Rules, Wall, World

DOWN = math.pi / 2


def divided(thickness, stops_bullets=True, **rules):
    walls = [Wall(box(500, 0, 500 + thickness, 1000), stops_bullets)] if thickness else []
    return World(Map(1000, 1000, walls), Rules(**rules), max_tanks=2)


@pytest.mark.parametrize("stops_bullets", [True, False])
@pytest.mark.parametrize("thickness", [0, 0.5, 4, 20])
def test_an_item_is_taken_only_from_its_own_side(thickness, stops_bullets):
    world = divided(thickness, stops_bullets)
    world.add_tank(521 + thickness, 500, DOWN)
    item = world.add_item("flag", 499, 500)
    world.step(4)
    assert item.present == bool(thickness)


def test_a_nearer_tank_behind_a_wall_does_not_keep_an_item_from_another():
    world = divided(2)
    world.add_tank(523, 500, DOWN)
    further = world.add_tank(460, 500, DOWN)
    world.add_item("flag", 499, 500)
    world.step(4)
    assert [(event.kind, event.tank) for event in world.events] == [("pickup", further)]


@pytest.mark.parametrize(("tank_x", "item_x"), [(470, 500), (30, 0)])
def test_an_item_on_the_face_of_a_wall_or_the_maps_edge_can_be_taken(tank_x, item_x):
    world = divided(4)
    world.add_tank(tank_x, 500, DOWN)
    item = world.add_item("gem", item_x, 500)
    world.step(4)
    assert not item.present


@pytest.mark.parametrize("perk", ["speed", "ricochet", "missile"])
@pytest.mark.parametrize("turret_offset", [-20, 0, 20])
def test_a_barrel_that_pokes_through_a_wall_hits_nothing_behind_it(perk, turret_offset):
    world = divided(1, turret_offset=turret_offset)
    shooter, target = world.add_tank(469.5, 500, 0), world.add_tank(522, 500, DOWN)
    shooter.grant(perk, 9)
    shooter.drive(throttle=1, aim=0, fire=True, lag_ticks=5)
    world.step(120)
    assert shooter.shots > 2
    assert target.hp == world.rules.hit_points


@pytest.mark.parametrize(("stops_bullets", "flying"), [(True, 2), (False, 0)])
def test_bullets_do_not_destroy_each_other_through_a_wall(stops_bullets, flying):
    walls = [Wall(box(500, 400, 502, 600), stops_bullets)]
    world = World(Map(1000, 1000, walls), Rules(bullets_collide=True, reload_seconds=9))
    for x, y, angle in (497, 200, DOWN), (505, 800, -DOWN):
        world.add_tank(x, y, angle).drive(fire=True)
    world.step(25)
    assert world.bullets.alive.sum() == flying
