"""From a few thousand tanks or walls on, the kernel goes through its memory in other ways."""

import numpy as np
import pytest
import shapely

from tanksim import Map, Rules, World


@pytest.fixture(scope="module")
def world():
    world = World(Map.generate(22_000, 5000, 3), Rules(hit_points=1), max_tanks=6000, seed=3)
    tanks = [world.add_tank(bot=True) for _ in range(6000)]
    world.step(100)
    for tank in tanks[::7]:
        world.remove_tank(tank)
    world.step(100)
    return world


def test_a_loaded_one_plays_on_like_the_saved_one(world):
    first = World.load(world.save())
    for each in first, world:
        each.add_tank()
        each.step(50)
    assert first.checksum() == world.checksum()
    assert world.statistics().kills > 1000


def test_no_slot_is_lost_or_given_twice(world):
    copy = World.load(world.save())
    free = 6000 - len(copy.all_tanks())
    added = {copy.add_tank().slot for _ in range(free)}
    assert len(added) == free > 800
    assert len(copy.all_tanks()) == 6000


def test_no_tank_is_in_a_wall(world):
    walls = shapely.STRtree([shapely.Polygon(wall.points) for wall in world.map.walls])
    hulls = shapely.polygons([tank.polygon for tank in world.all_tanks()])
    assert walls.query(shapely.buffer(hulls, 1), "intersects").size > 20
    assert not walls.query(shapely.buffer(hulls, -1), "intersects").size


def test_the_scoreboard_is_the_top_of_a_full_sort(world):
    copy, random = World.load(world.save()), np.random.default_rng(1)
    for tank in copy.all_tanks():
        tank.score = int(random.choice([-(2**31), -1, 0, 2**31 - 1], p=[0.3, 0.3, 0.399, 0.001]))
    ranked = sorted(copy.all_tanks(), key=lambda tank: (-tank.score, tank.deaths, tank.slot))
    assert copy._standings(20) == [[tank.id, tank.score, tank.team] for tank in ranked[:20]]
