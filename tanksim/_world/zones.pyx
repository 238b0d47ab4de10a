"""A world's zones: their outlines by number, and World's commands for them."""

from libc.stdint cimport int32_t

import numpy as np

from tanksim._world.outlines import paired
from tanksim.maps import Zone

from tanksim._kernel.base.maths cimport Vec
from tanksim._kernel.sim.state cimport MAX_ZONES, ZoneMove
from tanksim._kernel.sim.zones cimport remove_zone, shape_zone
from tanksim._world.arguments cimport ranged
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


cdef class ZoneCommands(WorldState):
    """The part of World that checks the arguments of its zone commands, and records them."""

    cdef int _note_zones(self, str command, dict arguments) except -1:
        self._zone_changes += 1
        if self._observer is not None:
            self._observer.note(command, arguments)

    def _zone_number(self, zone):
        for index in range(len(self._zones)):
            if self._zones[index] is zone:
                return index
        if not (isinstance(zone, Zone) and zone in self._zones):
            raise ValueError(f"{zone!r:.60} is not one of the zones that have been added")
        return self._zones.index(zone)

    def add_zone(self, zone):
        """Raise "enter", "exit" and "body_enter" events for a Zone."""
        if not isinstance(zone, Zone):
            raise ValueError(f"{zone!r} is not a Zone")
        add(self, zone)
        self._note_zones("add_zone", {"name": str(zone.name), "points": zone.points,
                                      "team": zone.team})

    def move_zone(self, zone, to, seconds=0):
        """Move a zone's outline evenly, from where it is now to that of the Zone `to`."""
        index = self._zone_number(zone)
        if not isinstance(to, Zone):
            raise ValueError(f"to must be a Zone, not {to!r:.60}")
        cdef double lasts = ranged("seconds", seconds, 0, 1e6)
        cdef int32_t ticks = self.rules.ticks(lasts)
        start, end = paired(outline(self, index), to.points)
        move(self, index, start, end, max(ticks, 1), 0 if ticks else 1)
        self._note_zones("move_zone", {"index": index, "points": to.points, "seconds": lasts})

    def zone_outline(self, zone):
        """Its corners as they are now. Its own `points` stay as they were when it was added."""
        return outline(self, self._zone_number(zone))

    def remove_zone(self, zone):
        """Forget it, without "exit" events."""
        remove(self, index := self._zone_number(zone))
        self._note_zones("remove_zone", {"index": index})

    def clear_zones(self):
        """Forget them all, without "exit" events."""
        self._claim()
        self.state.event_count = 0
        while self._zones:
            remove(self, 0)
        self._zone_clearings += 1
        self._note_zones("clear_zones", {})
