# Discs, which modes call bodies: how they roll, and how walls, tanks and other discs push them.
#
# A tank is far heavier than a disc, and yields only to one that is fixed or has nowhere to go.

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from tanksim._kernel.base.maths cimport Vec, along, at_most, between, dot, length, scaled, snap
from tanksim._kernel.base.simd cimport BATCH, Floats, Integers
from tanksim._kernel.base.tuning cimport hull_radius
from tanksim._kernel.collision.depenetration cimport (
    PUSH_OUTS, circle_in_walls, sift_circles, wall_slack,
)
from tanksim._kernel.collision.geometry cimport Overlap, around, bounds_hold
from tanksim._kernel.collision.sectors cimport (
    NO_SLOT, Probes, enter_sectors, gather, gather_above, leave_sectors, move_in_sectors, sift,
)
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.sim.body cimport Body
from tanksim._kernel.sim.broad_phase cimport index_large_tanks, sift_tanks
from tanksim._kernel.sim.movement cimport circle_in_hull, yield_to_circle
from tanksim._kernel.sim.pool cimport free_slot, new_id, take_slot
from tanksim._kernel.sim.raycast cimport is_near_disc
from tanksim._kernel.sim.spawning cimport random_ground
from tanksim._kernel.sim.state cimport (
    MAX_TOUCHERS, TOUCH, Disc, State, Tank, disc_ref, in_batches, kit_of, nobody, raise_event,
    ref_to,
)

cdef enum:
    SMALLEST_RADIUS = 5
    LARGEST_RADIUS = 100
    PLACING_STEPS = 4  # a unit. Snapshots carry a fixed disc exactly, so its push is predicted.
    FASTEST_DISC = 3000  # units a second
    RESTING_SPEED = 2
    PARTING_GAP = 4  # a touch lasts until the tank is this far off
    GROUND_TRIES = 256


cdef inline bint fits_among_walls(const Terrain* terrain, Vec at, float radius) noexcept nogil:
    return (bounds_hold(terrain.bounds, at)
            and circle_in_walls(terrain, at, radius).depth <= wall_slack())


cdef inline Vec snap_placing(Vec at) noexcept nogil:
    return Vec(snap(at.x, PLACING_STEPS), snap(at.y, PLACING_STEPS))


cdef inline bint find_ground(State* world, Disc* disc) noexcept nogil:
    """Move a new disc to where it is clear of walls, tanks and other discs."""
    cdef float reach = disc.radius + world.extremes.hull_radius
    for _ in range(GROUND_TRIES if world.navigation.point_count else 0):
        disc.at = snap_placing(random_ground(world))
        if fits_among_walls(world.terrain, disc.at, disc.radius) and not (
                is_near_disc(world, disc.at, disc.radius)
                or gather(&world.tank_sectors, around(disc.at, reach, reach), world.found)):
            return True
    return False


cdef inline int32_t add_disc(State* world, Disc disc) noexcept nogil:
    """Only for a world with a free slot, and a disc that fits among the walls."""
    cdef int32_t slot = take_slot(&world.disc_pool)
    disc.id = new_id(&world.disc_pool)
    world.discs[slot] = disc
    world.top_disc_radius = max(world.top_disc_radius, disc.radius)
    enter_sectors(&world.disc_sectors, slot, disc.at)
    return slot


cdef inline void remove_disc(State* world, int32_t slot) noexcept nogil:
    free_slot(&world.disc_pool, slot)
    leave_sectors(&world.disc_sectors, slot)
    world.discs[slot].id = 0


cdef inline void kick(Disc* disc, Vec direction, float speed) noexcept nogil:
    if not disc.fixed:
        disc.velocity = at_most(along(disc.velocity, direction, speed), FASTEST_DISC)


cdef inline void place_disc(State* world, int32_t slot, Vec at, Vec velocity) noexcept nogil:
    """Only where it fits among the walls."""
    cdef Disc* disc = &world.discs[slot]
    disc.at, disc.velocity, disc.pusher = at, Vec(0, 0), nobody()
    disc.life += 1
    kick(disc, velocity, 1)
    move_in_sectors(&world.disc_sectors, slot, at)


cdef inline void rebound(Disc* disc, Vec normal, Vec surface_velocity) noexcept nogil:
    cdef float closing = dot(between(disc.velocity, surface_velocity), normal)
    if closing > 0:
        kick(disc, normal, (1 + disc.bounce) * closing)


