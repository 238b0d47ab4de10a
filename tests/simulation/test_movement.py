import math

import numpy as np
import pytest
import shapely

from support import box
from tanksim import Map, Rules, Wall, World, geometry


def wall_tree(game_map):
    return shapely.STRtree([shapely.Polygon(wall.points) for wall in game_map.walls])


def deepest(world, walls):
    """By shapely: whether any hull, shrunk by a unit, still meets a wall or leaves the map."""
    game_map, (left, top) = world.map, world.map.origin
    hulls = shapely.polygons([tank.polygon for tank in world.all_tanks()])
    cores = shapely.buffer(hulls, -0.5, join_style="mitre")
    inside = shapely.box(left, top, left + game_map.width, top + game_map.height).contains(cores)
    return walls.query(cores, "intersects").size + np.count_nonzero(~inside)


def test_a_tank_accelerates_to_its_top_speed():
    world = World(Map(5000, 500))
    tank = world.add_tank(100, 250, 0)
    tank.drive(throttle=1)
    world.step(6)
    assert tank.vx == pytest.approx(900 * 6 / 60)
    world.step(60)
    start = tank.x
    world.step(60)
    assert (tank.x - start, tank.y) == pytest.approx((220, 250), abs=0.5)


def test_the_hull_keeps_its_shape_and_pivot_through_many_turns():
    world = World(Map(500, 500))
    tank = world.add_tank(250, 250, 0)
    tank.drive(steer=1)
    world.step(30)
    assert tank.heading == pytest.approx(1.4, abs=0.002)
    world.step(100_000)
    cos, sin = math.cos(tank.heading), math.sin(tank.heading)
    corners = [(30, -20), (30, 20), (-30, 20), (-30, -20)]
    expected = [(250 + x * cos - y * sin, 250 + x * sin + y * cos) for x, y in corners]
    assert np.array(tank.polygon) == pytest.approx(np.array(expected), abs=1e-3)


def test_the_turret_takes_the_short_way_and_ignores_the_hull():
    world = World(Map(500, 500))
    tank = world.add_tank(250, 250, 3.0)
    tank.drive(aim=-2.5, steer=-1)
    world.step()
    assert tank.turret == pytest.approx(3.2 - math.tau, abs=1e-3)
    world.step(20)
    assert tank.turret == pytest.approx(-2.5, abs=1e-4)


def progress_along(walls, degrees, start_x):
    world = World(Map(3000, 600, walls))
    tank = world.add_tank(start_x, 260, math.radians(degrees))
    tank.drive(throttle=1)
    world.step(400)
    return tank.x - start_x


@pytest.mark.parametrize("degrees", [2, 10, 45, 70])
def test_abutting_boxes_are_as_smooth_as_one(degrees):
    boxes = [box(x, 300, x + 80, 380) for x in range(0, 1600, 80)]
    for start_x in np.arange(40, 44, 0.37):
        whole = progress_along([box(0, 300, 1600, 380)], degrees, start_x)
        assert whole > 0.9 * 220 * 400 / 60 * math.cos(math.radians(degrees))
        assert progress_along(boxes, degrees, start_x) == pytest.approx(whole, rel=0.005)


def path_among(walls):
    world = World(Map(900, 900, walls))
    tank, path = world.add_tank(200, 380, 0.2), []
    tank.drive(throttle=1, fire=True)
    for _ in range(300):
        world.step()
        path.append((tank.x, tank.y))
    return np.array(path)


def test_winding_and_repeated_corners_change_nothing():
    clean = [(400, 200), (500, 300), (450, 700), (380, 650)]
    for messy in clean[::-1], clean[2:] + clean[:2], [clean[0], *clean, clean[3], clean[0]]:
        assert np.array_equal(path_among([messy]), path_among([clean]))


def test_a_concave_wall_acts_as_its_clean_parts():
    corner = [(500, 200), (560, 200), (560, 660), (100, 660), (100, 600), (500, 600)]
    parts = [box(500, 200, 560, 660), box(100, 600, 500, 660)]
    assert path_among([corner]) == pytest.approx(path_among([*parts]), abs=1)
    assert path_among([corner])[-1][0] > 450


def test_a_low_wall_stops_a_tank():
    world = World(Map(900, 300, [Wall(box(400, 0, 402, 300), stops_bullets=False)]))
    tank = world.add_tank(100, 150, 0)
    tank.drive(throttle=1)
    world.step(300)
    assert (tank.x, tank.vx) == pytest.approx((370, 0), abs=0.1)


