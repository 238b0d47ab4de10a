import math
import random
from contextlib import suppress

import numpy as np
import pytest
import shapely

from support import box, edited_save
from support.kits import add_random_body, random_kit, random_weapon
from tanksim import Kit, Map, Rules, Wall, World, Zone

ROOM = Map(2000, 1000)


def kinds(world):
    return [event.kind for event in world.events]


def test_a_ball_comes_back_from_a_wall_with_its_share_of_speed():
    world = World(ROOM)
    ball = world.add_body("ball", 1000, 500, radius=30, bounce=0.8, drag=0)
    ball.place(1900, 500, vx=600, vy=100)
    world.step(30)
    assert (ball.vx, ball.vy) == pytest.approx((-480, 100))


def test_drag_brings_a_ball_to_rest():
    world = World(ROOM)
    ball = world.add_body("ball", 100, 500, drag=1)
    ball.place(100, 500, vx=500)
    world.step(600)
    assert (ball.x, ball.vx) == (pytest.approx(600, abs=5), 0)


def test_tanks_bullets_blasts_and_other_balls_push_a_ball():
    world = World(Map(3000, 3000))
    balls = [world.add_body("ball", 400, y) for y in (300, 900, 1500, 2100)]
    driver, gunner = world.add_tank(200, 300, 0), world.add_tank(200, 900, 0)
    driver.drive(throttle=1)
    gunner.drive(fire=True)
    world.explode(300, 1500, 100)
    world.add_body("ball", 200, 2100).place(200, 2100, vx=500)
    world.step(60)
    assert all(ball.vx > 50 and abs(ball.vy) < 1 for ball in balls)
    assert [ball.pushed_by for ball in balls] == [driver, gunner, None, None]
    assert driver.vx == 220


@pytest.mark.parametrize("speed", [220, 2000])
@pytest.mark.parametrize("fixed", [True, False])
def test_a_barrel_holds_a_tank_and_so_does_a_ball_against_a_wall(fixed, speed):
    world = World(ROOM, Rules(tank_acceleration=100_000))
    body = world.add_body("barrel", 1975, 500, radius=25, fixed=fixed, bounce=0)
    tank = world.add_tank(1500, 500, 0)
    tank.kit = Kit(speed=speed)
    tank.drive(throttle=1)
    world.step(300)
    assert (body.x, tank.x) == pytest.approx((1975, 1920), abs=0.2)
    assert kinds(world) == ["touch"]


def test_a_mine_is_driven_over_and_tells_of_each_touch_once():
    world = World(ROOM)
    mine = world.add_body("mine", 500, 500, radius=12, fixed=True, solid=False)
    tank = world.add_tank(300, 500, 0)
    tank.drive(throttle=1, fire=True)
    world.step(120)
    assert [(e.kind, e.tank, e.body) for e in world.events] == [("touch", tank, mine)]
    assert (tank.vx, mine.x) == (220, 500)
    tank.drive(throttle=-1)
    world.step(200)
    assert kinds(world) == ["touch"]


def test_a_barrel_stops_bullets_until_they_destroy_it():
    world = World(ROOM)
    barrel = world.add_body("barrel", 600, 500, radius=25, fixed=True, hit_points=2)
    gunner, behind = world.add_tank(300, 500, 0), world.add_tank(800, 500, 0)
    gunner.drive(fire=True)
    world.step(55)
    assert [(e.kind, e.by, e.body, e.x) for e in world.events] == [("destroy", gunner, barrel, 600)]
    assert (barrel.present, behind.hp) == (False, 4)
    with pytest.raises(ValueError, match="no longer"):
        barrel.place(600, 500)


