# The snapshot format, with delta compression against the baseline. The same functions write it and
# read it, and update the baseline as they go.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from tanksim._kernel.base.bits cimport (
    BITS_SLACK, Bits, bits_left, code_bits, code_flag, code_signed, code_unsigned, open_bits,
)
from tanksim._kernel.base.maths cimport signed_bits
from tanksim._kernel.base.tuning cimport (
    MAX_KITS, SIZE_STEPS, Kit, Tuning, is_sound_kit, is_sound_tuning,
)
from tanksim._kernel.collision.depenetration cimport POSITION_STEPS
from tanksim._kernel.net.baseline cimport (
    HEADING, MAX_SEEN_BULLETS, MAX_SEEN_DISCS, MAX_SEEN_PROPS, MAX_SEEN_TANKS, OWN_FIELDS,
    OWN_HEADING, OWN_ID, OWN_RELOAD_TICKS, OWN_TURRET, OWN_VX, OWN_VY, OWN_X, OWN_Y,
    SEEN_ANGLE_BITS, SEEN_STEPS, STATUS_FIELDS, TURRET, Baseline, PackedStatus, SeenBullet,
    SeenDisc, SeenProp, SeenTank, Status, X, Y, is_sound_status, knows_kit, same_status,
)
from tanksim._kernel.sim.looks cimport LOOK_BITS, Placing

cdef enum:
    SNAPSHOT_KIND = 2
    SNAPSHOT_BYTES = 1200  # at most, so that one packet carries it
    MAX_ARRIVALS = MAX_SEEN_TANKS + MAX_SEEN_BULLETS + MAX_SEEN_PROPS + MAX_SEEN_DISCS
    # No record is longer than this, but for a kit that is new to the client. One is begun only
    # while there is room for both.
    RECORD_BITS = 352
    # Updates stop this far short of the end, which keeps room to say of everything else that it
    # has left, and for the nearest arrivals. What was dropped arrives again, nearest first.
    RESERVED_BITS = 2 * MAX_ARRIVALS + 4 * RECORD_BITS

cdef enum Family:
    A_TANK
    A_BULLET
    A_PROP
    A_DISC

cdef union Seen:
    SeenTank tank
    SeenBullet bullet
    SeenProp prop
    SeenDisc disc

cdef struct Arrival:
    Family family
    Seen seen

# What the server wants a client to know. A reader passes one that is all zeros.
cdef struct SnapshotData:
    uint32_t tick
    uint32_t inputs_received
    uint32_t input_arrival_tick
    Tuning tuning
    const Kit* kits
    int32_t own[<int>OWN_FIELDS]
    PackedStatus own_status
    SeenTank tanks[<int>MAX_SEEN_TANKS]  # beside the baseline's; an id of 0 has left the view
    SeenBullet bullets[<int>MAX_SEEN_BULLETS]
    SeenDisc discs[<int>MAX_SEEN_DISCS]
    uint8_t prop_stays[<int>MAX_SEEN_PROPS]
    bint all_props_stay
    int32_t arrival_count
    int32_t arrivals_sent
    Arrival arrivals[<int>MAX_ARRIVALS + 1]  # nearest first


cdef inline bint has_room(const Bits* bits, int32_t needed) noexcept nogil:
    return bits_left(bits) >= needed


cdef inline int32_t code_near(
    Bits* bits, uint32_t value, uint32_t guess, int width, uint32_t order
) noexcept nogil:
    """A `width`-bit value that may wrap, as its difference from a guess that both ends make."""
    return signed_bits(guess + code_signed(bits, signed_bits(value - guess, width), order), width)


cdef inline void code_words(Bits* bits, void* known, const void* now, size_t size) noexcept nogil:
    cdef uint32_t word
    cdef size_t offset
    for offset in range(0, size, 4):
        memcpy(&word, <const uint8_t*>now + offset, 4)
        word = code_bits(bits, word, 32)
        memcpy(<uint8_t*>known + offset, &word, 4)