def test_two_tanks_on_one_point_part_gently():
    world = World(Map(500, 500))
    a, b = world.add_tank(250, 250, 0), world.add_tank(250, 250, 0)
    world.step()
    assert 0 < math.dist((a.x, a.y), (250, 250)) <= 5.01
    world.step(30)
    assert math.hypot(*geometry.separation(a.polygon, b.polygon) or (0, 0)) < 0.1


def test_tanks_that_meet_head_on_do_not_pass():
    world = World(Map(900, 300))
    a, b = world.add_tank(200, 150, 0), world.add_tank(700, 150, math.pi)
    world.controls.throttle[:] = 1
    world.step(300)
    assert b.x - a.x == pytest.approx(60, abs=1)


def test_fifty_tanks_cannot_push_one_through_an_acute_corner():
    wedge = [
        [(0, 0), (2400, 498), (2400, 500), (0, 2)],
        [(0, 1000), (2400, 502), (2400, 500), (0, 998)],
    ]
    world = World(Map(2600, 1000, wedge))
    world.add_tank(2200, 500, 1.0)
    for n in range(50):
        world.add_tank(1100 + n // 5 * 70, 400 + n % 5 * 50, 0).drive(throttle=1)
    walls = wall_tree(world.map)
    for _ in range(900):
        before = world.tanks.x[:51] + 1j * world.tanks.y[:51]
        world.step()
        x, y = world.tanks.x[:51], world.tanks.y[:51]
        assert np.abs(x + 1j * y - before).max() < 30
        assert (np.abs(y - 500) < (2400 - x) * 0.21).all()
        assert not deepest(world, walls)
    assert world.tanks.x[0] > 2200


EXTREME = Rules(
    tick_rate=10, tank_speed=2000, tank_acceleration=1e5, turn_rate=12, level_growth=0.1
)


@pytest.mark.parametrize("rules", [Rules(respawn_seconds=0), EXTREME, Rules(tick_rate=240)])
@pytest.mark.parametrize("corner", [0, 247_000, -250_000])
def test_no_tank_enters_or_crosses_a_wall_whatever_happens(rules, corner):
    random = np.random.default_rng(abs(corner))
    clutter = [
        corner + random.uniform(100, 1900, 2) + random.uniform(-70, 70, (3, 2)) for _ in range(70)
    ]
    fence = [(corner + x, corner + y) for x, y in box(1000, 0, 1000.25, 2000)]
    game_map = Map(2000, 2000, [fence, *clutter], origin=(corner, corner))
    world = World(game_map, rules.replace(hit_points=200), max_tanks=80)
    tanks = [world.add_tank() for _ in range(80)]
    sides, walls = world.tanks.x < corner + 1000, wall_tree(game_map)
    for tick in range(500):
        if tick % 15 == 0:
            world.controls.throttle[:] = random.choice([-1, 1, 1, 1], 80)
            world.controls.steer[:] = random.uniform(-1, 1, 80)
        tanks[tick % 80].level = int(random.integers(1, 7))
        world.step()
        assert not deepest(world, walls)
        assert np.array_equal(world.tanks.x < corner + 1000, sides)
    assert world.statistics().contacts > 100


def test_a_hull_grows_only_once_it_fits():
    world = World(Map(1200, 400, [box(0, 0, 400, 179), box(0, 221, 400, 400)]))
    tank = world.add_tank(100, 200, 0)
    tank.level = 6
    world.step(10)
    assert (tank.level, tank.hp, shapely.Polygon(tank.polygon).area) == (6, 9, 2400)
    tank.drive(throttle=1)
    world.step(240)
    assert shapely.Polygon(tank.polygon).area == pytest.approx(2400 * 1.4**2, abs=1)
    assert tank.vx == pytest.approx(220 * 0.75)


@pytest.mark.parametrize(("size", "count"), [(700, 60), (3000, 402), (200_000, 300)])
def test_sectors_find_exactly_the_contacts_that_brute_force_does(size, count):
    random = np.random.default_rng(size)
    world = World(Map(size, size), max_tanks=count)
    centres = random.uniform(200, size - 200, (count // 6, 2))
    for centre in np.repeat(centres, 6, axis=0) + random.uniform(-130, 130, (count, 2)):
        world.add_tank(*centre, random.uniform(-3, 3), level=int(random.integers(1, 7)))
    hulls = [tank.polygon for tank in world.all_tanks()]
    near = shapely.STRtree(shapely.polygons(hulls)).query(shapely.polygons(hulls), "intersects")
    depths = [
        math.hypot(*geometry.separation(hulls[a], hulls[b]) or (0, 0)) for a, b in near.T if a < b
    ]
    world.step()
    assert sum(d > 0.1 for d in depths) <= world.statistics().contacts <= len(depths)
    assert len(depths) > 20
