# Everything that a world is. World allocates the arrays; the kernel only fills them.
# The structs have no padding, because the checksum reads their bytes.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from tanksim._kernel.base.maths cimport Vec
from tanksim._kernel.base.simd cimport BATCH
from tanksim._kernel.base.tuning cimport Kit, Tuning
from tanksim._kernel.collision.navigation_grid cimport NavigationGrid
from tanksim._kernel.collision.sectors cimport NO_SLOT, Sectors
from tanksim._kernel.collision.spawn_areas cimport Area
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.sim.body cimport Body, Control
from tanksim._kernel.sim.looks cimport Placing
from tanksim._kernel.sim.pool cimport Pool
from tanksim._kernel.sim.shots cimport Shot

cdef enum:
    MAX_ZONES = 32
    ROUTES = 8
    MAX_TOUCHERS = 8  # of one disc. Another tank's touch is reported once one of them has left.

# Names a tank, a prop or a disc even after its slot has gone to another.
cdef struct Ref:
    int32_t slot
    uint32_t id

cdef struct Tank:
    Body body
    uint32_t id  # 0 in a free slot
    uint32_t kills
    uint32_t deaths
    uint32_t shots
    uint32_t hits
    int32_t score  # the mode's
    uint32_t zones  # a bit for each that it is in
    uint32_t killer_id  # of the latest death
    uint16_t respawn_ticks
    uint16_t life  # counts the slot's spawns, so that nothing is blended across one
    uint16_t hp
    uint8_t team  # 0 is everyone's enemy
    uint8_t alive
    uint8_t bot  # its skill from 1 to 3, or 0
    uint8_t carried_look  # of an item that it is shown with
    uint8_t carried_team
    uint8_t unused

cdef struct Bullet:
    Vec at
    Shot shot
    Ref owner  # may be nobody
    Ref target  # of a missile
    float range_left  # at the start of this line
    uint32_t id
    uint16_t linger_ticks  # an ended bullet keeps its slot until every client can have seen it
    uint8_t team
    uint8_t alive

# A wall or a crate that came in play, or an item.
cdef struct Prop:
    Placing placing
    uint32_t id  # 0 in a free slot
    uint32_t ticks_left  # 0 is for ever
    uint32_t barred_team  # cannot take it

# What modes call a body: a ball, a barrel or a mine. In the kernel, a Body is part of a tank.
cdef struct Disc:
    Vec at
    Vec velocity  # units a second
    float radius
    float bounce  # the share of its speed into something that it comes back with
    float drag  # the share of its speed that it loses in a tick
    uint32_t id  # 0 in a free slot
    uint32_t zones  # a bit for each that it is in
    Ref pusher  # the last tank to touch it or shoot it
    uint16_t hp  # 0 if nothing can destroy it
    uint16_t life  # counts its placings, so that nothing is blended across one
    uint8_t look
    uint8_t team
    uint8_t fixed
    uint8_t solid  # or else tanks and other discs pass over it
    uint32_t toucher_count
    uint32_t touchers[<int>MAX_TOUCHERS]  # tank ids

# A zone's outline goes from `start` to `end`, each corner in a straight line.
cdef struct ZoneMove:
    const Vec* start
    const Vec* end
    int32_t ticks
    int32_t ticks_done

# Bounds over the kits that tanks and bullets can have, which keep searches small.
cdef struct Extremes:
    float hull_radius
    float speed
    float hull_turn
    float bullet_stride

# An entry of the pose history: see lag_compensation.pxd.
cdef struct Pose:
    Vec at
    uint16_t heading_steps
    uint16_t life

cdef struct Brain:
    Vec order  # where the mode wants it, if `has_order`
    Ref chased  # a disc that it drives at, and pushes towards `order`
    Vec goal  # where it is going by itself
    Vec last_at  # where the bot last was seen to have got somewhere
    uint16_t goal_thoughts  # left before it picks another goal
    uint8_t stuck_thoughts
    uint8_t escape_thoughts  # left
    int16_t has_order
    int16_t side  # 1 or -1: the way it circles enemies and turns from walls

# tanksim/_world/records.py names them in this order.
cdef enum EventKind:
    HIT
    KILL
    SPAWN
    PICKUP
    EXPIRE
    BREAK
    ENTER
    EXIT
    TOUCH
    DESTROY
    BODY_ENTER

