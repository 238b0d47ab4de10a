import math

import numpy as np
import pytest
import shapely

from support import box
from tanksim import Map, Rules, Wall, World

QUICK = Rules(turret_rate=1000, reload_seconds=0)


def fire_once(world, tank, ticks=120, **options):
    """Returns the events of that shot."""
    tank.drive(fire=True, **options)
    world.step()
    events = world.events
    tank.drive(fire=False)
    world.step(ticks)
    return events + world.events


def test_four_hits_kill_and_the_dead_return_on_free_ground():
    world = World(Map(900, 600, [box(300, 300, 600, 500)]))
    shooter, target = world.add_tank(100, 100, 0), world.add_tank(500, 100, 0)
    shooter.drive(fire=True)
    world.step(130)
    assert [event.kind for event in world.events] == ["hit"] * 4 + ["kill"]
    kill = world.events[-1]
    assert (kill.tank, kill.by, kill.x, kill.y) == (target, shooter, 500, 100)
    assert (target.alive, target.hp, target.deaths, shooter.kills) == (False, 0, 1, 1)
    shooter.drive(fire=False)
    world.step(200)
    (spawn,) = world.events
    assert (spawn.kind, spawn.tick - kill.tick, target.hp) == ("spawn", 181, 4)
    assert not shapely.Polygon(target.polygon).intersects(shapely.box(301, 301, 599, 499))


def test_a_bullet_flies_at_its_speed_to_its_range():
    world = World(Map(3000, 300), Rules(bullet_speed=600, bullet_range=500))
    tank = world.add_tank(100, 150, 0)
    fire_once(world, tank, 30)
    assert world.bullets.x[world.bullets.alive] == pytest.approx([100 + 44 + 300])
    world.step(20)
    assert not world.bullets.alive.any()


def test_the_turret_turns_about_its_own_pivot():
    world = World(Map(900, 900), QUICK.replace(turret_offset=-15))
    fire_once(world, world.add_tank(400, 400, 0), 0, aim=math.pi / 2)
    assert (world.bullets.x[0], world.bullets.y[0]) == pytest.approx((385, 444))


@pytest.mark.parametrize("lag_ticks", [0, 21])
@pytest.mark.parametrize("heading", [0, math.pi / 2])
def test_no_shot_passes_a_thin_wall_that_the_barrel_pokes_through(heading, lag_ticks):
    world = World(Map(900, 900, [box(400, 0, 402, 900)]), QUICK.replace(turret_offset=20))
    half = 20 if heading else 30
    shooter, enemy = world.add_tank(400 - half, 450, heading), world.add_tank(422, 450, math.pi / 2)
    world.step(30)
    for angle in np.linspace(-math.pi, math.pi, 721):
        shooter.drive(aim=angle, fire=True, lag_ticks=lag_ticks)
        world.step()
        assert (world.bullets.x[world.bullets.alive] < 400).all()
    assert (shooter.shots, enemy.hp) == (721, 4)


def test_the_fastest_bullet_at_the_lowest_tick_rate_hits_the_nearest_thing():
    rules = Rules(tick_rate=10, bullet_speed=100_000, bullet_range=20_000)
    for offset in np.linspace(0, 400, 100):
        world = World(Map(9000, 200, [box(6000, 0, 6000.5, 200)]), rules)
        beyond, far = world.add_tank(6100, 100, 0), world.add_tank(5000, 100, 0)
        near, shooter = world.add_tank(3000, 100, 0), world.add_tank(100 + offset, 100, 0)
        assert [event.tank for event in fire_once(world, shooter, 10)] == [near]
        world.remove_tank(near)
        world.remove_tank(far)
        assert not fire_once(world, shooter, 10)
        assert beyond.hp == 4


@pytest.mark.parametrize("angle", [0, 0.3, math.pi / 4, math.pi / 2])
def test_no_bullet_slips_down_a_seam(angle):
    def placed(x, y):
        point = 5000 + 5000j + complex(x, y) * np.exp(1j * angle)
        return point.real, point.imag

    boxes = [[placed(*point) for point in box(0, y, 80, y + 80)] for y in range(0, 1600, 80)]
    world = World(Map(10_000, 10_000, boxes))
    for seam in range(80, 1600, 80):
        shooter, enemy = (
            world.add_tank(*placed(-100, seam), angle),
            world.add_tank(*placed(200, seam)),
        )
        assert not fire_once(world, shooter)
        assert world.raycast(*placed(-50, seam), *placed(200, seam)).tank is None
        world.remove_tank(shooter)
        world.remove_tank(enemy)


def test_bullets_pass_low_walls_and_teammates():
    world = World(Map(900, 300, [Wall(box(200, 0, 220, 300), stops_bullets=False)]))
    shooter = world.add_tank(100, 150, 0, team=1)
    world.add_tank(300, 150, 0, team=1)
    enemy = world.add_tank(600, 150, 0, team=2)
    assert [event.tank for event in fire_once(world, shooter)] == [enemy]


def things_in(world):
    """Every shape, with its tank if it is one."""
    things = [(shapely.Polygon(wall.points), None) for wall in world.map.walls]
    things += [(shapely.Polygon(tank.polygon), tank) for tank in world.all_tanks()]
    return [*things, (shapely.box(0, 0, world.map.width, world.map.height).exterior, None)]


