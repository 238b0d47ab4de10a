# The phases that move every tank of a world.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec, along, dot
from tanksim._kernel.base.simd cimport Integers
from tanksim._kernel.base.tuning cimport MAX_STRIDES, Kit, hull_radius
from tanksim._kernel.collision.geometry cimport Bounds, around
from tanksim._kernel.collision.sectors cimport Probes, gather_above, move_in_sectors
from tanksim._kernel.sim.broad_phase cimport (
    has_large_kits, index_large_tanks, is_large_tank, sift_tanks, usual_radius,
)
from tanksim._kernel.sim.movement cimport (
    SHOVE_SPEED, MoveBatch, add_to_batch, contact_push, drive, shove,
)
from tanksim._kernel.sim.pool cimport tidy
from tanksim._kernel.sim.state cimport State, Tank, in_batches, kit_of

cdef enum:
    NO_MORE_STRIDES = MAX_STRIDES + 2


cdef inline int32_t drive_alike(
    State* world, const int32_t* slots, int32_t count, int32_t strides
) noexcept nogil:
    """Drive those whose kits have this many strides. Returns the next number that one has."""
    cdef int32_t slot, following = NO_MORE_STRIDES
    cdef const Kit* kit
    cdef MoveBatch batch
    batch.count = 0
    for slot in slots[:count]:
        kit = kit_of(world, slot)
        if kit.strides > strides:
            following = min(following, kit.strides)
        elif kit.strides == strides and world.tanks[slot].alive:
            add_to_batch(&batch, &world.tanks[slot].body, kit, world.controls[slot], &world.tuning)
    drive(&batch, strides, &world.tuning, world.terrain)
    return following


cdef inline void move_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    cdef int32_t i, strides = 1
    while strides != NO_MORE_STRIDES:
        strides = drive_alike(world, slots, count, strides)
    for i in range(count):
        move_in_sectors(&world.tank_sectors, slots[i], world.tanks[slots[i]].body.at)


cdef inline void move_tanks(State* world) noexcept nogil:
    tidy(&world.tank_pool, &world.tank_sectors)
    in_batches(world, &world.tank_pool, move_batch)


cdef inline void find_contacts(State* world, int32_t slot) noexcept nogil:
    cdef const Tank* tank = &world.tanks[slot]
    cdef float reach = hull_radius(tank.body.size) + world.extremes.hull_radius
    cdef Bounds near = around(tank.body.at, reach, reach)
    cdef int32_t count = gather_above(&world.tank_sectors, near, slot, world.found)
    cdef int32_t other
    cdef Vec push
    for other in world.found[:count]:
        if world.tanks[other].alive:
            push = contact_push(&tank.body, &world.tanks[other].body)
            if dot(push, push) > 0:
                world.pushes[slot] = along(world.pushes[slot], push, 1)
                world.pushes[other] = along(world.pushes[other], push, -1)
                world.counters.contacts += 1


cdef inline void contact_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    """Of the tanks that are not large."""
    cdef Integers chosen
    cdef Probes probes
    cdef Vec at
    cdef int32_t i
    for i in range(count):
        at = world.tank_sectors.residents[slots[i]].at
        probes.x[i], probes.y[i] = at.x, at.y
        probes.floor[i] = slots[i]  # so that each pair is found once
    count = sift_tanks(world, &probes, count, usual_radius(world), chosen)
    for i in chosen[:count]:
        if world.tanks[slots[i]].alive and not is_large_tank(world, slots[i]):
            find_contacts(world, slots[i])


cdef inline void separate_tanks(State* world) noexcept nogil:
    """All pushes are found before any is applied, so no tank gains by its slot."""
    cdef int32_t slot
    index_large_tanks(world)
    in_batches(world, &world.tank_pool, contact_batch)
    for slot in world.tank_pool.slots[:world.tank_pool.count if has_large_kits(world) else 0]:
        if world.tanks[slot].alive and is_large_tank(world, slot):
            find_contacts(world, slot)
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        if world.pushes[slot].x or world.pushes[slot].y:
            shove(&world.tanks[slot].body, &world.tuning, world.terrain, world.pushes[slot],
                  SHOVE_SPEED)
            move_in_sectors(&world.tank_sectors, slot, world.tanks[slot].body.at)
            world.pushes[slot] = Vec(0, 0)
