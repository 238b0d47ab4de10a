# Tells a mode when a tank's pivot enters or leaves one of its zones.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.geometry cimport bounds_hold
from tanksim._kernel.maths cimport Vec
from tanksim._kernel.state cimport ENTER, EXIT, Ref, State, Tank, Zone, raise_event, ref_to


cdef inline bint is_in_zone(const Zone* zone, Vec at) noexcept nogil:
    """Counts the edges to the right, so a zone need not be convex."""
    cdef Vec a = zone.points[zone.point_count - 1], b
    cdef bint inside = False
    cdef int32_t i
    for i in range(zone.point_count if bounds_hold(zone.bounds, at) else 0):
        b = zone.points[i]
        if (a.y > at.y) != (b.y > at.y):
            inside ^= at.x < a.x + (at.y - a.y) / (b.y - a.y) * (b.x - a.x)
        a = b
    return inside


cdef inline void watch_zones(State* world) noexcept nogil:
    """A tank that dies leaves its zones."""
    cdef int32_t slot, zone
    cdef uint32_t inside
    cdef Tank* tank
    for slot in world.tank_pool.slots[:world.tank_pool.count if world.zone_count else 0]:
        tank = &world.tanks[slot]
        for zone in range(world.zone_count):
            inside = tank.alive != 0 and is_in_zone(&world.zones[zone], tank.body.at)
            if inside != tank.zones >> zone & 1:
                tank.zones ^= <uint32_t>1 << zone
                raise_event(world, ENTER if inside else EXIT, ref_to(world, slot), Ref(zone, 0),
                            tank.body.at)
