import math

import numpy as np
import pytest

from support import box
from tanksim import Map, Wall, World
from tanksim._netcode import Replica, ViewEncoder


def view_of(tank):
    replica = Replica(tank.world.map.packed)
    replica.receive(ViewEncoder(tank).snapshot(), 0)
    return replica.view({})


@pytest.fixture
def world():
    walls = [box(700, 400, 720, 600), Wall(box(400, 700, 600, 720), stops_bullets=False)]
    return World(Map(4000, 1000, walls))


def test_the_nearest_enemy_is_no_ally_and_is_within_a_players_view(world):
    me = world.add_tank(500, 500, 0, team=1)
    world.add_tank(500, 400, team=1)
    world.add_tank(3000, 500, team=2)
    assert view_of(me).nearest_enemy() is None
    near = world.add_tank(200, 100, team=2)
    world.add_tank(1200, 500)
    view = view_of(me)
    assert view.nearest_enemy().id == near.id
    assert view.distance_to(view.nearest_enemy()) == 500


def test_rays_stop_at_every_wall_and_sight_only_at_high_ones(world):
    view = view_of(world.add_tank(500, 500, 0))
    rays = [view.ray(quarter * math.pi / 2) for quarter in range(4)]
    assert rays == pytest.approx([200, 200, 500, 500], abs=0.01)
    assert view.ray(0, reach=50) == 50
    places = [(690, 500), (800, 500), (500, 900)]
    assert [view.can_see(place) for place in places] == [True, False, True]


def test_a_turn_is_the_short_way_round(world):
    view = view_of(world.add_tank(500, 500, 3))
    assert view.angle_to((500, 0)) == pytest.approx(-math.pi / 2)
    assert view.turn_to((500, 0)) == pytest.approx(1.5 * math.pi - 3, abs=1e-3)
    assert view.turn_to(np.array([500, 0])) == view.turn_to((500, 0))
    assert view.turn_to(2.5) == pytest.approx(-0.5, abs=1e-3)


def test_a_led_shot_hits_a_tank_that_drives_across(world):
    me, runner = world.add_tank(1500, 100, math.pi / 2), world.add_tank(1300, 650, 0)
    encoder = ViewEncoder(me)
    runner.drive(throttle=1)
    for _ in range(20):
        world.step(3)
        view = encoder.view({})
        me.drive(aim=view.aim_at(view.tanks[0]))
    me.drive(fire=True)
    world.step()
    me.drive(fire=False)
    world.step(60)
    assert (me.shots, me.hits) == (1, 1)