def test_a_tower_fires_out_of_its_own_body():
    world = World(ROOM)
    tower = world.add_body("barrel", 600, 500, radius=40, fixed=True, hit_points=1)
    prey = world.add_tank(900, 500, 0)
    world.shoot(600, 500, 0)
    world.step(30)
    assert (tower.present, prey.hp) == (True, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"x": 10}, "in a wall"),
        ({"x": 5000}, "off the map"),
        ({"y": math.nan}, "y must be"),
        ({"radius": 101}, "radius must be a number from 5 to 100"),
        ({"bounce": 2}, "bounce"),
        ({"drag": -1}, "drag"),
        ({"hit_points": 0}, "hit_points"),
        ({"look": "wall"}, "look must be one of"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        World(ROOM).add_body(**{"look": "ball", "x": 500, "y": 500} | arguments)


def test_bodies_have_a_cap_and_their_slots_are_reused():
    world = World(ROOM, Rules(max_bodies=2))
    first, _ = world.add_body("ball"), world.add_body("ball")
    with pytest.raises(ValueError, match="max_bodies"):
        world.add_body("ball")
    first.remove()
    assert world.add_body("ball").slot == first.slot
    assert not first.present


@pytest.mark.parametrize("seed", range(4))
def test_a_bot_pushes_a_ball_to_where_it_is_told(seed):
    world = World(Map(2400, 1400), seed=seed)
    world.add_zone(Zone("goal", box(0, 500, 150, 900)))
    ball = world.add_body("ball", 1200, 300 + 250 * seed, bounce=0.8)
    ball.attract(world.add_tank(600 + 400 * seed, 700, 0, bot=True), to=(0, 700))
    world.step(60 * 30)
    assert "body_enter" in kinds(world)


def test_a_zone_moves_evenly_and_what_stands_still_enters_and_exits_it():
    world, zone = World(ROOM), Zone.circle("safe", 300, 500, 100)
    world.add_zone(zone)
    world.add_tank(800, 500), world.add_body("ball", 1100, 500)
    world.move_zone(zone, Zone.circle("there", 1300, 500, 100), seconds=10)
    world.step(700)
    assert [(event.kind, event.zone is zone) for event in world.events] == [
        ("enter", True),
        ("exit", True),
        ("body_enter", True),
    ]
    assert [event.tick for event in world.events] == pytest.approx([240, 360, 420], abs=1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_zone_takes_another_shape_without_folding_over(order):
    world, zone = World(ROOM), Zone("safe", box(100, 100, 900, 900)[::order])
    end = Zone.circle("end", 1500, 500, 200)
    world.add_zone(zone)
    world.move_zone(zone, end, seconds=1)
    for _ in range(60):
        world.step()
        shape = shapely.Polygon(world.zone_outline(zone))
        assert shape.is_valid
        assert shape.area > 0.99 * shapely.Polygon(end.points).area
    assert shape.symmetric_difference(shapely.Polygon(end.points)).area < 1


def test_removing_a_zone_leaves_the_others_as_they_were():
    world = World(ROOM)
    first, second, third = (Zone.circle(name, 500, 500, 200) for name in "abc")
    for zone in first, second, third:
        world.add_zone(zone)
    tank = world.add_tank(500, 500)
    world.step()
    world.remove_zone(second)
    assert [event.zone for event in world.events] == [first, third]
    world.step()
    assert world.events == []
    tank.respawn(1500, 500)
    world.step()
    assert [event.zone for event in world.events] == [first, third]
    with pytest.raises(ValueError, match="not one of the zones"):
        world.move_zone(second, first)


def thin_maze(chance):
    """Slivers at every angle, some low, which make wedges and corridors too narrow for a boss."""
    walls = []
    for _ in range(30):
        start = complex(chance.uniform(0, 2000), chance.uniform(0, 2000))
        way = complex(math.cos(angle := chance.uniform(0, math.tau)), math.sin(angle))
        along, across = way * chance.uniform(50, 600), way * 1j * chance.choice([0.2, 1, 40])
        corners = [start, start + along, start + along + across, start + across]
        walls.append(Wall([(c.real, c.imag) for c in corners], chance.random() < 0.7))
    return Map(2000, 2000, walls)


def meddle(world, chance):
    tank, x, y = chance.choice(world.all_tanks()), chance.uniform(0, 2000), chance.uniform(0, 2000)
    action = chance.randrange(8)
    if action < 2:
        tank.kit = random_kit(chance) if chance.random() < 0.9 else None
    elif action == 2 and len(world.all_bodies()) < 40:
        add_random_body(world, chance)
    elif action == 3:
        world.explode(x, y, chance.uniform(1, 600), chance.randint(0, 3))
    elif action == 4:
        world.shoot(x, y, chance.uniform(-4, 4), random_weapon(chance), tank)
    elif action == 5:
        with suppress(ValueError):  # on top of a tank, to squeeze it against what is near
            world.add_body("barrel", tank.x, tank.y + 5, fixed=chance.random() < 0.5, hit_points=3)
    else:
        tank.drive(chance.choice([1, 1, -1]), chance.uniform(-1, 1), x, chance.random() < 0.3)


def places(world):
    living = {tank: (tank.x, tank.y) for tank in world.all_tanks() if tank.alive}
    return living | {body: (body.x, body.y) for body in world.all_bodies()}


@pytest.mark.parametrize("seed", range(6))
def test_no_tank_and_no_body_is_ever_in_a_wall_or_through_one(seed):
    """The walls cut the map into cells, so whatever went through one would be in another."""
    chance = random.Random(seed)
    maze = thin_maze(chance)
    cuts = [box(0, at, 2000, at + 0.2) for at in (650, 1300)] + [box(1000, 0, 1000.2, 2000)]
    game_map = Map(2000, 2000, [*maze.walls, *cuts], spawns=[(500, 300), (1500, 1000), (500, 1700)])
    solid = shapely.union_all([shapely.Polygon(wall.points) for wall in game_map.walls])
    solid = solid.union(shapely.box(-99, -99, 2099, 2099).difference(shapely.box(0, 0, 2000, 2000)))
    cells = shapely.STRtree(shapely.get_parts(shapely.box(0, 0, 2000, 2000).difference(solid)))
    shapely.prepare(solid)
    rules = Rules(tick_rate=[60, 10, 30][seed % 3], respawn_seconds=0.2, tank_acceleration=20_000)
    world, touches = World(game_map, rules, max_tanks=24, seed=seed), 0
    for number in range(24):
        world.add_tank(bot=number % 3 == 0).drive(throttle=1)
    for _ in range(700):
        before = places(world)
        meddle(world, chance)
        world.step()
        touches += kinds(world).count("touch")
        after, bodies = places(world), world.all_bodies()
        spawned = {event.tank for event in world.events if event.kind == "spawn"}
        moved = [thing for thing in after if thing in before and thing not in spawned]
        was_in, is_in = (
            cells.query(shapely.points([when[thing] for thing in moved]), "within")
            for when in (before, after)
        )
        assert was_in.tolist() == is_in.tolist()
        assert was_in.shape[1] == len(moved)
        hulls = shapely.polygons([tank.polygon for tank in world.all_tanks() if tank.alive])
        assert not shapely.intersects(solid, shapely.buffer(hulls, -0.15)).any()
        centres = shapely.points(np.reshape([after[body] for body in bodies], (-1, 2)))
        assert not shapely.dwithin(solid, centres, [body.radius - 0.15 for body in bodies]).any()
    assert min(touches, world.statistics().kills, len(bodies)) > 10


def lively(ticks):
    world, chance = World(Map.generate(2000, 30), max_tanks=20, seed=3), random.Random(3)
    for number in range(20):
        world.add_tank(bot=number % 2)
    world.add_body("ball").attract(world.all_tanks()[1], (100, 100))
    world.add_zone(zone := Zone.circle("safe", 1000, 1000, 900))
    world.move_zone(zone, Zone("end", box(100, 100, 300, 300)), 20)
    for _ in range(ticks):
        meddle(world, chance)
        world.step()
    return world


def test_a_loaded_world_with_kits_bodies_and_a_moving_zone_plays_on_exactly():
    world = lively(300)
    loaded, outlines = World.load(world.save()), []
    assert [tank.kit for tank in loaded.all_tanks()] == [tank.kit for tank in world.all_tanks()]
    for each in world, loaded:
        chance = random.Random(4)
        for _ in range(1200):
            meddle(each, chance)
            each.step()
            if each.tick == 700:
                outlines.append(each.zone_outline(each._zones[0]))
    assert loaded.checksum() == world.checksum()
    assert outlines[0] == outlines[1]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("bodies.at.x", -50, "body is in a wall"),
        ("bodies.radius", 0, "body's size"),
        ("bodies.velocity.x", 1e5, "speed"),
        ("bodies.toucher_count", 9, "touches"),
        ("bodies.bounce", 5, "bounce"),
        ("bodies.look", 200, "look"),
        ("brains.chased.slot", 5000, "chases"),
        ("tanks.body.kit", 1000, "tank's kit"),
        ("bullets.shot.kit", -1, "bullet's kit"),
    ],
)
def test_an_impossible_save_is_refused_with_its_cause(field, value, cause):
    with pytest.raises(ValueError, match=cause):
        World.load(edited_save(lively(100), lambda _, arrays: arrays[field].fill(value)))
