import math
from pathlib import Path

import pytest
import shapely

from support import box
from support.kits import BOSS, SHOTGUN, SNIPER
from tanksim import Kit, Map, Rules, Wall, Weapon, World

FIELD = Map(6000, 2000)


def armed(world, kit, x=300, y=1000, **options):
    tank = world.add_tank(x, y, 0, **options)
    tank.kit = kit
    return tank


def fire_once(world, tank, ticks):
    tank.drive(aim=0, fire=True)
    world.step()
    events = world.events
    tank.drive(fire=False)
    world.step(ticks)
    return events + world.events


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Kit(size=3.1), "size must be a number from 0.5 to 3"),
        (lambda: Kit(speed=math.nan), "speed must be"),
        (lambda: Kit(hit_points=10_001), "hit_points must be a whole number from 1 to 10,000"),
        (lambda: Kit(hit_points=2.5), "hit_points"),
        (lambda: Kit(colour="red"), "colour.*#rrggbb"),
        (lambda: Kit(color="#ffffff"), "did you mean colour"),
        (lambda: Kit(weapon={"damage": 2}), "weapon must be a Weapon"),
        (lambda: Weapon(pellets=0), "pellets"),
        (lambda: Weapon(range="far"), "range must be a number"),
        (lambda: armed(World(FIELD), Weapon()), "must be a Kit"),
        (lambda: armed(World(FIELD), BOSS.model_copy(update={"size": 99})), "size must be"),
    ],
)
def test_a_bad_kit_is_refused_with_its_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_the_manual_has_the_tables_of_kits_and_weapons():
    page = (Path(__file__).parents[2] / "docs/kits-and-bodies.md").read_text()
    assert Kit.manual() in page
    assert Weapon.manual() in page


def test_a_kit_is_frozen_and_equal_to_one_with_the_same_numbers():
    with pytest.raises(ValueError, match="frozen"):
        BOSS.size = 1
    assert len({Kit(), Kit(size=1), Kit(weapon=None), Kit(size=2).replace(size=1)}) == 1


def test_what_a_kit_leaves_out_comes_from_the_rules():
    world = World(FIELD, Rules(hit_points=7, tank_speed=300, bullet_speed=600))
    plain, fast = armed(world, Kit(turn_rate=1)), armed(world, Kit(speed=500), y=300)
    for tank in plain, fast:
        tank.drive(throttle=1)
    world.step(60)
    assert (plain.max_hp, plain.vx, fast.vx) == (7, 300, 500)
    plain.drive(steer=1)
    world.step(60)
    assert plain.heading == pytest.approx(1, abs=0.01)


def test_a_new_kit_keeps_the_share_of_health_and_lasts_through_deaths():
    world = World(FIELD, Rules(respawn_seconds=0))
    tank = world.add_tank()
    tank.hp, tank.kit = 1, BOSS
    assert (tank.hp, tank.max_hp) == (125, 500)
    tank.hp, tank.kit = 1, SNIPER
    assert (tank.hp, tank.max_hp) == (1, 2)
    tank.kit = BOSS
    tank.kill()
    world.step(2)
    assert (tank.hp, tank.kit) == (500, BOSS)
    assert shapely.Polygon(tank.polygon).area == pytest.approx(150 * 100, rel=1e-3)
    tank.level = 3
    assert (tank.level, tank.max_hp) == (3, 500)
    tank.kit = None
    assert (tank.kit, tank.hp, tank.max_hp) == (None, 6, 6)


def test_a_level_plays_exactly_as_the_kit_with_its_numbers():
    def played(change):
        world = World(Map.generate(1500, 30), Rules(level_growth=0.1, level_slowdown=0.125))
        change(tank := world.add_tank())
        tank.drive(1, 0.3, 1, True)
        world.step(900)
        return tank.polygon, tank.shots, tank.max_hp

    kit = Kit(hit_points=8, speed=110, size=1.4, weapon=Weapon(barrels=3))
    assert played(lambda t: setattr(t, "level", 5)) == played(lambda t: setattr(t, "kit", kit))


def test_a_hull_grows_only_where_it_fits():
    corridor = Map(3000, 600, [box(0, 0, 1000, 265), box(0, 335, 1000, 600)])
    world = World(corridor)
    tank = armed(world, Kit(size=3), y=300)
    tank.drive(throttle=1)
    world.step(120)
    assert shapely.Polygon(tank.polygon).area == pytest.approx(60 * 40, rel=1e-3)
    world.step(300)
    assert shapely.Polygon(tank.polygon).area == pytest.approx(180 * 120, rel=1e-3)


