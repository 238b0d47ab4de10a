import math
import random
from itertools import pairwise

import pytest

from support.kits import BOSS, SHOTGUN, SNIPER, add_random_body, random_kit
from support.lockstep import Lockstep
from tanksim import Kit, Map, Rules, Weapon, World
from tanksim._netcode import Replica, ViewEncoder

HALF_OF_150_MS = 5  # in ticks, rounded up


def seated(world, tank):
    table = Lockstep(world)
    seat = table.seat(tank, delay_ticks=HALF_OF_150_MS)
    table.tick(120)
    return table, seat


def drive_about(table, seat, chance, ticks):
    for tick in range(ticks):
        if tick % 20 == 0:
            seat.replica.drive(chance.choice([1, 1, -1]), chance.uniform(-1, 1), tick / 50, True)
        table.tick()


@pytest.mark.parametrize("seed", range(20))
def test_a_tank_with_any_kit_is_predicted_exactly_among_walls(seed):
    world, chance = World(Map.generate(2500, 40, seed)), random.Random(seed)
    tank = world.add_tank()
    tank.kit = [SNIPER, SHOTGUN, BOSS][seed] if seed < 3 else random_kit(chance)
    table, seat = seated(world, tank)
    drive_about(table, seat, chance, 1800)
    assert seat.picture()["corrections"] == 0
    assert tank.shots > 10


def test_a_change_of_kit_costs_at_most_one_correction():
    world, chance = World(Map.generate(2500, 40)), random.Random(1)
    table, seat = seated(world, tank := world.add_tank())
    for _ in range(20):
        tank.kit = random_kit(chance)
        drive_about(table, seat, chance, 400)
    assert seat.picture()["corrections"] <= 20


def test_driving_into_a_fixed_body_is_predicted():
    world, chance = World(Map(700, 700)), random.Random(1)
    world.add_body("barrel", 350.1, 350.3, radius=80.1, fixed=True)
    table, seat = seated(world, world.add_tank(100, 350, 0))
    touches = []
    table.room.on_events = lambda: touches.extend(world.events)
    drive_about(table, seat, chance, 30_000)
    assert seat.picture()["corrections"] == 0
    assert len(touches) > 10


def test_a_kit_is_sent_once_and_again_when_its_number_is_reused():
    world = World(Map(1000, 1000))
    own, other = world.add_tank(300, 300), world.add_tank(600, 600)
    encoder, replica = ViewEncoder(own), Replica(world.map.packed)

    def sent(kit):
        other.kit = kit
        replica.receive(snapshot := encoder.snapshot(), 0)
        return len(snapshot), replica.view({}).tanks[0].kit

    sent(None)
    (first, boss), _, (second, again) = sent(BOSS), sent(None), sent(BOSS)
    assert first - second >= 59
    assert boss == again
    assert (boss.hit_points, boss.size, boss.colour, boss.speed) == (500, 2.5, "#802020", 220)
    for lap in range(3):
        for number in range(1017):  # which brings the same number round again
            other.kit = Kit(hit_points=500, size=2.5, speed=lap + number / 1000)
        assert sent(other.kit)[1].speed == pytest.approx(lap + 1.016)


def test_a_crowd_of_kits_and_bodies_arrives_whole_in_snapshots_that_fit_a_packet():
    world, chance = (
        World(Map(1900, 1000), Rules(view_width=4000, view_height=2000)),
        random.Random(1),
    )
    tanks = [world.add_tank() for _ in range(120)]
    for tank in tanks:
        tank.kit = random_kit(chance).replace(size=0.5, speed=0)
    for number in range(120):
        world.add_body("mine", 20 + 15 * number, 20, radius=5, fixed=True, hit_points=1 + number)
    _, seat = seated(world, tanks[0])
    view = seat.view()
    assert max(map(len, seat.snapshots)) <= 1200
    assert {t.id: t.kit.colour for t in view.tanks} == {t.id: t.kit.colour for t in tanks[1:]}
    assert sorted(body.hp for body in view.bodies) == [*range(1, 121)]


def test_a_view_follows_bodies_as_they_come_move_and_go():
    world, chance = World(Map.generate(900, 5), Rules(view_height=2000)), random.Random(2)
    encoder, replica = ViewEncoder(world.add_tank()), Replica(world.map.packed)
    for turn in range(300):
        if turn % 5 == 0 and add_random_body(world, chance) and turn % 15 == 0:
            chance.choice(world.all_bodies()).remove()
        world.step(3)
        replica.receive(encoder.snapshot(), turn / 20)
        seen = {body.id: body for body in replica.view({}).bodies}
        assert seen.keys() == {body.id for body in world.all_bodies()}
        for body in world.all_bodies():
            assert math.dist((body.x, body.y), (seen[body.id].x, seen[body.id].y)) < 0.18
            assert (body.look, body.radius) == (seen[body.id].look, seen[body.id].radius)


def test_a_ball_is_drawn_moving_evenly_and_jumps_when_it_is_placed():
    world = World(Map(3000, 1000))
    ball = world.add_body("ball", 600, 200, drag=0)
    ball.place(600, 200, vx=120)
    table, seat = seated(world, world.add_tank(1000, 600))
    assert seat.view().bodies[0].vx == pytest.approx(120, abs=5)
    path = []
    for tick in range(120):
        if tick == 60:
            ball.place(400, 200)
        table.tick()
        path += [body["x"] for body in seat.picture()["bodies"]]
    steps = [b - a for a, b in pairwise(path)]
    assert steps[:55] == pytest.approx([2] * 55, abs=0.3)
    assert sum(step < 0 for step in steps) == 1


def test_own_pellets_are_drawn_at_once_and_once_each_with_one_flash():
    world = World(Map(3000, 1000))
    (tank := world.add_tank(300, 500, 0)).kit = SHOTGUN
    table, seat = seated(world, tank)
    seat.replica.drive(aim=0, fire=True)
    pictures = []
    for _ in range(25):
        table.tick()
        seat.replica.drive(fire=False)
        pictures.append(seat.picture())
    assert {len(picture["bullets"]) for picture in pictures[4:]} == {6}
    assert sum(len(picture["effects"]) for picture in pictures) == 1


def test_each_blast_is_drawn_once_with_its_radius_and_is_no_bullet():
    world = World(Map(3000, 1000))
    table, seat = seated(world, world.add_tank(300, 500, 0))
    world.explode(700, 200, radius=120)
    world.shoot(700, 800, 0, Weapon(range=100, blast_radius=80))
    blasts = []
    for _ in range(60):
        table.tick()
        blasts += [(e["x"], e["radius"]) for e in seat.picture()["effects"] if e["radius"]]
        assert all(bullet.y == 800 for bullet in seat.view().bullets)
    assert blasts == [(700, 120), (799.5, 80)]