cdef inline uint32_t code_kit(
    Bits* bits, Baseline* baseline, const SnapshotData* current, uint32_t number
) noexcept nogil:
    """Follows each mention of a kit, with its contents if the client lacks them."""
    if number >= MAX_KITS:
        bits.broken = True
        return 0
    cdef Kit* kit = &baseline.kits[number]
    if code_flag(bits, not knows_kit(baseline, number)):
        code_words(bits, kit, &current.kits[number] if bits.writing else kit, sizeof(Kit))
        baseline.known_kits[number >> 3] |= 1 << (number & 7)
        bits.broken |= not is_sound_kit(kit)
    bits.broken |= not knows_kit(baseline, number)
    return number


cdef inline void code_header(
    Bits* bits, Baseline* baseline, const SnapshotData* current
) noexcept nogil:
    cdef uint32_t tick
    bits.broken |= code_bits(bits, SNAPSHOT_KIND, 8) != SNAPSHOT_KIND
    tick = code_bits(bits, current.tick, 32)
    if code_flag(bits, not baseline.started):
        baseline.started = True
        baseline.tick = tick
        code_words(bits, &baseline.tuning, &current.tuning, sizeof(Tuning))
        bits.broken |= not is_sound_tuning(&baseline.tuning)
    bits.broken |= not baseline.started
    baseline.ticks_elapsed, baseline.tick = tick - baseline.tick, tick


cdef inline void code_input_report(
    Bits* bits, Baseline* baseline, const SnapshotData* current
) noexcept nogil:
    cdef uint32_t fresh = code_unsigned(bits, current.inputs_received - baseline.inputs_received, 1)
    if fresh:
        baseline.inputs_received += fresh
        baseline.input_arrival_tick = baseline.tick - code_signed(
            bits, baseline.tick - current.input_arrival_tick, 2)


cdef inline bint is_up_to_date(
    const Baseline* baseline, const PackedStatus* known, const PackedStatus* now
) noexcept nogil:
    """A kit's number can have come to mean another kit."""
    return same_status(known, now) & knows_kit(baseline, now.fields.kit)


cdef inline void code_status(
    Bits* bits, Baseline* baseline, const SnapshotData* current, PackedStatus* known,
    const PackedStatus* now,
) noexcept nogil:
    cdef int i
    for i in range(STATUS_FIELDS):
        if code_flag(bits, now.values[i] != known.values[i]):
            known.values[i] = code_unsigned(bits, now.values[i], 2)
    code_kit(bits, baseline, current, known.fields.kit)
    bits.broken |= not is_sound_status(&known.fields)


cdef inline void code_own_field(
    Bits* bits, Baseline* baseline, const SnapshotData* current, int field, int width,
    uint32_t order
) noexcept nogil:
    """The guess is that the field changes as it did last time."""
    cdef uint32_t old = baseline.own[field], guess = old + baseline.own_change[field]
    if code_flag(bits, signed_bits(current.own[field] - guess, width)):
        guess = code_near(bits, current.own[field], guess, width, order)
    baseline.own[field] = signed_bits(guess, width)
    baseline.own_change[field] = signed_bits(guess - old, width) if baseline.ticks_elapsed else 0


cdef inline void code_own(
    Bits* bits, Baseline* baseline, const SnapshotData* current
) noexcept nogil:
    cdef int field, changes = 0
    code_own_field(bits, baseline, current, OWN_X, 32, 6)
    code_own_field(bits, baseline, current, OWN_Y, 32, 6)
    code_own_field(bits, baseline, current, OWN_VX, 32, 6)
    code_own_field(bits, baseline, current, OWN_VY, 32, 6)
    code_own_field(bits, baseline, current, OWN_HEADING, 16, 8)
    code_own_field(bits, baseline, current, OWN_TURRET, 16, 9)
    code_own_field(bits, baseline, current, OWN_RELOAD_TICKS, 32, 4)
    for field in range(OWN_ID, OWN_FIELDS):
        changes |= baseline.own[field] ^ current.own[field]
    if code_flag(bits, changes):
        for field in range(OWN_ID, OWN_FIELDS):
            baseline.own[field] = code_near(bits, current.own[field], baseline.own[field], 32, 0)
    if code_flag(bits, not is_up_to_date(baseline, &baseline.own_status, &current.own_status)):
        code_status(bits, baseline, current, &baseline.own_status, &current.own_status)
    bits.broken |= not is_sound_status(&baseline.own_status.fields)


