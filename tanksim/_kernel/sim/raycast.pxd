# Ray casts against tanks and discs: the first along a ray, and the nearest in line of sight.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, along, between, dot, endless, length
from tanksim._kernel.base.tuning cimport half_hull
from tanksim._kernel.collision.geometry cimport (
    Bounds, Quad, around, around_segment, circle_entry, ray_entry, rectangle,
)
from tanksim._kernel.collision.sectors cimport NO_SLOT, gather
from tanksim._kernel.collision.terrain cimport is_clear_between
from tanksim._kernel.sim.lag_compensation cimport rewind_margin, rewind_tank
from tanksim._kernel.sim.state cimport Disc, State, Tank, are_allies

cdef enum:
    SIGHT_LINES = 3  # tried, nearest first, before a search gives up

cdef struct Ray:
    Vec start
    Vec forward
    float reach
    int32_t ticks_ago  # the ray meets tanks where they were then
    uint32_t shooter_id  # it passes through this tank, and through its team
    uint8_t team

cdef struct Hit:
    int32_t slot  # NO_SLOT for a miss
    float distance


cdef inline bint is_enemy(const Tank* tank, uint32_t id, uint8_t team) noexcept nogil:
    return tank.alive and tank.id != id and not are_allies(team, tank.team)


cdef inline float hull_distance(const State* world, const Ray* ray, int32_t slot) noexcept nogil:
    cdef const Tank* tank = &world.tanks[slot]
    cdef Vec at = tank.body.at, forward = tank.body.forward
    cdef Quad quad
    if not is_enemy(tank, ray.shooter_id, ray.team):
        return endless()
    if ray.ticks_ago and not rewind_tank(world, slot, ray.ticks_ago, &at, &forward):
        return endless()
    cdef Vec half = half_hull(tank.body.size)
    return ray_entry(rectangle(&quad, at, forward, half), ray.start, ray.forward, ray.reach)


cdef inline Hit first_tank(State* world, const Ray* ray) noexcept nogil:
    cdef float margin = world.extremes.hull_radius + rewind_margin(world, ray.ticks_ago)
    cdef Bounds near = around_segment(ray.start, along(ray.start, ray.forward, ray.reach), margin)
    cdef int32_t count = gather(&world.tank_sectors, near, world.found), slot
    cdef Hit first = Hit(NO_SLOT, endless())
    cdef float distance
    for slot in world.found[:count]:
        distance = hull_distance(world, ray, slot)
        if distance < first.distance:
            first = Hit(slot, distance)
    return first


cdef inline bint stops_bullets(bint solid, int32_t hp) noexcept nogil:
    """A disc that tanks drive over can still be shot, if it has hit points."""
    return solid or hp > 0


cdef inline Hit first_disc(State* world, const Ray* ray) noexcept nogil:
    """Of those that stop bullets. A ray can leave a fixed one, so that a tower can fire."""
    cdef Hit first = Hit(NO_SLOT, endless())
    if not world.disc_pool.count:
        return first
    cdef int32_t slot, count = gather(&world.disc_sectors, around_segment(
        ray.start, along(ray.start, ray.forward, ray.reach), world.top_disc_radius), world.found)
    cdef const Disc* disc
    cdef float distance
    for slot in world.found[:count]:
        disc = &world.discs[slot]
        distance = circle_entry(disc.at, disc.radius, ray.start, ray.forward, ray.reach)
        if (distance < first.distance and stops_bullets(disc.solid, disc.hp)
                and not (disc.fixed and length(between(ray.start, disc.at)) < disc.radius - 1)):
            first = Hit(slot, distance)
    return first


cdef inline bint is_near_disc(State* world, Vec at, float reach) noexcept nogil:
    if not world.disc_pool.count:
        return False
    cdef float wide = reach + world.top_disc_radius
    cdef int32_t slot, count = gather(&world.disc_sectors, around(at, wide, wide), world.found)
    for slot in world.found[:count]:
        if length(between(at, world.discs[slot].at)) < reach + world.discs[slot].radius:
            return True
    return False


cdef inline int32_t nearest_enemy(State* world, const Ray* eye, Bounds area) noexcept nogil:
    """The nearest in `area` with no wall in the line of fire, or NO_SLOT.

    It must lie within 60 degrees of the eye's `forward`, unless that is zero.
    """
    cdef int32_t count = gather(&world.tank_sectors, area, world.found), i, best
    cdef float least, distance
    cdef const Tank* tank
    cdef Vec way
    for _ in range(SIGHT_LINES):
        best, least = NO_SLOT, endless()
        for i in range(count):
            tank = &world.tanks[world.found[i]]
            way = between(eye.start, tank.body.at)
            distance = length(way)
            if (distance < least and is_enemy(tank, eye.shooter_id, eye.team)
                    and 2 * dot(way, eye.forward) >= distance * dot(eye.forward, eye.forward)):
                best, least = i, distance
        if best == NO_SLOT:
            break
        tank = &world.tanks[world.found[best]]
        if is_clear_between(world.terrain, eye.start, tank.body.at, False):
            return world.found[best]
        count -= 1
        world.found[best] = world.found[count]
    return NO_SLOT