@pytest.mark.parametrize("boss_first", [True, False])
def test_a_boss_is_as_wide_to_tanks_bullets_and_balls_as_it_looks(boss_first):
    world = World(FIELD)
    first, second = world.add_tank(1000, 1000, 0), world.add_tank(1300, 1000, 0)
    boss, small = (first, second) if boss_first else (second, first)
    boss.kit = Kit(size=3)
    ball = world.add_body("ball", boss.x - 85, 800, radius=10)
    ball.place(ball.x, ball.y, vy=500)
    world.shoot(boss.x + 85, 1500, -math.pi / 2)
    first.drive(throttle=0.01)
    world.step(40)
    assert (boss.hp, ball.vy < 0) == (3, True)
    first.drive(throttle=1)
    world.step(120)
    assert abs(boss.x - small.x) == pytest.approx(120, abs=3)


def test_a_kit_too_large_for_the_map_still_respawns():
    world = World(Map(1000, 100), Rules(respawn_seconds=0))
    tank = armed(world, Kit(size=3), y=50)
    tank.kill()
    world.step(5)
    assert tank.alive


@pytest.mark.parametrize(("distance", "hp"), [(2500, 1), (2800, 4)])
def test_a_sniper_hits_hard_fast_and_within_its_range(distance, hp):
    world = World(FIELD)
    sniper, prey = armed(world, SNIPER), world.add_tank(300 + distance, 1000, 0)
    fire_once(world, sniper, 75 if hp == 1 else 200)
    assert prey.hp == hp


def test_pellets_fan_out_evenly_and_each_does_damage():
    world = World(FIELD)
    tank = armed(world, SHOTGUN)
    fire_once(world, tank, 0)
    angles = sorted(world.bullets.angle[world.bullets.alive])
    assert angles == pytest.approx([-0.2, -0.12, -0.04, 0.04, 0.12, 0.2], abs=1e-3)
    prey = armed(world, Kit(hit_points=10), x=400)
    world.step(10)
    assert (prey.hp, tank.shots, tank.hits) == (4, 6, 6)


def test_a_shell_hurts_each_enemy_in_its_blast_once_and_spares_its_own_side():
    world = World(FIELD)
    gunner = armed(world, Kit(weapon=Weapon(blast_radius=150, damage=2)), team=1)
    places = [(800, 1000, 2), (800, 1100, 2), (800, 900, 1), (800, 1250, 2)]
    others = [world.add_tank(x, y, 0, team=team) for x, y, team in places]
    fire_once(world, gunner, 60)
    assert [tank.hp for tank in (gunner, *others)] == [4, 2, 2, 4, 4]


def test_a_shell_bursts_on_a_wall_and_at_the_end_of_its_range():
    world = World(Map(6000, 2000, [box(800, 900, 802, 1300)]))
    kit = Kit(weapon=Weapon(blast_radius=150, range=1000))
    before, behind = world.add_tank(740, 1090, 0), world.add_tank(860, 1090, 0)
    at_the_end = world.add_tank(1344, 400, 0)
    fire_once(world, armed(world, kit), 60)
    fire_once(world, armed(world, kit, y=300), 90)
    assert [tank.hp for tank in (before, behind, at_the_end)] == [3, 4, 3]


def test_bullets_of_different_speeds_collide():
    world = World(FIELD, Rules(bullets_collide=True))
    sniper, other = armed(world, SNIPER), world.add_tank(1500, 1000, math.pi)
    other.drive(fire=True)
    fire_once(world, sniper, 0)
    other.drive(fire=False)
    world.step(120)
    assert (world.statistics().shots, world.statistics().hits) == (2, 0)


def test_a_thousand_kits_are_held_at_once_and_unused_ones_make_room_for_ever():
    world = World(Map(20_000, 20_000), max_tanks=1100)
    tanks = [world.add_tank() for _ in range(1018)]
    for number, tank in enumerate(tanks[:-1]):
        tank.kit = Kit(hit_points=1 + number)
    with pytest.raises(ValueError, match="1,017 different kits"):
        tanks[-1].kit = BOSS
    tanks[1].kit = tanks[2].kit = None
    for number in range(3000):
        tanks[-1].kit = Kit(hit_points=5000 + number)
    assert [tank.max_hp for tank in tanks] == [1, 4, 4, *range(4, 1018), 7999]
    assert World.load(world.save()).checksum() == world.checksum()


