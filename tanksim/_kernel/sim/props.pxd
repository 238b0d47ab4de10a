# Things that come and go in play: walls and crates that grow, and items that tanks take.

from libc.stdint cimport int32_t, int64_t

from tanksim._kernel.base.maths cimport Vec, along, between, dot, endless, random_below, whole
from tanksim._kernel.base.tuning cimport LEVELS, hull_radius
from tanksim._kernel.collision.depenetration cimport depth_in_walls
from tanksim._kernel.collision.geometry cimport Polygon, around, bounds_hold, ray_entry
from tanksim._kernel.collision.sectors cimport NO_SLOT, enter_sectors, gather, leave_sectors
from tanksim._kernel.collision.terrain cimport WALL_REACH, is_clear_between, wall_shape
from tanksim._kernel.collision.wall_grid cimport remove_box
from tanksim._kernel.sim.looks cimport (
    CRATE, FIRST_ITEM, WALL, Placing, build_box, is_solid, placed_at,
)
from tanksim._kernel.sim.pool cimport free_slot, new_id, take_slot
from tanksim._kernel.sim.raycast cimport is_near_disc
from tanksim._kernel.sim.shots cimport find_end
from tanksim._kernel.sim.spawning cimport random_ground
from tanksim._kernel.sim.state cimport (
    EXPIRE, PICKUP, Bullet, Prop, Ref, State, Tank, are_allies, nobody, raise_event, ref_to,
)

cdef enum:
    ITEM_RADIUS = 12
    GROWTH_TRIES = 24  # places looked at for each box that is due
    # A box has this much clear ground on every side of its centre, so that it seals off nothing.
    CLEARING = 117
    PICKUP_TICKS = 2  # each item looks for a taker on every second tick


cdef inline int family_of(int look) noexcept nogil:
    """Its index in prop_counts."""
    return min(look, FIRST_ITEM) - WALL


cdef inline void redirect_bullets(State* world, int32_t slot) noexcept nogil:
    """A box has come or gone, so the bullets that are headed for it end elsewhere."""
    cdef int32_t wall = world.terrain.wall_count + slot, other
    cdef Polygon box = wall_shape(world.terrain, &world.terrain.walls[wall])
    cdef Bullet* bullet
    for other in world.bullet_pool.slots[:world.bullet_pool.count]:
        bullet = &world.bullets[other]
        if bullet.alive and (bullet.shot.wall == wall or ray_entry(
                box, bullet.at, bullet.shot.forward, bullet.shot.length) < endless()):
            find_end(&bullet.shot, world.terrain,
                     dot(between(bullet.shot.muzzle, bullet.at), bullet.shot.forward))


cdef inline bint install_prop(State* world, int32_t slot) noexcept nogil:
    cdef Placing placing = world.props[slot].placing
    if is_solid(placing) and not (world.terrain.spare_walls
                                  and build_box(world.terrain, slot, placing)):
        return False
    enter_sectors(&world.prop_sectors, slot, placed_at(placing))
    world.prop_counts[family_of(placing.look)] += 1
    return True


cdef inline int32_t add_prop(State* world, Prop prop) noexcept nogil:
    """Returns its slot, or NO_SLOT if there is no room for it."""
    cdef int family = family_of(prop.placing.look)
    if world.prop_counts[family] >= world.prop_caps[family]:
        world.counters.props_refused += 1
        return NO_SLOT
    cdef int32_t slot = take_slot(&world.prop_pool)
    world.props[slot] = prop
    if not install_prop(world, slot):
        free_slot(&world.prop_pool, slot)
        return NO_SLOT
    world.props[slot].id = new_id(&world.prop_pool)
    if is_solid(prop.placing):
        redirect_bullets(world, slot)
    return slot


cdef inline void remove_prop(State* world, int32_t slot) noexcept nogil:
    cdef Prop* prop = &world.props[slot]
    free_slot(&world.prop_pool, slot)
    leave_sectors(&world.prop_sectors, slot)
    world.prop_counts[family_of(prop.placing.look)] -= 1
    prop.id = prop.ticks_left = 0
    if is_solid(prop.placing):
        remove_box(world.terrain, slot)
        redirect_bullets(world, slot)


cdef inline Ref prop_ref(const State* world, int32_t slot) noexcept nogil:
    return Ref(slot, world.props[slot].id)


cdef inline bint is_far_from_tanks(State* world, Vec at) noexcept nogil:
    """No tank can get there within a second, so every client's prediction knows in time."""
    cdef float radius = max(world.extremes.hull_radius, hull_radius(world.kits[<int>LEVELS].size))
    cdef float reach = world.extremes.speed + radius + WALL_REACH + 1
    cdef int32_t count = gather(&world.tank_sectors, around(at, reach, reach), world.found), slot
    cdef Vec way
    for slot in world.found[:count]:
        way = between(at, world.tanks[slot].body.at)
        if dot(way, way) < reach * reach:
            return False
    return True


