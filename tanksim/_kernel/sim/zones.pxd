# Trigger zones: tells a mode when a tank's pivot enters or leaves one.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.collision.spawn_areas cimport is_in_area
from tanksim._kernel.sim.state cimport ENTER, EXIT, Ref, State, Tank, raise_event, ref_to


cdef inline void watch_zones(State* world) noexcept nogil:
    """A tank that dies leaves its zones."""
    cdef int32_t slot, zone
    cdef uint32_t inside
    cdef Tank* tank
    for slot in world.tank_pool.slots[:world.tank_pool.count if world.zone_count else 0]:
        tank = &world.tanks[slot]
        for zone in range(world.zone_count):
            inside = tank.alive != 0 and is_in_area(&world.zones[zone], tank.body.at)
            if inside != tank.zones >> zone & 1:
                tank.zones ^= <uint32_t>1 << zone
                raise_event(world, ENTER if inside else EXIT, ref_to(world, slot), Ref(zone, 0),
                            tank.body.at)