cdef inline bint slide(Disc* disc, const Terrain* terrain, Vec move) noexcept nogil:
    """As with a hull, the move is refused unless it ends clear, and overlapping where it began."""
    cdef Vec at = along(disc.at, move, 1)
    cdef Overlap wall
    for _ in range(PUSH_OUTS + 1):
        wall = circle_in_walls(terrain, at, disc.radius)
        if wall.depth <= wall_slack():
            move = between(disc.at, at)
            if dot(move, move) > 2 * disc.radius * disc.radius:
                return False
            disc.at = at
            return True
        at = along(at, wall.normal, wall.depth)
        rebound(disc, wall.normal, Vec(0, 0))
    return False


cdef inline int32_t slides_for(const Disc* disc, float distance) noexcept nogil:
    """Each is shorter than the radius, which keeps the centre out of every wall."""
    return 1 + <int32_t>(distance / (<float>0.75 * disc.radius))


cdef inline void displace(State* world, int32_t slot, Vec move) noexcept nogil:
    cdef Disc* disc = &world.discs[slot]
    cdef int32_t slides = slides_for(disc, length(move))
    for _ in range(slides):
        slide(disc, world.terrain, scaled(move, <float>1 / slides))
    move_in_sectors(&world.disc_sectors, slot, disc.at)


cdef inline void roll_among_walls(Disc* disc, const State* world) noexcept nogil:
    cdef int32_t slides = slides_for(disc, length(disc.velocity) * world.tuning.tick_seconds)
    cdef float seconds = world.tuning.tick_seconds / slides
    for _ in range(slides):
        if not slide(disc, world.terrain, scaled(disc.velocity, seconds)):
            disc.velocity = scaled(disc.velocity, 0.5)  # wedged: a shorter move may be possible
            return


cdef inline void roll_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    """Most make one short move in the open, which takes no test of a wall's shape."""
    cdef int32_t i, slot, moving_count = 0, hindered_count = 0
    cdef Integers moving, hindered, is_hindered
    cdef Vec[<int>BATCH] ends
    cdef Floats radii
    cdef Disc* disc
    cdef Vec move
    for slot in slots[:count]:
        disc = &world.discs[slot]
        moving[moving_count], radii[moving_count] = slot, disc.radius
        ends[moving_count] = along(disc.at, disc.velocity, world.tuning.tick_seconds)
        moving_count += (disc.velocity.x != 0) | (disc.velocity.y != 0)
    sift_circles(world.terrain, ends, radii, moving_count, is_hindered)
    for i in range(moving_count):
        disc = &world.discs[moving[i]]
        move = scaled(disc.velocity, world.tuning.tick_seconds)
        is_hindered[i] |= dot(move, move) > disc.radius * disc.radius
        disc.at = along(disc.at, move, 1 - is_hindered[i])
        hindered[hindered_count] = moving[i]
        hindered_count += is_hindered[i]
    for slot in hindered[:hindered_count]:
        roll_among_walls(&world.discs[slot], world)
    for slot in moving[:moving_count]:
        disc = &world.discs[slot]
        disc.velocity = scaled(disc.velocity, 1 - disc.drag)
        if dot(disc.velocity, disc.velocity) < RESTING_SPEED * RESTING_SPEED:
            disc.velocity = Vec(0, 0)
        move_in_sectors(&world.disc_sectors, slot, disc.at)


cdef inline void part_discs(State* world, int32_t slot, int32_t other_slot) noexcept nogil:
    """Discs that can move weigh the same."""
    cdef Disc* disc = &world.discs[slot]
    cdef Disc* other = &world.discs[other_slot]
    cdef Vec way = between(other.at, disc.at)
    cdef float distance = length(way), depth = disc.radius + other.radius - distance
    if depth <= wall_slack() or not other.solid or disc.fixed and other.fixed:
        return
    cdef Vec normal = scaled(way, 1 / distance) if distance > 0 else Vec(1, 0)
    cdef float share = 1 if disc.fixed or other.fixed else 0.5
    cdef float closing = max(dot(between(disc.velocity, other.velocity), normal), <float>0)
    cdef float impulse = share * (1 + max(disc.bounce, other.bounce)) * closing
    kick(disc, normal, impulse)
    kick(other, normal, -impulse)
    if not disc.fixed:
        displace(world, slot, scaled(normal, share * depth))
    if not other.fixed:
        displace(world, other_slot, scaled(normal, -share * depth))


