# The phases that move every tank of a world.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec, along, dot
from tanksim._kernel.base.simd cimport Integers
from tanksim._kernel.base.tuning cimport hull_radius
from tanksim._kernel.collision.geometry cimport Bounds, around
from tanksim._kernel.collision.sectors cimport Probes, gather_above, move_in_sectors, sift
from tanksim._kernel.sim.movement cimport MoveBatch, add_to_batch, contact_push, drive, shove
from tanksim._kernel.sim.pool cimport tidy
from tanksim._kernel.sim.state cimport State, Tank, in_batches


cdef inline void move_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    cdef MoveBatch batch
    cdef int32_t i
    batch.count = 0
    for i in range(count):
        if world.tanks[slots[i]].alive:
            add_to_batch(&batch, &world.tanks[slots[i]].body, world.controls[slots[i]],
                         &world.tuning)
    drive(&batch, &world.tuning, world.terrain)
    for i in range(count):
        move_in_sectors(&world.tank_sectors, slots[i], world.tanks[slots[i]].body.at)


cdef inline void move_tanks(State* world) noexcept nogil:
    tidy(&world.tank_pool, &world.tank_sectors)
    in_batches(world, &world.tank_pool, move_batch)


cdef inline void find_contacts(State* world, int32_t slot, float reach) noexcept nogil:
    cdef const Tank* tank = &world.tanks[slot]
    cdef Bounds near = around(tank.body.at, reach, reach)
    cdef int32_t count = gather_above(&world.tank_sectors, near, slot, world.found)
    cdef int32_t other
    cdef Vec push
    for other in world.found[:count]:
        if world.tanks[other].alive:
            push = contact_push(&tank.body, &world.tanks[other].body, &world.tuning)
            if dot(push, push) > 0:
                world.pushes[slot] = along(world.pushes[slot], push, 1)
                world.pushes[other] = along(world.pushes[other], push, -1)
                world.counters.contacts += 1


cdef inline void contact_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    cdef float reach = 2 * hull_radius(&world.tuning, world.top_level)
    cdef Integers chosen
    cdef Probes probes
    cdef Vec at
    cdef int32_t i
    for i in range(count):
        at = world.tank_sectors.residents[slots[i]].at
        probes.x[i], probes.y[i] = at.x, at.y
        probes.floor[i] = slots[i]  # so that each pair is found once
    count = sift(world.tank_sectors, &probes, count, reach, chosen)
    for i in chosen[:count]:
        if world.tanks[slots[i]].alive:
            find_contacts(world, slots[i], reach)


cdef inline void separate_tanks(State* world) noexcept nogil:
    """All pushes are found before any is applied, so no tank gains by its slot."""
    cdef int32_t slot
    in_batches(world, &world.tank_pool, contact_batch)
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        if world.pushes[slot].x or world.pushes[slot].y:
            shove(&world.tanks[slot].body, &world.tuning, world.terrain, world.pushes[slot])
            move_in_sectors(&world.tank_sectors, slot, world.tanks[slot].body.at)
            world.pushes[slot] = Vec(0, 0)
