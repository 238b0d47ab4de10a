import struct
from itertools import pairwise

import pytest

from support.lockstep import Lockstep
from tanksim import Map, World
from tanksim.bench.network.bad_clients import input_message


@pytest.fixture
def seat():
    """A client that sends only what the test tells it to."""
    table = Lockstep(World(Map(9000, 300)))
    seat = table.seat(table.world.add_tank(100, 150, 0))
    seat.sending = False
    table.tick(10)
    return seat


def test_an_input_takes_effect_on_its_tick(seat):
    seat.send(input_message(tick=20, throttle=127))
    seat.table.tick(9)
    assert seat.tank.vx == 0
    seat.table.tick()
    assert seat.tank.vx == 15


@pytest.mark.parametrize("tick", [0, 3, 5000, 2**31 + 11, 2**32 - 1])
def test_an_input_for_a_past_or_far_tick_takes_effect_on_the_next(seat, tick):
    seat.send(input_message(tick=tick, throttle=127))
    seat.table.tick()
    assert seat.tank.vx == 15


def test_an_input_does_not_wait_behind_those_for_later_ticks(seat):
    """As those for a short round's ticks are, when they arrive after a change of map."""
    for tick in 100, 102:
        seat.send(input_message(tick=tick, throttle=-127))
    seat.send(input_message(tick=12, throttle=127))
    seat.table.tick(2)
    assert seat.tank.vx == 15
    seat.table.tick(100)
    assert seat.tank.vx == 220


def test_a_press_survives_when_inputs_collapse_and_is_then_released(seat):
    for fire in False, True, False:
        seat.send(input_message(fire=fire))
    seat.table.tick(100)
    assert seat.tank.shots == 1


@pytest.mark.parametrize(("burst", "every"), [(1, 2), (10, 20), (2, 1), (50, 50)])
def test_sending_more_gives_no_more_speed_or_shots(seat, burst, every):
    for tick in range(300):
        for _ in range(burst if tick % every == 0 else 0):
            seat.send(input_message(throttle=127, fire=True))
        seat.table.tick()
    assert seat.tank.x == pytest.approx(100 + 220 * 5 - 220**2 / 900 / 2, abs=4)
    assert seat.tank.shots == 10


def test_the_extra_step_of_a_negative_axis_gives_no_extra_speed(seat):
    seat.send(input_message(throttle=-128))
    seat.table.tick(15)
    assert seat.tank.vx == pytest.approx(-220 * 0.7)


def test_a_silent_clients_controls_go_neutral(seat):
    seat.send(input_message(throttle=127, fire=True))
    seat.table.tick(119)
    assert seat.tank.vx == 220
    seat.table.tick(120)
    assert (seat.tank.vx, seat.tank.shots) == (0, 5)


def test_a_client_sends_keys_at_once_the_mouse_twenty_times_a_second_and_never_falls_silent(seat):
    table, seat.sending = seat.table, True
    table.tick(120)
    start = len(seat.sent)
    for tick in range(120):
        seat.replica.drive(aim=tick / 50)
        table.tick()
    assert len(seat.sent) - start == 40
    for throttle in 1, 0, -1:
        seat.replica.drive(throttle=throttle)
        table.tick()
        assert struct.unpack("<BIbbHBB", seat.sent[-1])[2] == 127 * throttle
    table.tick(300)
    ticks = [struct.unpack_from("<BI", message)[1] for message in seat.sent]
    assert max(later - earlier for earlier, later in pairwise(ticks)) <= 60
