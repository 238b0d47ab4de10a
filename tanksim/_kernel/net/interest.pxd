# Interest management: the server chooses which tanks, bullets, props and discs one player is told
# of, and writes that player's snapshot.

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from tanksim._kernel.base.bits cimport Bits, bytes_used, open_bits
from tanksim._kernel.base.maths cimport Vec, angle_steps, between, dot, ticks_after
from tanksim._kernel.base.tuning cimport Tuning
from tanksim._kernel.collision.geometry cimport Bounds, around
from tanksim._kernel.collision.sectors cimport Sectors, gather
from tanksim._kernel.net.baseline cimport (
    MAX_SEEN_BULLETS, MAX_SEEN_DISCS, MAX_SEEN_PROPS, MAX_SEEN_TANKS, Baseline, SeenBullet,
    SeenDisc, SeenProp, SeenTank, describe_disc, describe_other, describe_own, describe_status,
    seen_steps,
)
from tanksim._kernel.net.snapshot cimport (
    A_BULLET, A_DISC, A_PROP, A_TANK, MAX_ARRIVALS, SNAPSHOT_BYTES, Arrival, Family, SnapshotData,
    code_snapshot,
)
from tanksim._kernel.sim.state cimport Bullet, Disc, State, Tank, followed_slot

cdef enum:
    # Beyond the screen's edge: room for a hull, and for the client's camera to be ahead of us.
    VIEW_MARGIN = 160
    # Each slot has a mark, which is zero between snapshots.
    IN_VIEW = 1

cdef struct Candidate:
    float distance  # squared
    int32_t slot
    Family family

# Scratch for writing snapshots. One serves every client of a process.
cdef struct Interest:
    SnapshotData current
    Candidate candidates[<int>MAX_ARRIVALS]  # nearest first
    uint64_t tanks_seen  # summed over all snapshots, as the next three are
    uint64_t bullets_seen
    uint64_t crowded_out  # beyond the nearest that a baseline holds
    uint64_t deferred  # to the next snapshot, for want of room


cdef inline Bounds view_around(const Tuning* tuning, Vec centre) noexcept nogil:
    return around(centre, tuning.view_width / 2 + VIEW_MARGIN, tuning.view_height / 2 + VIEW_MARGIN)


cdef inline float distance_to(const Sectors* sectors, int32_t slot, Vec centre) noexcept nogil:
    cdef Vec way = between(centre, sectors.residents[slot].at)
    return dot(way, way)


cdef inline void select_nearest(
    const Sectors* sectors, Vec centre, int32_t* slots, int32_t count, int32_t wanted
) noexcept nogil:
    """Quickselect: bring the `wanted` nearest to the front."""
    cdef int32_t low = 0, high = count - 1, i, j
    cdef float pivot
    while low < high:
        pivot, i, j = distance_to(sectors, slots[wanted], centre), low, high
        while i <= j:
            while distance_to(sectors, slots[i], centre) < pivot:
                i += 1
            while distance_to(sectors, slots[j], centre) > pivot:
                j -= 1
            if i <= j:
                slots[i], slots[j] = slots[j], slots[i]
                i, j = i + 1, j - 1
        if j < wanted:
            low = i
        if wanted < i:
            high = j


cdef inline int32_t mark_view(
    Interest* interest, State* world, const Sectors* sectors, Vec centre, int32_t limit
) noexcept nogil:
    """List the nearest `limit` things in view in world.found, and mark them."""
    cdef int32_t count = gather(sectors, view_around(&world.tuning, centre), world.found), slot
    if count > limit:
        select_nearest(sectors, centre, world.found, count, limit)
        interest.crowded_out += count - limit
        count = limit
    for slot in world.found[:count]:
        world.marks[slot] = IN_VIEW
    return count


cdef inline void list_arrivals(
    Interest* interest, State* world, const Sectors* sectors, Vec centre, int32_t count,
    Family family,
) noexcept nogil:
    """What is still marked is new to the client."""
    cdef Candidate candidate
    cdef int32_t slot, i
    for slot in world.found[:count]:
        if world.marks[slot]:
            world.marks[slot] = 0
            candidate = Candidate(distance_to(sectors, slot, centre), slot, family)
            i = interest.current.arrival_count
            while i and interest.candidates[i - 1].distance > candidate.distance:
                interest.candidates[i] = interest.candidates[i - 1]
                i -= 1
            interest.candidates[i] = candidate
            interest.current.arrival_count += 1


cdef inline void look_at_tanks(
    Interest* interest, State* world, const Baseline* baseline, Vec centre, int32_t own_slot
) noexcept nogil:
    cdef int32_t count = mark_view(interest, world, &world.tank_sectors, centre, MAX_SEEN_TANKS), i
    cdef const SeenTank* known
    cdef const Tank* tank
    world.marks[own_slot] = 0
    for i in range(baseline.tank_count):
        known = &baseline.tanks[i]
        tank = &world.tanks[known.slot]
        if world.marks[known.slot] and tank.id == known.id and tank.life == known.life:
            world.marks[known.slot] = 0
            describe_other(tank, known.slot, &interest.current.tanks[i])
        else:
            interest.current.tanks[i].id = 0
    list_arrivals(interest, world, &world.tank_sectors, centre, count, A_TANK)


cdef inline void describe_bullet(
    const Bullet* bullet, int32_t slot, uint32_t own_id, SeenBullet* seen
) noexcept nogil:
    seen[0] = SeenBullet(
        seen_steps(bullet.shot.muzzle.x), seen_steps(bullet.shot.muzzle.y),
        seen_steps(bullet.shot.reach), bullet.shot.born, 0, slot, bullet.id,
        <uint16_t>angle_steps(bullet.shot.angle), bullet.shot.kit, bullet.shot.ending,
        bullet.shot.style, bullet.shot.legs > 0, bullet.owner.id == own_id)


