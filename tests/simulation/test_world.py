import gc
import math
import threading

import numpy as np
import pytest

from support import box
from tanksim import Map, Rules, World

FIELD = Map(1000, 1000, [box(400, 400, 600, 600)])


def test_views_follow_the_world_and_only_the_controls_can_be_written():
    world = World(FIELD)
    tank, x = world.add_tank(100, 100, 0), world.tanks.x
    world.controls.throttle[:] = 1
    world.step(10)
    assert x[tank.slot] == tank.x > 100
    assert world.tanks.alive.sum() == 1
    for view in world.tanks.x, world.tanks.alive, world.bullets.x:
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True


def test_a_view_outlives_its_world():
    world = World(FIELD)
    world.add_tank(123, 100)
    x = world.tanks.x
    del world
    gc.collect()
    assert x[0] == 123


def test_a_removed_tanks_handle_raises_even_when_its_slot_is_reused():
    world = World(FIELD)
    old = world.add_tank()
    world.remove_tank(old)
    new = world.add_tank()
    assert (new.slot, new == old) == (old.slot, False)
    for use in lambda: old.x, lambda: old.drive(throttle=1), lambda: world.remove_tank(old):
        with pytest.raises(ValueError, match="removed"):
            use()
    with pytest.raises(ValueError, match="not a tank of this world"):
        World(FIELD).remove_tank(new)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 3e38, -1e9, 1e7, 500])
def test_wild_controls_never_reach_the_state(value):
    world = World(FIELD)
    tank = world.add_tank(100, 100, 0)
    for view in world.controls.throttle, world.controls.steer, world.controls.aim:
        view[:] = value
    world.controls.fire[:] = True
    world.step(100)
    assert np.isfinite([tank.x, tank.y, *world.bullets.x]).all()
    assert math.hypot(tank.vx, tank.vy) <= 220.1
    assert max(abs(tank.heading), abs(tank.turret)) <= 3.1416
    assert World.load(world.save()).checksum() == world.checksum()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda w: w.add_tank(500, 500), "in a wall"),
        (lambda w: w.add_tank(10, 10), "in a wall"),
        (lambda w: w.add_tank(-5000, 100), "off the map"),
        (lambda w: w.add_tank(x=100), "y must be"),
        (lambda w: w.add_tank(math.nan, 100), "x must be"),
        (lambda w: w.add_tank(heading=math.inf), "heading must be"),
        (lambda w: w.add_tank(level=7), "level must be"),
        (lambda w: w.add_tank(team=-1), "team must be"),
        (lambda w: w.add_tank().drive(throttle=math.nan), "throttle must be"),
        (lambda w: w.add_tank().drive(aim="north"), "aim must be"),
        (lambda w: setattr(w.add_tank(), "level", 0), "level must be"),
        (lambda w: [w.add_tank() for _ in range(3)], "full"),
        (lambda w: w.step(-1), "ticks must be"),
        (lambda w: w.step(1.5), "ticks must be"),
        (lambda w: w.raycast(0, 0, math.nan, 0), "x1 must be"),
        (lambda w: World(FIELD, max_tanks=0), "max_tanks must be"),
        (lambda w: World("outpost"), "needs a Map"),
        (lambda w: World(Map(30, 30)).add_tank(), "no free ground"),
        (lambda w: World(FIELD, Rules().model_copy(update={"tick_rate": 0})), "tick_rate"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(World(FIELD, max_tanks=2))


def test_tanks_appear_neither_in_a_pocket_nor_on_each_other():
    pocket = [box(300, 0, 310, 310), box(0, 300, 310, 310)]
    world = World(Map(1200, 1200, pocket), seed=3)
    tanks = [world.add_tank() for _ in range(150)]
    world.step()
    assert not any(tank.x < 300 and tank.y < 300 for tank in tanks)
    assert world.statistics().contacts == 0


def test_a_teams_spawns_come_first_and_free_ground_after():
    world = World(Map(2000, 600, spawns=[(100, 300, 1), (1900, 300, 2)]))
    assert [world.add_tank(team=team).x for team in (2, 1)] == [1900, 100]
    assert world.add_tank(team=1).alive


def test_a_respawn_waits_for_room():
    world = World(Map(125, 42), Rules(hit_points=1, respawn_seconds=0.5))
    shooter, victim = world.add_tank(31, 21, 0), world.add_tank(93, 21, 0)
    shooter.drive(fire=True)
    world.step(5)
    shooter.drive(fire=False)
    blocker = world.add_tank(93, 21, 0)
    world.step(100)
    assert not victim.alive
    assert world.statistics().spawns_delayed > 0
    world.remove_tank(blocker)
    world.step(100)
    assert victim.alive


def test_step_releases_the_gil_and_another_thread_is_refused_meanwhile():
    world = World(Map.generate(4000, 100), max_tanks=300)
    tank, *_ = [world.add_tank(bot=True) for _ in range(300)]
    stepper, refusals = threading.Thread(target=world.step, args=(3000,)), 0
    stepper.start()
    while stepper.is_alive():
        try:
            world.raycast(tank.x, tank.y, 0, 0)
        except RuntimeError:
            refusals += 1
    assert refusals > 100
    assert world.tick == 3000