cdef inline bint is_clearing(State* world, Vec at) noexcept nogil:
    """Nine squares cover it, each small enough for one cell's list of walls."""
    cdef float third = <float>CLEARING / 3
    cdef int square
    if not bounds_hold(world.terrain.bounds, at) or is_near_disc(world, at, CLEARING):
        return False
    for square in range(9):
        if depth_in_walls(world.terrain, Vec(at.x + 2 * third * (square % 3 - 1),
                                             at.y + 2 * third * (square // 3 - 1)),
                          Vec(1, 0), Vec(third, third)) > 0:
            return False
    return not gather(&world.prop_sectors, around(at, WALL_REACH, WALL_REACH), world.found)


cdef inline int32_t place_box(State* world, int look, Vec at, int angle) noexcept nogil:
    cdef Placing placing = Placing(<int32_t>whole(at.x), <int32_t>whole(at.y), angle, look, 0, 0)
    at = placed_at(placing)
    if not (is_far_from_tanks(world, at) and is_clearing(world, at)):
        return NO_SLOT
    return add_prop(world, Prop(placing, 0, 0, 0))


cdef inline int32_t scatter_box(State* world, int look) noexcept nogil:
    cdef int32_t slot = NO_SLOT, tries = GROWTH_TRIES if world.navigation.point_count else 0
    cdef Vec at
    while tries and slot == NO_SLOT:
        at, tries = random_ground(world), tries - 1
        slot = place_box(world, look, at, random_below(&world.seed, 256))
    return slot


cdef inline void grow_boxes(State* world, int look) noexcept nogil:
    """At the steady rate that would reach the cap from nothing in growth_ticks."""
    cdef int64_t cap = world.prop_caps[family_of(look)], period = world.tuning.growth_ticks
    for _ in range((world.tick * cap % period + cap) // period):
        if world.prop_counts[family_of(look)] < cap:
            scatter_box(world, look)


cdef inline bint may_take(const Tank* tank, const Prop* prop) noexcept nogil:
    return tank.alive and not (is_solid(prop.placing) or are_allies(tank.team, prop.barred_team))


cdef inline bint is_in_reach(const State* world, Vec tank, Vec item) noexcept nogil:
    """The line stops just short, as an item may lie on the very face of a wall."""
    return is_clear_between(world.terrain, tank, along(item, between(item, tank), 1.0 / 256), True)


cdef inline int32_t find_taker(State* world, const Prop* prop) noexcept nogil:
    """The nearest tank that is touching an item, with no wall between, and may take it."""
    cdef Vec at = placed_at(prop.placing), way
    cdef float reach = world.extremes.hull_radius + ITEM_RADIUS, least = endless()
    cdef int32_t count = gather(&world.tank_sectors, around(at, reach, reach), world.found), slot
    cdef int32_t taker = NO_SLOT
    cdef const Tank* tank
    for slot in world.found[:count]:
        tank = &world.tanks[slot]
        way = between(at, tank.body.at)
        reach = hull_radius(tank.body.size) + ITEM_RADIUS
        if (dot(way, way) < min(least, reach * reach) and may_take(tank, prop)
                and is_in_reach(world, tank.body.at, at)):
            taker, least = slot, dot(way, way)
    return taker


cdef inline void tend_item(State* world, int32_t slot) noexcept nogil:
    cdef Prop* prop = &world.props[slot]
    cdef int32_t taker = find_taker(world, prop)
    if taker != NO_SLOT:
        raise_event(world, PICKUP, ref_to(world, taker), prop_ref(world, slot),
                    placed_at(prop.placing))
    elif prop.ticks_left and prop.ticks_left <= PICKUP_TICKS:
        raise_event(world, EXPIRE, nobody(), prop_ref(world, slot), placed_at(prop.placing))
    else:
        prop.ticks_left -= PICKUP_TICKS if prop.ticks_left else 0
        return
    remove_prop(world, slot)


cdef inline void tend_props(State* world) noexcept nogil:
    cdef int32_t slot = world.tick % PICKUP_TICKS
    if world.tuning.growth_ticks:
        grow_boxes(world, WALL)
        grow_boxes(world, CRATE)
    while slot < world.prop_pool.touched and world.prop_counts[family_of(FIRST_ITEM)]:
        if (world.props[slot].placing.look >= FIRST_ITEM) & (world.props[slot].id != 0):
            tend_item(world, slot)
        slot += PICKUP_TICKS
