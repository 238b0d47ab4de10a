import math

import numpy as np
import pytest
import shapely

from tanksim import Map, Rules, World, Zone

BOXES = Rules(wall_density=5, crate_density=5, growth_seconds=0)


def outline(prop):
    half = 40 if prop.look == "wall" else 22
    corners = (
        half * math.sqrt(2) * np.exp(1j * (prop.angle + math.pi / 4 + np.arange(4) * math.pi / 2))
    )
    return shapely.Polygon(np.c_[corners.real + prop.x, corners.imag + prop.y])


def test_walls_and_crates_grow_steadily_to_their_cap_far_from_any_tank():
    rules = Rules(wall_density=6, crate_density=2, growth_seconds=20, reload_seconds=60)
    world, known, counts = World(Map(5000, 5000), rules, max_tanks=30), {}, []
    tanks = [world.add_tank(bot=True, team=1) for _ in range(30)]
    for tick in range(1800):
        world.step()
        for prop in [prop for prop in world.all_props() if prop not in known]:
            known[prop] = outline(prop)
            hulls = shapely.polygons([tank.polygon for tank in tanks])
            assert shapely.distance(hulls, known[prop]).min() > 220 * 1.4
        if tick % 10 == 0:
            cores = shapely.buffer(shapely.polygons([tank.polygon for tank in tanks]), -0.5)
            assert not shapely.STRtree(list(known.values())).query(cores, "intersects").size
        counts.append(len(known))
    looks = [prop.look for prop in known]
    assert (looks.count("wall"), looks.count("crate")) == (150, 50)
    assert counts[600] == pytest.approx(100, abs=3)
    shapes = np.array(list(known.values()))
    assert np.sort(shapely.distance(shapes[:, None], shapes), axis=1)[:, 1].min() > 56


def test_a_box_is_refused_near_a_tank_or_a_wall_and_beyond_the_cap():
    world = World(Map(1000, 1000), BOXES.replace(wall_density=2))
    world.add_tank(100, 100)
    assert world.add_box("wall", 300, 300) is None
    assert world.add_box("wall", 950, 500) is None
    added = [world.add_box("wall", x, 800) for x in (200, 260, 500, 800)]
    assert [prop is not None for prop in added] == [True, False, True, False]
    assert World(Map(1000, 1000)).add_box("crate") is None


def test_a_crate_blocks_a_tank_until_a_shot_breaks_it_and_the_next_shot_flies_on():
    world = World(Map(2000, 400), BOXES)
    crate = world.add_box("crate", 700, 200)
    tank, target = world.add_tank(100, 200, 0, level=3), world.add_tank(1200, 200, 0)
    tank.drive(throttle=1)
    world.step(300)
    assert tank.x == pytest.approx(700 - 22 - 34.8, abs=0.1)
    tank.respawn(100, 200, 0)
    tank.drive(throttle=0, fire=True)
    world.step()
    tank.drive(fire=False)
    world.step(120)
    assert [(e.kind, e.tank, e.prop) for e in world.events] == [
        ("break", tank, crate),
        ("hit", target, None),
    ]
    assert not crate.present


def test_a_wall_that_appears_stops_a_bullet_already_in_flight():
    world = World(Map(2000, 400), BOXES)
    tank, target = world.add_tank(100, 200, 0), world.add_tank(1400, 200, 0)
    tank.drive(fire=True)
    world.step(5)
    tank.drive(fire=False)
    wall = world.add_box("wall", 750, 200)
    world.step(120)
    assert (target.hp, wall.present, world.raycast(200, 200, 1900, 200).x) == (
        4,
        True,
        pytest.approx(710, abs=0.01),
    )


def test_an_item_goes_to_the_nearest_tank_that_may_take_it_or_expires():
    world = World(Map(1000, 1000))
    barred, taker = world.add_tank(500, 475, 0, team=1), world.add_tank(500, 540, 0, team=2)
    flag = world.add_item("flag", 500, 500, team=1, barred_team=1)
    gem = world.add_item("gem", 100, 100, seconds=1)
    near = world.add_item("ball", 500, 505)
    world.step(70)
    happened = {event.prop: (event.kind, event.tank) for event in world.events}
    assert happened == {flag: ("pickup", taker), gem: ("expire", None), near: ("pickup", barred)}
    assert world.events[-1].tick == pytest.approx(60, abs=1)
    assert world.all_props() == []


def test_items_beyond_the_cap_are_refused_and_counted():
    world = World(Map(1000, 1000), Rules(max_items=2))
    assert [bool(world.add_item("gem", 9, 9)) for _ in range(3)] == [True, True, False]
    assert world.statistics().props_refused == 1
    with pytest.raises(ValueError, match="look must be one of"):
        world.add_item("wall", 9, 9)


def test_zone_events_agree_with_shapely_for_a_concave_zone():
    zone = Zone(
        "c", [(200, 200), (800, 200), (800, 400), (400, 400), (400, 600), (800, 800), (200, 800)]
    )
    world, inside, crossings = World(Map(1000, 1000), Rules(respawn_seconds=1)), set(), 0
    world.add_zone(zone)
    tanks = [world.add_tank(bot=True) for _ in range(10)]
    for _ in range(2000):
        world.step()
        for event in [event for event in world.events if event.zone == zone]:
            assert (event.tank in inside) == (event.kind == "exit")
            inside, crossings = inside ^ {event.tank}, crossings + 1
        shape = shapely.Polygon(zone.points)
        clear = [t for t in tanks if shape.exterior.distance(shapely.Point(t.x, t.y)) > 0.01]
        assert inside & set(clear) == {
            t for t in clear if t.alive and shape.contains(shapely.Point(t.x, t.y))
        }
    assert crossings > 50


def test_a_world_with_boxes_items_zones_perks_and_goals_loads_whole():
    rules = Rules(wall_density=8, crate_density=8, growth_seconds=10, bullets_collide=True)
    world = World(Map.load("outpost"), rules, max_tanks=40)
    world.add_zone(Zone.circle("hill", 2200, 1600, 400))
    for number in range(40):
        tank = world.add_tank(bot=True, level=1 + number % 6)
        tank.grant(["missile", "ricochet", "speed", "rapid_fire"][number % 4], 100)
        tank.goal = (2200, 1300) if number % 2 else None
        world.add_item("gem", 100 * number + 50, 60, seconds=number + 1)
    for _ in range(12):
        world.step(77)
        loaded = World.load(world.save())
        twin = World.load(loaded.save())
        for each in world, twin:
            each.step(150)
        assert twin.checksum() == world.checksum()