cdef inline void code_pose_field(
    Bits* bits, SeenTank* known, const SeenTank* now, int field, int width, uint32_t order
) noexcept nogil:
    cdef uint32_t old = known.pose[field]
    known.pose[field] = code_near(bits, now.pose[field], old + known.change[field], width, order)
    known.change[field] = <int16_t>signed_bits(known.pose[field] - old, width)


cdef inline bint code_tank(
    Bits* bits, Baseline* baseline, const SnapshotData* current, int32_t index
) noexcept nogil:
    """Returns whether the tank stays in view."""
    cdef SeenTank* known = &baseline.tanks[index]
    cdef const SeenTank* now = &current.tanks[index]
    cdef bint stays = now.id != 0 and has_room(bits, RESERVED_BITS)
    if not code_flag(bits, stays and is_up_to_date(baseline, &known.status, &now.status)):
        if not code_flag(bits, stays):
            return False
        code_status(bits, baseline, current, &known.status, &now.status)
    code_pose_field(bits, known, now, X, 32, 2)
    code_pose_field(bits, known, now, Y, 32, 2)
    code_pose_field(bits, known, now, HEADING, SEEN_ANGLE_BITS, 0)
    code_pose_field(bits, known, now, TURRET, SEEN_ANGLE_BITS, 1)
    return True


cdef inline bint code_bullet(Bits* bits, SeenBullet* known, const SeenBullet* now) noexcept nogil:
    """Returns whether the bullet stays in view. Only where it ends can change."""
    if code_flag(bits, now.id != 0 and now.reach == known.reach and now.ending == known.ending):
        return True
    if not code_flag(bits, now.id != 0 and has_room(bits, RESERVED_BITS)):
        return False
    known.reach = code_signed(bits, now.reach, 10)
    known.ending = code_bits(bits, now.ending, 2)
    return True


cdef inline bint code_disc(Bits* bits, SeenDisc* known, const SeenDisc* now) noexcept nogil:
    """Returns whether the disc stays in view. One that rests, or rolls evenly, takes a bit."""
    cdef int32_t[2] place
    cdef int axis
    for axis in range(2):
        place[axis] = <uint32_t>known.place[axis] + known.change[axis]
    if not code_flag(bits, now.id != 0 and now.hp == known.hp and now.place[0] == place[0]
                     and now.place[1] == place[1]):
        if not code_flag(bits, now.id != 0 and has_room(bits, RESERVED_BITS)):
            return False
        known.hp = code_near(bits, now.hp, known.hp, 32, 0)
        for axis in range(2):
            place[axis] = code_near(bits, now.place[axis], place[axis], 32, 1)
    for axis in range(2):
        known.change[axis] = <int16_t>(<uint32_t>place[axis] - known.place[axis])
        known.place[axis] = place[axis]
    return True


cdef inline void code_known(
    Bits* bits, Baseline* baseline, const SnapshotData* current
) noexcept nogil:
    cdef int32_t i, kept = 0
    for i in range(baseline.tank_count):
        if code_tank(bits, baseline, current, i):
            if kept != i:
                baseline.tanks[kept] = baseline.tanks[i]
            kept += 1
    baseline.tank_count, kept = kept, 0
    for i in range(baseline.bullet_count):
        if code_bullet(bits, &baseline.bullets[i], &current.bullets[i]):
            if kept != i:
                baseline.bullets[kept] = baseline.bullets[i]
            kept += 1
    baseline.bullet_count, kept = kept, 0
    for i in range(baseline.disc_count):
        if code_disc(bits, &baseline.discs[i], &current.discs[i]):
            if kept != i:
                baseline.discs[kept] = baseline.discs[i]
            kept += 1
    baseline.disc_count, kept = kept, 0
    if baseline.prop_count and not code_flag(bits, current.all_props_stay):
        for i in range(baseline.prop_count):
            baseline.props[kept] = baseline.props[i]
            kept += code_flag(bits, current.prop_stays[i])
        baseline.prop_count = kept