cdef struct Event:
    int32_t kind
    uint32_t tick
    Ref tank  # for BODY_ENTER, in its slot the zone
    Ref other  # the shooter, the prop, the disc, or in its slot the zone
    Vec at

cdef struct Counters:
    uint64_t shots
    uint64_t hits
    uint64_t kills
    uint64_t contacts  # pairs of tanks pushed apart
    uint64_t shots_refused  # because every bullet slot was taken
    uint64_t spawns_delayed  # by a tick, because no free ground was found
    uint64_t props_refused  # because their kind was at its cap
    uint64_t hits_unreported  # by blasts, beyond the events that a tick has room for

cdef struct State:
    Tuning tuning
    Terrain* terrain  # changed only if it has spare walls, and is then the world's own
    const NavigationGrid* navigation
    uint32_t tick
    uint64_t seed
    Counters counters

    Kit* kits
    uint32_t* kit_editions  # for each, the value of `kit_edition` when it was defined
    uint32_t kit_edition  # counts definitions, so that clients are told of a number's new meaning
    int32_t kit_count
    int32_t last_kit  # the number that was defined last
    Extremes extremes

    Pool tank_pool
    Sectors tank_sectors  # wrecks too, as clients see them
    Tank* tanks
    Control* controls
    Brain* brains
    Ref* watched  # whom each follows while it is dead. No phase reads it, so it is not in Tank.
    int32_t bot_count
    int32_t top_level  # that any tank has had
    Pose* history  # history_ticks rows of one pose a slot
    int32_t history_ticks  # a power of two

    Pool bullet_pool
    Sectors bullet_sectors
    Bullet* bullets

    Pool prop_pool
    Sectors prop_sectors
    Prop* props  # a solid one is the terrain's spare wall of the same number
    int32_t prop_counts[3]  # walls, crates and items
    int32_t prop_caps[3]

    Pool disc_pool  # has no capacity until the first is added
    Sectors disc_sectors
    Disc* discs
    float top_disc_radius  # that any has had

    Area zones[<int>MAX_ZONES]
    ZoneMove zone_moves[<int>MAX_ZONES]
    int32_t zone_count

    uint16_t* routes  # ROUTES rows of steps to a goal, one for each lattice point; NULL until used
    int32_t* route_queue
    int32_t route_goals[<int>ROUTES]  # lattice indices, or NO_SLOT

    uint32_t wanted_events  # a bit for each kind
    Event* events  # has room for one more tick's worst case whenever a tick begins
    int32_t event_count
    int32_t blast_events_left  # in this tick or command

    # Scratch, with no meaning between phases.
    int32_t* found  # the answer to a query of the sectors
    uint8_t* marks
    Vec* pushes
    Sectors large_sectors  # see broad_phase.pxd; there are none until the world has a mode's kit

ctypedef void (*BatchWork)(State* world, const int32_t* slots, int32_t count) noexcept nogil


cdef inline void in_batches(State* world, const Pool* pool, BatchWork work) noexcept nogil:
    cdef int32_t first = 0
    while first < pool.count:
        work(world, pool.slots + first, min(pool.count - first, BATCH))
        first += BATCH


cdef inline Ref ref_to(const State* world, int32_t slot) noexcept nogil:
    return Ref(slot, world.tanks[slot].id)


cdef inline Ref disc_ref(const State* world, int32_t slot) noexcept nogil:
    return Ref(slot, world.discs[slot].id)


cdef inline const Kit* kit_of(const State* world, int32_t slot) noexcept nogil:
    return &world.kits[world.tanks[slot].body.kit]


cdef inline Ref nobody() noexcept nogil:
    return Ref(NO_SLOT, 0)


cdef inline int32_t followed_slot(const State* world, int32_t slot) noexcept nogil:
    """Of the tank that this one's view is centred on: its own, unless it is dead and watching."""
    if world.tanks[slot].alive:
        return slot
    cdef Ref watched = world.watched[slot]
    return watched.slot if watched.id and world.tanks[watched.slot].id == watched.id else slot


cdef inline bint are_allies(uint8_t team, uint8_t other_team) noexcept nogil:
    return team != 0 and team == other_team


cdef inline void raise_event(
    State* world, EventKind kind, Ref tank, Ref other, Vec at
) noexcept nogil:
    world.events[world.event_count] = Event(kind, world.tick, tank, other, at)
    world.event_count += world.wanted_events >> kind & 1