def test_a_bullet_in_flight_keeps_its_kit_from_being_reused():
    world = World(FIELD)
    sniper, prey = armed(world, SNIPER), world.add_tank(2500, 1000, 0)
    fire_once(world, sniper, 0)
    for number in range(2100):
        sniper.kit = Kit(hit_points=1 + number)
    world.step(90)
    assert prey.hp == 1


@pytest.mark.parametrize(
    ("kit", "distance", "fires"),
    [(None, 900, False), (SNIPER, 900, True), (None, 650, True), (SHOTGUN, 650, False)],
)
def test_a_bot_fires_within_its_weapons_range(kit, distance, fires):
    world = World(FIELD, Rules(tank_speed=0))
    bot = armed(world, kit and kit.replace(speed=0), bot=True, skill=3)
    world.add_tank(300 + distance, 1000, 0)
    world.step(120)
    assert (bot.shots > 0) == fires


@pytest.mark.parametrize("speed", [400, 3000])
def test_a_bot_leads_its_target_by_its_own_bullets_speed(speed):
    world = World(Map(2000, 2000), Rules(hit_points=200))
    bot = armed(world, Kit(speed=0, weapon=Weapon(speed=speed)), bot=True, skill=3)
    prey = world.add_tank(650, 600, math.pi / 2)
    prey.kit = Kit(speed=120)
    prey.drive(throttle=1)
    world.step(400)
    assert bot.hits >= 0.6 * bot.shots > 3


def test_a_large_bot_gets_about_among_walls():
    world = World(Map.generate(4000, 40))
    bot = world.add_tank(bot=True)
    bot.kit, travelled = Kit(size=2.5), 0
    for _ in range(60):
        place = bot.x, bot.y
        world.step(60)
        travelled += math.dist(place, (bot.x, bot.y))
    assert travelled > 0.5 * 220 * 60


def test_damage_and_kills_take_the_way_of_a_bullets_hit():
    world = World(FIELD)
    tank, other = world.add_tank(), world.add_tank()
    assert [(e.kind, e.tank, e.by) for e in tank.damage(3, other)] == [("hit", tank, other)]
    tank.grant("shield", 9)
    assert (tank.damage(1), tank.hp) == ([], 1)
    assert [event.kind for event in tank.kill(other)] == ["hit", "kill"]
    assert tank.kill() == tank.damage(10**9) == []
    assert (tank.deaths, other.kills, world.statistics().kills) == (1, 1, 1)
    assert other.kill(other)[-1].by is None
    assert other.kills == 1


def test_an_explosion_reaches_each_hull_that_no_high_wall_hides():
    walls = [box(1100, 900, 1101, 1100), Wall(box(900, 900, 901, 1100), stops_bullets=False)]
    world = World(Map(2000, 2000, walls))
    places = [(1000, 1219), (1000, 779), (1150, 1000), (850, 1000)]
    grazed, beyond, hidden, over_low_wall = (world.add_tank(*at, 0, team=1) for at in places)
    world.explode(1000, 1000, radius=200, damage=2, by=grazed)
    assert [tank.hp for tank in (grazed, beyond, hidden, over_low_wall)] == [2, 4, 4, 2]


def test_hits_beyond_a_ticks_events_do_their_damage_and_are_counted():
    world = World(Map(1500, 1500), Rules(hit_points=200), max_tanks=30)
    tanks = [world.add_tank() for _ in range(30)]
    world.shoot(1, 1, math.pi, Weapon(pellets=32, blast_radius=2000))
    world.step(3)
    counts = world.statistics()
    assert sum(200 - tank.hp for tank in tanks) == counts.hits > 800
    assert counts.hits_unreported == counts.hits - len(world.events) > 0


def test_a_shot_from_no_tank_hits_anyone_but_the_side_that_it_counts_for():
    world = World(FIELD)
    owner, ally = world.add_tank(300, 1000, 0, team=1), world.add_tank(500, 1000, 0, team=1)
    enemy = world.add_tank(700, 1000, 0, team=2)
    world.shoot(100, 1000, 0, Weapon(damage=4), by=owner)
    world.shoot(100, 1000, 0, Weapon(damage=2))
    world.step(60)
    assert (owner.hp, ally.hp, enemy.hp, owner.kills) == (2, 4, 0, 1)
    assert World.load(world.save()).checksum() == world.checksum()
