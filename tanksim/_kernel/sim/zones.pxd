# Trigger zones: moves them, and tells a mode when a tank's pivot or a disc's centre crosses one.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, along, scaled
from tanksim._kernel.collision.packed_map cimport bounds_of
from tanksim._kernel.collision.spawn_areas cimport Area, is_in_area
from tanksim._kernel.sim.state cimport (
    BODY_ENTER, ENTER, EXIT, Disc, Event, Ref, State, Tank, ZoneMove, disc_ref, raise_event, ref_to,
)


cdef inline void shape_zone(Area* zone, const ZoneMove* move) noexcept nogil:
    """Put its corners where they are at this point of the move."""
    cdef float share = <float>move.ticks_done / move.ticks
    cdef Vec* points = <Vec*>zone.points
    cdef int32_t i
    for i in range(zone.point_count):
        points[i] = along(scaled(move.start[i], 1 - share), move.end[i], share)
    zone.bounds = bounds_of(points, zone.point_count)


cdef inline void move_zones(State* world) noexcept nogil:
    cdef int32_t zone
    for zone in range(world.zone_count):
        if world.zone_moves[zone].ticks_done < world.zone_moves[zone].ticks:
            world.zone_moves[zone].ticks_done += 1
            shape_zone(&world.zones[zone], &world.zone_moves[zone])


cdef inline void watch_discs(State* world) noexcept nogil:
    cdef int32_t slot, zone
    cdef uint32_t inside
    cdef Disc* disc
    for slot in world.disc_pool.slots[:world.disc_pool.count]:
        disc = &world.discs[slot]
        for zone in range(world.zone_count):
            inside = is_in_area(&world.zones[zone], disc.at) != 0
            if inside != disc.zones >> zone & 1:
                disc.zones ^= <uint32_t>1 << zone
                if inside:
                    raise_event(world, BODY_ENTER, Ref(zone, 0), disc_ref(world, slot), disc.at)


cdef inline void watch_tanks(State* world) noexcept nogil:
    """A tank that dies leaves its zones."""
    cdef int32_t slot, zone
    cdef uint32_t inside
    cdef Tank* tank
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        tank = &world.tanks[slot]
        for zone in range(world.zone_count):
            inside = tank.alive != 0 and is_in_area(&world.zones[zone], tank.body.at)
            if inside != tank.zones >> zone & 1:
                tank.zones ^= <uint32_t>1 << zone
                raise_event(world, ENTER if inside else EXIT, ref_to(world, slot), Ref(zone, 0),
                            tank.body.at)


cdef inline void watch_zones(State* world) noexcept nogil:
    if world.zone_count:
        move_zones(world)
        watch_tanks(world)
        watch_discs(world)


cdef inline uint32_t without_bit(uint32_t bits, int32_t bit) noexcept nogil:
    cdef uint32_t below = (<uint32_t>1 << bit) - 1
    return bits & below | bits >> 1 & ~below


cdef inline void drop_zone_events(State* world, int32_t zone) noexcept nogil:
    """Those of the last step, which may not have been read yet, name zones by number."""
    cdef int32_t i, kept = 0
    cdef Event* event
    cdef int32_t* number
    for i in range(world.event_count):
        world.events[kept] = world.events[i]
        event = &world.events[kept]
        if event.kind == ENTER or event.kind == EXIT or event.kind == BODY_ENTER:
            number = &event.tank.slot if event.kind == BODY_ENTER else &event.other.slot
            kept -= number[0] == zone
            number[0] -= number[0] > zone
        kept += 1
    world.event_count = kept


cdef inline void remove_zone(State* world, int32_t zone) noexcept nogil:
    """The later ones move down by one."""
    cdef int32_t i
    world.zone_count -= 1
    for i in range(zone, world.zone_count):
        world.zones[i], world.zone_moves[i] = world.zones[i + 1], world.zone_moves[i + 1]
    for i in range(world.tank_pool.touched):
        world.tanks[i].zones = without_bit(world.tanks[i].zones, zone)
    for i in range(world.disc_pool.touched):
        world.discs[i].zones = without_bit(world.discs[i].zones, zone)
    drop_zone_events(world, zone)