cdef inline void meet_discs(State* world, int32_t slot) noexcept nogil:
    cdef float reach = world.discs[slot].radius + world.top_disc_radius
    cdef int32_t other, count = gather_above(
        &world.disc_sectors, around(world.discs[slot].at, reach, reach), slot, world.found)
    for other in world.found[:count]:
        part_discs(world, slot, other)


cdef inline void part_from_tank(
    State* world, int32_t slot, int32_t tank_slot, Overlap found
) noexcept nogil:
    cdef Disc* disc = &world.discs[slot]
    cdef Body* body = &world.tanks[tank_slot].body
    if not disc.fixed:
        rebound(disc, found.normal, body.velocity)
        displace(world, slot, scaled(found.normal, found.depth))
    yield_to_circle(body, kit_of(world, tank_slot), &world.tuning, world.terrain, disc.at,
                    disc.radius)
    move_in_sectors(&world.tank_sectors, tank_slot, body.at)


cdef inline bint is_among(const uint32_t* ids, uint32_t count, uint32_t id) noexcept nogil:
    cdef uint32_t i
    for i in range(count):
        if ids[i] == id:
            return True
    return False


cdef inline void meet_tanks(State* world, int32_t slot, uint32_t earlier_count) noexcept nogil:
    """Push and be pushed, and report each tank that has begun to touch it."""
    cdef Disc* disc = &world.discs[slot]
    cdef float reach = disc.radius + PARTING_GAP + world.extremes.hull_radius
    cdef int32_t count = gather(&world.tank_sectors, around(disc.at, reach, reach), world.found)
    cdef uint32_t[<int>MAX_TOUCHERS] earlier
    cdef uint32_t room = MAX_TOUCHERS - earlier_count
    cdef int32_t tank_slot
    cdef const Tank* tank
    cdef Overlap found
    cdef Vec way
    memcpy(earlier, disc.touchers, sizeof(earlier))
    for tank_slot in world.found[:count]:
        tank = &world.tanks[tank_slot]
        way = between(tank.body.at, disc.at)
        reach = disc.radius + PARTING_GAP + hull_radius(tank.body.size)
        if dot(way, way) > reach * reach or not tank.alive:
            continue
        found = circle_in_hull(&tank.body, disc.at, disc.radius)
        if found.depth > wall_slack():
            disc.pusher = ref_to(world, tank_slot)
            if disc.solid:
                part_from_tank(world, slot, tank_slot, found)
        if not is_among(earlier, earlier_count, tank.id):
            if found.depth <= wall_slack() or not room:
                continue
            room -= 1
            raise_event(world, TOUCH, ref_to(world, tank_slot), disc_ref(world, slot), disc.at)
        if found.depth > -PARTING_GAP and disc.toucher_count < MAX_TOUCHERS:
            disc.touchers[disc.toucher_count] = tank.id
            disc.toucher_count += 1


cdef inline void probe_discs(
    const State* world, const int32_t* slots, int32_t count, Probes* probes, bint above_own_slot
) noexcept nogil:
    cdef int32_t i
    for i in range(count):
        probes.x[i], probes.y[i] = world.discs[slots[i]].at.x, world.discs[slots[i]].at.y
        probes.floor[i] = slots[i] if above_own_slot else NO_SLOT


cdef inline void meet_discs_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    cdef Integers chosen
    cdef Probes probes
    cdef int32_t i
    probe_discs(world, slots, count, &probes, True)
    count = sift(world.disc_sectors, &probes, count, 2 * world.top_disc_radius, chosen)
    for i in chosen[:count]:
        if world.discs[slots[i]].solid:
            meet_discs(world, slots[i])


cdef inline void meet_tanks_batch(State* world, const int32_t* slots, int32_t count) noexcept nogil:
    cdef Integers chosen, earlier_counts
    cdef Probes probes
    cdef int32_t i
    probe_discs(world, slots, count, &probes, False)
    for i in range(count):
        earlier_counts[i] = world.discs[slots[i]].toucher_count
        world.discs[slots[i]].toucher_count = 0
    count = sift_tanks(world, &probes, count, world.top_disc_radius + PARTING_GAP, chosen)
    for i in chosen[:count]:
        meet_tanks(world, slots[i], earlier_counts[i])


cdef inline void move_discs(State* world) noexcept nogil:
    if not world.disc_pool.count:
        return
    index_large_tanks(world)
    in_batches(world, &world.disc_pool, roll_batch)
    in_batches(world, &world.disc_pool, meet_discs_batch)
    in_batches(world, &world.disc_pool, meet_tanks_batch)