cdef inline int32_t code_place(
    Bits* bits, const Baseline* baseline, int32_t steps, int own_field
) noexcept nogil:
    return code_near(bits, steps, baseline.own[own_field] // (POSITION_STEPS // SEEN_STEPS), 32, 12)


cdef inline void code_new_tank(
    Bits* bits, Baseline* baseline, const SnapshotData* current, const SeenTank* now
) noexcept nogil:
    cdef SeenTank* known = &baseline.tanks[baseline.tank_count]
    memset(known, 0, sizeof(SeenTank))
    known.status.fields = Status(0, 1, 1, SIZE_STEPS, 0, 0, 0, 0)  # the usual costs the least
    known.id = code_unsigned(bits, now.id, 8)
    known.pose[<int>X] = code_place(bits, baseline, now.pose[<int>X], OWN_X)
    known.pose[<int>Y] = code_place(bits, baseline, now.pose[<int>Y], OWN_Y)
    known.pose[<int>HEADING] = code_bits(bits, now.pose[<int>HEADING], SEEN_ANGLE_BITS)
    known.pose[<int>TURRET] = code_bits(bits, now.pose[<int>TURRET], SEEN_ANGLE_BITS)
    code_status(bits, baseline, current, &known.status, &now.status)
    known.arrival, known.slot, known.life = baseline.arrivals, now.slot, now.life
    baseline.tank_count += 1


cdef inline void code_new_bullet(
    Bits* bits, Baseline* baseline, const SnapshotData* current, const SeenBullet* now
) noexcept nogil:
    cdef SeenBullet* known = &baseline.bullets[baseline.bullet_count]
    known.x = code_place(bits, baseline, now.x, OWN_X)
    known.y = code_place(bits, baseline, now.y, OWN_Y)
    known.angle_steps = code_bits(bits, now.angle_steps, 16)
    known.born = baseline.tick - code_unsigned(bits, baseline.tick - now.born, 4)
    known.reach = code_signed(bits, now.reach, 12)
    known.ending = code_bits(bits, now.ending, 2)
    known.style = code_unsigned(bits, now.style, 0)
    known.continued = known.style != 0 and code_flag(bits, now.continued)
    known.kit = code_kit(bits, baseline, current, 1 + code_unsigned(bits, now.kit - 1, 0))
    known.mine = code_flag(bits, now.mine)
    known.arrival, known.slot, known.id = baseline.arrivals, now.slot, now.id
    baseline.bullet_count += 1


cdef inline void code_new_prop(Bits* bits, Baseline* baseline, const SeenProp* now) noexcept nogil:
    cdef Placing placing = now.placing
    placing.x = code_near(bits, placing.x, baseline.own[<int>OWN_X] // POSITION_STEPS, 19, 10)
    placing.y = code_near(bits, placing.y, baseline.own[<int>OWN_Y] // POSITION_STEPS, 19, 10)
    placing.angle = code_bits(bits, placing.angle, 8)
    placing.look = code_bits(bits, placing.look, LOOK_BITS)
    placing.team = code_unsigned(bits, placing.team, 0)
    baseline.props[baseline.prop_count] = SeenProp(placing, baseline.arrivals, now.slot, now.id)
    baseline.prop_count += 1


cdef inline void code_new_disc(Bits* bits, Baseline* baseline, const SeenDisc* now) noexcept nogil:
    cdef SeenDisc* known = &baseline.discs[baseline.disc_count]
    known.id = code_unsigned(bits, now.id, 8)
    known.place[<int>X] = code_place(bits, baseline, now.place[<int>X], OWN_X)
    known.place[<int>Y] = code_place(bits, baseline, now.place[<int>Y], OWN_Y)
    known.change[<int>X] = known.change[<int>Y] = 0
    known.radius = code_bits(bits, now.radius, 9)
    known.hp = code_unsigned(bits, now.hp, 0)
    known.look = code_bits(bits, now.look, LOOK_BITS)
    known.team = code_unsigned(bits, now.team, 0)
    known.fixed = code_flag(bits, now.fixed)
    known.solid = code_flag(bits, now.solid)
    known.arrival, known.slot, known.life = baseline.arrivals, now.slot, now.life
    baseline.disc_count += 1


cdef inline void code_arrival(
    Bits* bits, Baseline* baseline, const SnapshotData* current, const Arrival* arrival
) noexcept nogil:
    cdef uint32_t family = code_bits(bits, arrival.family, 2)
    baseline.arrivals += 1
    if family == A_TANK and baseline.tank_count < MAX_SEEN_TANKS:
        code_new_tank(bits, baseline, current, &arrival.seen.tank)
    elif family == A_BULLET and baseline.bullet_count < MAX_SEEN_BULLETS:
        code_new_bullet(bits, baseline, current, &arrival.seen.bullet)
    elif family == A_PROP and baseline.prop_count < MAX_SEEN_PROPS:
        code_new_prop(bits, baseline, &arrival.seen.prop)
    elif family == A_DISC and baseline.disc_count < MAX_SEEN_DISCS:
        code_new_disc(bits, baseline, &arrival.seen.disc)
    else:
        bits.broken = True


cdef inline int32_t most_bits(const Baseline* baseline, const Arrival* arrival) noexcept nogil:
    cdef bint has_new_kit = (
        arrival.family == A_TANK and not knows_kit(baseline, arrival.seen.tank.status.fields.kit)
        or arrival.family == A_BULLET and not knows_kit(baseline, arrival.seen.bullet.kit))
    return RECORD_BITS + has_new_kit * 8 * sizeof(Kit)


cdef inline void code_arrivals(
    Bits* bits, Baseline* baseline, SnapshotData* current
) noexcept nogil:
    current.arrivals_sent = 0
    while code_flag(bits, current.arrivals_sent < current.arrival_count and has_room(
            bits, most_bits(baseline, &current.arrivals[current.arrivals_sent]))):
        code_arrival(bits, baseline, current, &current.arrivals[current.arrivals_sent])
        current.arrivals_sent += 1


cdef inline void code_snapshot(
    Bits* bits, Baseline* baseline, SnapshotData* current
) noexcept nogil:
    code_header(bits, baseline, current)
    code_input_report(bits, baseline, current)
    code_own(bits, baseline, current)
    code_known(bits, baseline, current)
    code_arrivals(bits, baseline, current)


cdef inline bint read_snapshot(
    Baseline* baseline, SnapshotData* blank, const uint8_t* data, size_t size
) noexcept nogil:
    """Apply a snapshot. After a False, the baseline is of no more use."""
    cdef uint8_t[<int>SNAPSHOT_BYTES + <int>BITS_SLACK] padded
    if size > SNAPSHOT_BYTES:
        return False
    memcpy(padded, data, size)
    memset(padded + size, 0, BITS_SLACK)
    cdef Bits bits = open_bits(padded, size, False)
    code_snapshot(&bits, baseline, blank)
    return not bits.broken and bits_left(&bits) < 8


cdef inline bint is_first_snapshot(const uint8_t* data, size_t size) noexcept nogil:
    """Whether it was written against an empty baseline. `data` has BITS_SLACK bytes to spare."""
    cdef Bits bits = open_bits(<uint8_t*>data, size, False)
    code_bits(&bits, 0, 8)
    code_bits(&bits, 0, 32)
    return code_flag(&bits, False)
