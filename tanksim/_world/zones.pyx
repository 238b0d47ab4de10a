"""A world's zones and their outlines, by number. World checks the arguments, and records them."""

from libc.stdint cimport int32_t

import numpy as np

from tanksim._kernel.base.maths cimport Vec
from tanksim._kernel.sim.state cimport MAX_ZONES, ZoneMove
from tanksim._kernel.sim.zones cimport remove_zone, shape_zone
from tanksim._world.state cimport WorldState
from tanksim.maps._native cimport address_of


cdef int set_outlines(WorldState world, int32_t index, start, end, ticks, done) except -1:
    if not (len(start) == len(end) >= 3 and 0 <= done <= ticks and 0 < ticks < 2**31):
        raise ValueError("a zone's move is out of range")
    outlines = np.array([start, start, end], np.float32).reshape(3, len(start), 2)
    cdef Vec* points = <Vec*>address_of(outlines)
    cdef int32_t count = len(start)
    world._zone_outlines[index:index + 1] = [outlines]
    world.state.zones[index].points, world.state.zones[index].point_count = points, count
    world.state.zone_moves[index] = ZoneMove(points + count, points + 2 * count, ticks, done)
    shape_zone(&world.state.zones[index], &world.state.zone_moves[index])


cdef int32_t checked_index(WorldState world, int32_t index) except -1:
    world._claim()
    if not 0 <= index < world.state.zone_count:
        raise ValueError(f"there is no zone number {index}")
    return index


def add(WorldState world not None, zone):
    world._claim()
    if world.state.zone_count == MAX_ZONES:
        raise ValueError(f"a world watches at most {MAX_ZONES} zones")
    set_outlines(world, world.state.zone_count, zone.points, zone.points, 1, 1)
    world._zones.append(zone)
    world.state.zone_count += 1
    world._make_room_for_events()


def move(WorldState world not None, index, start, end, ticks, ticks_done):
    """The two outlines have as many corners."""
    set_outlines(world, checked_index(world, index), start, end, ticks, ticks_done)


def remove(WorldState world not None, index):
    remove_zone(&world.state, checked_index(world, index))
    del world._zones[index], world._zone_outlines[index]


def outline(WorldState world not None, index):
    """Its corners as they are now."""
    return [(x, y) for x, y in world._zone_outlines[checked_index(world, index)][0].tolist()]


def last_move(WorldState world not None, index):
    """The arguments of `move`. A zone that has never moved has finished one that goes nowhere."""
    cdef ZoneMove last = world.state.zone_moves[checked_index(world, index)]
    _, start, end = world._zone_outlines[index].tolist()
    return start, end, last.ticks, last.ticks_done