def first_hit(things, start, end, ignore=None):
    """By shapely, over everything: the distance, and the tank if it is one."""
    ray = shapely.LineString([start, end])
    things = [(shape, tank) for shape, tank in things if tank is None or tank != ignore]
    shapes = np.array([shape for shape, _ in things])
    distances = shapely.distance(shapely.intersection(shapes, ray), shapely.Point(start))
    if np.isnan(distances).all():
        return None
    return np.nanmin(distances), things[np.nanargmin(distances)][1]


@pytest.mark.parametrize("seed", range(3))
def test_rays_agree_with_brute_force(seed):
    random, world = np.random.default_rng(seed), World(Map.generate(3000, 90, seed), seed=seed)
    for _ in range(60):
        world.add_tank()
    things = things_in(world)
    for _ in range(300):
        start = random.uniform(0, 3000, 2)
        end = start + random.normal(0, 700, 2)
        hit, expected = world.raycast(*start, *end), first_hit(things, start, end)
        assert (hit is None) == (expected is None)
        if hit:
            assert (hit.distance, hit.tank) == (pytest.approx(expected[0], abs=0.5), expected[1])


@pytest.mark.parametrize("speed", [300, 900, 9000, 100_000])
def test_bullets_hit_what_brute_force_says(speed):
    random, rules = np.random.default_rng(speed), QUICK.replace(bullet_speed=speed, hit_points=200)
    world = World(Map.generate(2500, 50, 1), rules, seed=speed)
    tanks, expected = [world.add_tank(level=1 + n % 6) for n in range(150)], set()
    world.controls.aim[:150] = random.uniform(-3, 3, 150)
    world.controls.fire[:] = True
    world.step()
    events, things = world.events, things_in(world)
    for tank in tanks:
        reach = (44 * (1 + 0.08 * (tank.level - 1)) + 1400) * np.exp(1j * tank.turret)
        hit = first_hit(things, (tank.x, tank.y), (tank.x + reach.real, tank.y + reach.imag), tank)
        expected |= {(tank, hit[1])} if hit and hit[1] else set()
    world.controls.fire[:] = False
    world.step(400)
    assert {(event.by, event.tank) for event in events + world.events} == expected
    assert len(expected) > 50


def crossing(rules, lag_ticks):
    """Fire at where a crossing target was `lag_ticks` ago. Returns the hits."""
    world = World(Map(3000, 900), rules.replace(bullet_speed=100_000, tank_speed=600))
    shooter, target = world.add_tank(1000, 700, -math.pi / 2), world.add_tank(100, 300, 0)
    target.drive(throttle=1)
    while target.x < 1000:
        world.step()
    world.step(lag_ticks)
    return len(fire_once(world, shooter, lag_ticks=lag_ticks))


def test_a_lagged_shot_hits_where_the_target_was_seen_up_to_the_limit():
    assert [crossing(Rules(), lag) for lag in (0, 10, 21, 30, 60)] == [1, 1, 1, 0, 0]
    assert crossing(Rules(max_lag_seconds=0), 10) == 0
    assert crossing(Rules(max_lag_seconds=1), 60) == 1


def test_a_rewound_shot_never_hits_an_earlier_life_or_between_two_places():
    game_map = Map(2000, 900, spawns=[(1500, 300)])
    world = World(game_map, QUICK.replace(hit_points=1, respawn_seconds=0, bullet_speed=100_000))
    target = world.add_tank(500, 300, 0)
    shooters = [world.add_tank(x, 700, -math.pi / 2) for x in range(500, 1500, 100)]
    world.step(30)
    assert [event.kind for event in fire_once(world, shooters[0], 2)] == ["hit", "kill", "spawn"]
    for shooter in shooters:
        shooter.drive(fire=True, lag_ticks=15)
    world.step(30)
    assert (world.events, target.x) == ([], 1500)


def test_a_full_bullet_pool_refuses_and_counts_shots():
    world = World(Map(3000, 300), QUICK, max_bullets=5)
    world.add_tank(100, 150, 0).drive(fire=True)
    world.step(20)
    counted = world.statistics()
    assert (world.bullets.alive.sum(), counted.shots, counted.shots_refused) == (5, 5, 15)


def test_the_default_bullet_pool_is_never_full():
    world = World(Map(20_000, 20_000), Rules(reload_seconds=0.05), max_tanks=20)
    for _ in range(20):
        world.add_tank().drive(fire=True)
    world.step(1000)
    assert world.statistics().shots_refused == 0


def test_no_event_is_lost_in_a_long_step_of_mutual_slaughter():
    world = World(Map(400, 400), QUICK.replace(hit_points=1, respawn_seconds=0), 12, max_bullets=99)
    tanks = [world.add_tank(bot=True, skill=3) for _ in range(12)]
    world.step(5000)
    kills = [event for event in world.events if event.kind == "kill"]
    assert len(kills) == sum(t.kills for t in tanks) == sum(t.deaths for t in tanks) > 1000


def test_a_kill_is_not_credited_to_the_next_tank_in_a_slot():
    world = World(Map(900, 300), Rules(hit_points=1))
    shooter, _ = world.add_tank(100, 150, 0), world.add_tank(800, 150, 0)
    fire_once(world, shooter, 5)
    world.remove_tank(shooter)
    heir = world.add_tank(100, 50, 0)
    world.step(100)
    assert (heir.slot, heir.kills, world.events[-1].by.present) == (shooter.slot, 0, False)
