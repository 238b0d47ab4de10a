import random
from itertools import pairwise

import pytest

from support.lockstep import Lockstep
from tanksim import Map, Rules, World

GROWING = Rules(wall_density=12, crate_density=4, growth_seconds=40)


def driving(world, ticks, tank, meddle=lambda tick: None):
    table, chance = Lockstep(world), random.Random(2)
    seat = table.seat(tank, delay_ticks=5)
    table.tick(120)
    for tick in range(ticks):
        if tick % 25 == 0:
            seat.replica.drive(throttle=1, steer=chance.choice([-1, 0, 0, 0, 1]), aim=tick / 50)
        meddle(tick)
        table.tick()
    table.until_snapshot(seat)
    return seat


def test_walls_that_appear_in_play_cost_prediction_nothing():
    world, slowed = World(Map(3000, 3000), GROWING), []
    tank = world.add_tank()
    seat = driving(world, 12_000, tank, lambda _: slowed.append(tank.vx**2 + tank.vy**2 < 200**2))
    assert seat.picture()["corrections"] == 0
    assert sum(slowed) > 1000
    seen = {(prop.look, prop.x, prop.y, prop.angle) for prop in seat.view().props}
    assert seen <= {(prop.look, prop.x, prop.y, prop.angle) for prop in world.all_props()}
    assert len(seen) > 10


@pytest.mark.parametrize("change", ["speed", "rapid_fire", "frozen", "shield", "level"])
def test_a_pickup_or_a_new_level_costs_at_most_one_correction_with_its_ending(change):
    world = World(Map.generate(2000, 40))
    tank = world.add_tank()

    def meddle(tick):
        if tick % 400 == 100 and change == "level":
            tank.level += 1
        elif tick % 400 == 100:
            tank.grant(change, 2.5)

    assert driving(world, 2000, tank, meddle).picture()["corrections"] <= 5


def test_a_client_sees_perks_loads_items_and_a_missiles_whole_curve():
    world = World(Map(1500, 900))
    own, shooter = world.add_tank(1000, 650, 0), world.add_tank(300, 450, 0)
    item = world.add_item("flag", 700, 200, team=2)
    shooter.grant("missile", 9)
    shooter.show_carrying("gem", 1)
    table = Lockstep(world)
    seat = table.seat(own, delay_ticks=3)
    table.tick(90)
    view = seat.view()
    assert (view.tanks[0].perks, view.tanks[0].carrying) == ({"missile"}, "gem")
    assert [(prop.look, prop.team) for prop in view.props] == [("flag", 2)]
    shooter.drive(fire=True)
    table.tick()
    shooter.drive(fire=False)
    world.remove_prop(item)
    path = []
    for _ in range(80):
        table.tick()
        path += [complex(bullet["x"], bullet["y"]) for bullet in seat.picture()["bullets"]]
    assert max(abs(b - a) for a, b in pairwise(path)) < 17
    assert abs(path[-1] - (1000 + 650j)) < 60
    assert seat.view().props == []
