# Everything that a world is. World allocates the arrays; the kernel only fills them.
# The structs have no padding, because the checksum reads their bytes.

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from tanksim._kernel.ground cimport Ground
from tanksim._kernel.lanes cimport BATCH
from tanksim._kernel.maths cimport Vec
from tanksim._kernel.movement cimport Body, Control
from tanksim._kernel.pool cimport Pool
from tanksim._kernel.sectors cimport NO_SLOT, Sectors
from tanksim._kernel.shots cimport Shot
from tanksim._kernel.terrain cimport Terrain
from tanksim._kernel.tuning cimport Tuning

# Names a tank even after its slot has gone to another.
cdef struct TankRef:
    int32_t slot
    uint32_t id

cdef struct Tank:
    Body body
    uint32_t id  # 0 in a free slot
    uint32_t kills
    uint32_t deaths
    uint32_t shots
    uint32_t killer_id  # of the latest death
    uint16_t respawn_ticks
    uint16_t life  # counts the slot's spawns, so that nothing is blended across one
    uint8_t hp
    uint8_t team  # 0 is everyone's enemy
    uint8_t alive
    uint8_t bot

cdef struct Bullet:
    Vec at
    Shot shot
    TankRef owner
    uint32_t id
    uint16_t linger_ticks  # an ended bullet keeps its slot until every client can have seen it
    uint8_t team
    uint8_t alive

# A tank's past, against which lagged shots are judged.
cdef struct Pose:
    Vec at
    uint16_t heading_steps
    uint16_t life

cdef struct Brain:
    Vec goal
    Vec last_at  # where the bot was when it last thought
    uint16_t goal_thoughts  # left before it picks another goal
    uint8_t stuck_thoughts
    uint8_t escape_thoughts  # left of backing away
    int32_t side  # 1 or -1: the way it circles enemies and turns from walls

cdef enum EventKind:
    HIT
    KILL
    SPAWN

cdef struct Event:
    int32_t kind
    uint32_t tick
    TankRef tank
    TankRef by
    Vec at

cdef struct Counters:
    uint64_t shots
    uint64_t hits
    uint64_t kills
    uint64_t contacts  # pairs of tanks pushed apart
    uint64_t shots_refused  # because every bullet slot was taken
    uint64_t spawns_delayed  # by a tick, because no free ground was found

cdef struct State:
    Tuning tuning
    const Terrain* terrain
    const Ground* ground
    uint32_t tick
    uint64_t seed
    Counters counters

    Pool tank_pool
    Sectors tank_sectors  # wrecks too, as clients see them
    Tank* tanks
    Control* controls
    Brain* brains
    int32_t bot_count
    int32_t top_level  # no hull has been larger, which keeps searches small
    Pose* history  # history_ticks rows of one pose a slot
    int32_t history_ticks  # a power of two

    Pool bullet_pool
    Sectors bullet_sectors
    Bullet* bullets

    Event* events  # has room for one more tick's worst case whenever a tick begins
    int32_t event_count

    # Scratch, with no meaning between phases.
    int32_t* found  # the answer to a query of the sectors
    uint8_t* marks
    Vec* pushes

ctypedef void (*BatchWork)(State* world, const int32_t* slots, int32_t count) noexcept nogil


cdef inline void in_batches(State* world, const Pool* pool, BatchWork work) noexcept nogil:
    cdef int32_t first = 0
    while first < pool.count:
        work(world, pool.slots + first, min(pool.count - first, BATCH))
        first += BATCH


cdef inline TankRef ref_to(const State* world, int32_t slot) noexcept nogil:
    return TankRef(slot, world.tanks[slot].id)


cdef inline TankRef nobody() noexcept nogil:
    return TankRef(NO_SLOT, 0)


cdef inline bint are_allies(uint8_t team, uint8_t other_team) noexcept nogil:
    return team != 0 and team == other_team


cdef inline Pose* poses_at(const State* world, uint32_t tick) noexcept nogil:
    return world.history + <size_t>(tick & world.history_ticks - 1) * world.tank_pool.capacity


cdef inline void raise_event(
    State* world, EventKind kind, int32_t slot, TankRef by, Vec at
) noexcept nogil:
    world.events[world.event_count] = Event(kind, world.tick, ref_to(world, slot), by, at)
    world.event_count += 1