cdef inline void look_at_bullets(
    Interest* interest, State* world, const Baseline* baseline, Vec centre
) noexcept nogil:
    cdef int32_t count = mark_view(interest, world, &world.bullet_sectors, centre, MAX_SEEN_BULLETS)
    cdef const SeenBullet* known
    cdef const Bullet* bullet
    cdef SeenBullet* now
    cdef int32_t i
    for i in range(baseline.bullet_count):
        known, now = &baseline.bullets[i], &interest.current.bullets[i]
        bullet = &world.bullets[known.slot]
        if world.marks[known.slot] and bullet.id == known.id:
            world.marks[known.slot] = 0
            now.id, now.ending = bullet.id, bullet.shot.ending
            now.reach = seen_steps(bullet.shot.reach)
        else:
            now.id = 0
    list_arrivals(interest, world, &world.bullet_sectors, centre, count, A_BULLET)


cdef inline void look_at_props(
    Interest* interest, State* world, const Baseline* baseline, Vec centre
) noexcept nogil:
    cdef int32_t count = mark_view(interest, world, &world.prop_sectors, centre, MAX_SEEN_PROPS)
    cdef int32_t i, slot
    cdef bint stays
    interest.current.all_props_stay = True
    for i in range(baseline.prop_count):
        slot = baseline.props[i].slot
        stays = (world.marks[slot] != 0) & (world.props[slot].id == baseline.props[i].id)
        world.marks[slot] -= stays
        interest.current.prop_stays[i] = stays
        interest.current.all_props_stay &= stays
    list_arrivals(interest, world, &world.prop_sectors, centre, count, A_PROP)


cdef inline void look_at_discs(
    Interest* interest, State* world, const Baseline* baseline, Vec centre
) noexcept nogil:
    cdef int32_t count = mark_view(interest, world, &world.disc_sectors, centre, MAX_SEEN_DISCS), i
    cdef const SeenDisc* known
    cdef const Disc* disc
    for i in range(baseline.disc_count):
        known = &baseline.discs[i]
        disc = &world.discs[known.slot]
        if world.marks[known.slot] and disc.id == known.id and disc.life == known.life:
            world.marks[known.slot] = 0
            describe_disc(disc, known.slot, &interest.current.discs[i])
        else:
            interest.current.discs[i].id = 0
    list_arrivals(interest, world, &world.disc_sectors, centre, count, A_DISC)


cdef inline void forget_old_kits(const State* world, Baseline* baseline) noexcept nogil:
    """A number that has been given to another kit is news again."""
    cdef int32_t number
    for number in range(world.kit_count):
        if ticks_after(world.kit_editions[number], baseline.kit_edition) > 0:
            baseline.known_kits[number >> 3] &= ~(1 << (number & 7))
    baseline.kit_edition = world.kit_edition


cdef inline void describe_arrivals(
    Interest* interest, const State* world, uint32_t own_id
) noexcept nogil:
    cdef Arrival* arrival
    cdef int32_t i, slot
    for i in range(interest.current.arrival_count):
        arrival, slot = &interest.current.arrivals[i], interest.candidates[i].slot
        arrival.family = interest.candidates[i].family
        if arrival.family == A_TANK:
            describe_other(&world.tanks[slot], slot, &arrival.seen.tank)
        elif arrival.family == A_BULLET:
            describe_bullet(&world.bullets[slot], slot, own_id, &arrival.seen.bullet)
        elif arrival.family == A_DISC:
            describe_disc(&world.discs[slot], slot, &arrival.seen.disc)
        else:
            arrival.seen.prop = SeenProp(world.props[slot].placing, 0, slot, world.props[slot].id)


cdef inline uint32_t write_snapshot(
    Interest* interest, State* world, Baseline* baseline, int32_t own_slot,
    uint32_t inputs_received, uint32_t input_arrival_tick, uint8_t* out,
) noexcept nogil:
    """Write at most SNAPSHOT_BYTES, and return how many. The client must be sent them."""
    cdef const Tank* own = &world.tanks[own_slot]
    cdef const Tank* followed = &world.tanks[followed_slot(world, own_slot)]
    cdef SnapshotData* current = &interest.current
    cdef Bits bits = open_bits(out, SNAPSHOT_BYTES, True)
    if not baseline.started:
        current.tuning = world.tuning
    if baseline.kit_edition != world.kit_edition:
        forget_old_kits(world, baseline)
    current.tick, current.arrival_count, current.kits = world.tick, 0, world.kits
    current.inputs_received, current.input_arrival_tick = inputs_received, input_arrival_tick
    describe_own(own, followed, world.tick, current.own)
    describe_status(own, &current.own_status)
    look_at_tanks(interest, world, baseline, followed.body.at, own_slot)
    look_at_bullets(interest, world, baseline, followed.body.at)
    if world.prop_pool.touched:
        look_at_props(interest, world, baseline, followed.body.at)
    if world.disc_pool.touched:
        look_at_discs(interest, world, baseline, followed.body.at)
    describe_arrivals(interest, world, own.id)
    code_snapshot(&bits, baseline, current)
    interest.tanks_seen += baseline.tank_count
    interest.bullets_seen += baseline.bullet_count
    interest.deferred += current.arrival_count - current.arrivals_sent
    return bytes_used(&bits)
