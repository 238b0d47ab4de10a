# Empties a world in place, so that its memory can serve another episode.

from libc.stdint cimport uint64_t
from libc.string cimport memset

from tanksim._kernel.collision.sectors cimport Sectors, empty_sectors
from tanksim._kernel.sim.pool cimport Pool
from tanksim._kernel.sim.props cimport remove_prop
from tanksim._kernel.sim.state cimport Bullet, Counters, Disc, Pose, Prop, State, Tank


cdef inline void empty_pool(
    Pool* pool, Sectors* sectors, void* records, size_t record_bytes
) noexcept nogil:
    memset(records, 0, pool.touched * record_bytes)
    pool.count = pool.touched = pool.ids_given = 0
    empty_sectors(sectors)


cdef inline void clear_world(State* world, uint64_t seed) noexcept nogil:
    """It then plays as a new world with that seed would. Its kits and zones stay."""
    while world.prop_pool.count:  # a box is also a wall of the terrain
        remove_prop(world, world.prop_pool.slots[world.prop_pool.count - 1])
    empty_pool(&world.tank_pool, &world.tank_sectors, world.tanks, sizeof(Tank))
    empty_pool(&world.bullet_pool, &world.bullet_sectors, world.bullets, sizeof(Bullet))
    empty_pool(&world.prop_pool, &world.prop_sectors, world.props, sizeof(Prop))
    empty_pool(&world.disc_pool, &world.disc_sectors, world.discs, sizeof(Disc))
    memset(world.history, 0, sizeof(Pose) * world.history_ticks * world.tank_pool.capacity)
    memset(&world.counters, 0, sizeof(Counters))
    world.tick, world.seed, world.bot_count = 0, seed, 0
