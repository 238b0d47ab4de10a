# Finds which of a batch of points may have a tank near them.
#
# The tanks' sectors suit the levels' hulls. A search that allowed for one boss everywhere would be
# several times slower, so the few larger hulls are also put in wider sectors of their own.

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from tanksim._kernel.base.simd cimport BATCH
from tanksim._kernel.base.tuning cimport LEVELS, hull_radius
from tanksim._kernel.collision.sectors cimport Probes, Sectors, empty_sectors, enter_sectors, sift
from tanksim._kernel.sim.state cimport State


cdef inline float usual_radius(const State* world) noexcept nogil:
    """No hull that is not large reaches further."""
    return min(world.extremes.hull_radius, hull_radius(world.kits[<int>LEVELS].size))


cdef inline bint is_large_tank(const State* world, int32_t slot) noexcept nogil:
    return world.tanks[slot].body.size > world.kits[<int>LEVELS].size


cdef inline bint has_large_kits(const State* world) noexcept nogil:
    return world.extremes.hull_radius > usual_radius(world)


cdef inline void index_large_tanks(State* world) noexcept nogil:
    """At the start of each phase that calls `sift_tanks`."""
    cdef int32_t slot
    if has_large_kits(world):
        empty_sectors(&world.large_sectors)
        for slot in world.tank_pool.slots[:world.tank_pool.count]:
            if is_large_tank(world, slot):
                enter_sectors(&world.large_sectors, slot, world.tanks[slot].body.at)


cdef inline int32_t sift_more(
    const Sectors* sectors, const Probes* probes, int32_t count, float reach, int32_t* chosen,
    int32_t chosen_count,
) noexcept nogil:
    """Add what `sift` finds to the probes that are chosen already, and keep them in order."""
    cdef uint8_t[<int>BATCH] is_chosen
    cdef int32_t i, kept = 0
    memset(is_chosen, 0, BATCH)
    for i in chosen[:chosen_count]:
        is_chosen[i] = True
    chosen_count = sift(sectors[0], probes, count, reach, chosen)
    for i in chosen[:chosen_count]:
        is_chosen[i] = True
    for i in range(count):
        chosen[kept] = i
        kept += is_chosen[i]
    return kept


cdef inline int32_t sift_tanks(
    const State* world, const Probes* probes, int32_t count, float gap, int32_t* chosen
) noexcept nogil:
    """List the probes that may be within `gap` of a hull, and count them."""
    cdef int32_t kept = sift(world.tank_sectors, probes, count, gap + usual_radius(world), chosen)
    if not has_large_kits(world):
        return kept
    return sift_more(&world.large_sectors, probes, count, gap + world.extremes.hull_radius, chosen,
                     kept)
