# The baseline for delta compression: what one client knows. The server keeps a copy, and a
# snapshot is the delta that both apply.

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from tanksim._kernel.base.maths cimport (
    TURN, Vec, along, angle_steps, scaled, step_angle, step_direction, ticks_after, whole,
)
from tanksim._kernel.base.tuning cimport LARGEST_SIZE, LEVELS, MAX_KITS, SMALLEST_SIZE, Kit, Tuning
from tanksim._kernel.collision.depenetration cimport POSITION_STEPS
from tanksim._kernel.sim.body cimport PERKS, Body, has_perk, set_heading, set_perk
from tanksim._kernel.sim.looks cimport LOOKS, Placing
from tanksim._kernel.sim.movement cimport VELOCITY_STEPS
from tanksim._kernel.sim.shots cimport BLAST, Shot
from tanksim._kernel.sim.state cimport Disc, Tank

cdef enum:
    MAX_SEEN_TANKS = 128
    MAX_SEEN_BULLETS = 128
    MAX_SEEN_PROPS = 128
    MAX_SEEN_DISCS = 128
    STATUS_FIELDS = 8
    KIT_MASK_BYTES = MAX_KITS >> 3
    SEEN_STEPS = 4  # a unit, for everything but the own tank
    SEEN_ANGLE_BITS = 9

# The own tank, exactly. The fields before OWN_ID change all the time, and the others seldom.
cdef enum OwnField:
    OWN_X
    OWN_Y
    OWN_VX
    OWN_VY
    OWN_HEADING
    OWN_TURRET
    OWN_RELOAD_TICKS
    OWN_ID
    OWN_LIFE
    OWN_BURST_LEFT
    OWN_SCORE
    OWN_RESPAWN_TICKS
    OWN_KILLS
    OWN_DEATHS
    OWN_KILLER_ID
    OWN_WATCHED_ID  # of another tank that the view is centred on, or 0
    OWN_PERKS  # for each, the tick on which it ends, or 0
    OWN_FIELDS = OWN_PERKS + PERKS

cdef enum PoseField:
    X
    Y
    HEADING
    TURRET
    POSE_FIELDS

cdef struct Status:
    uint16_t hp  # 0 for a wreck
    uint16_t level
    uint16_t kit
    uint16_t size
    uint16_t team
    uint16_t perks
    uint16_t carried_look
    uint16_t carried_team

cdef union PackedStatus:
    Status fields
    uint16_t values[<int>STATUS_FIELDS]
    uint64_t words[2]

cdef struct SeenTank:
    int32_t pose[<int>POSE_FIELDS]
    int16_t change[<int>POSE_FIELDS]  # since the snapshot before
    PackedStatus status
    uint32_t id
    uint32_t arrival  # counts what has entered the view. A respawned tank arrives anew.
    int32_t slot  # known to the server only, as `life` is
    uint16_t life

cdef struct SeenBullet:
    int32_t x  # of the muzzle
    int32_t y
    int32_t reach
    uint32_t born
    uint32_t arrival
    int32_t slot  # known to the server only, as `id` is
    uint32_t id
    uint16_t angle_steps
    uint16_t kit
    uint8_t ending
    uint8_t style
    uint8_t continued  # it is a later leg of its bullet, and came from no gun
    uint8_t mine

cdef struct SeenProp:
    Placing placing
    uint32_t arrival
    int32_t slot  # known to the server only, as `id` is
    uint32_t id

cdef struct SeenDisc:
    int32_t place[2]  # by X and Y
    int16_t change[2]  # since the snapshot before
    uint32_t id
    uint32_t arrival  # a disc that is placed elsewhere arrives anew
    int32_t slot  # known to the server only, as `life` is
    uint16_t life
    uint16_t radius
    uint16_t hp
    uint8_t look
    uint8_t team
    uint8_t fixed
    uint8_t solid

cdef struct Baseline:
    uint32_t tick
    uint32_t ticks_elapsed  # since the snapshot before; 0 in the first
    bint started
    uint32_t inputs_received
    uint32_t input_arrival_tick  # the first tick that the latest input was in time for
    uint32_t arrivals
    int32_t tank_count
    int32_t bullet_count
    int32_t prop_count
    int32_t disc_count
    uint32_t kit_edition  # the world's, as of the last snapshot; known to the server only
    uint8_t known_kits[<int>KIT_MASK_BYTES]  # a bit for each
    PackedStatus own_status
    int32_t own[<int>OWN_FIELDS]
    int32_t own_change[<int>OWN_ID]
    Tuning tuning
    SeenTank tanks[<int>MAX_SEEN_TANKS]  # in order of arrival
    SeenBullet bullets[<int>MAX_SEEN_BULLETS]
    SeenProp props[<int>MAX_SEEN_PROPS]
    SeenDisc discs[<int>MAX_SEEN_DISCS]
    Kit kits[<int>MAX_KITS]  # Those that are known. The server need not keep these.


cdef inline bint knows_kit(const Baseline* baseline, uint32_t number) noexcept nogil:
    return baseline.known_kits[number >> 3] >> (number & 7) & 1


cdef inline int32_t seen_steps(float units) noexcept nogil:
    return <int32_t>whole(<double>units * <int>SEEN_STEPS)


cdef inline float seen_units(int32_t steps) noexcept nogil:
    return <float>steps / <int>SEEN_STEPS


cdef inline int32_t seen_angle(float radians) noexcept nogil:
    return (angle_steps(radians) + (TURN >> SEEN_ANGLE_BITS + 1)) >> 16 - SEEN_ANGLE_BITS


cdef inline float seen_radians(int32_t steps) noexcept nogil:
    return step_angle(<uint32_t>steps << 16 - SEEN_ANGLE_BITS)


cdef inline void describe_status(const Tank* tank, PackedStatus* status) noexcept nogil:
    status.fields = Status(tank.hp, tank.body.level, tank.body.kit, tank.body.size, tank.team,
                           tank.body.perks if tank.alive else 0, tank.carried_look,
                           tank.carried_team)


cdef inline bint same_status(const PackedStatus* a, const PackedStatus* b) noexcept nogil:
    return (a.words[0] ^ b.words[0] | a.words[1] ^ b.words[1]) == 0


cdef inline bint is_sound_status(const Status* status) noexcept nogil:
    return (1 <= status.level <= LEVELS and SMALLEST_SIZE <= status.size <= LARGEST_SIZE
            and status.kit < MAX_KITS and status.carried_look < LOOKS)


cdef inline void describe_own(
    const Tank* tank, const Tank* followed, uint32_t tick, int32_t* own
) noexcept nogil:
    cdef int perk
    for perk in range(PERKS):
        own[OWN_PERKS + perk] = (tick + tank.body.perk_ticks[perk]) * has_perk(&tank.body, perk)
    own[<int>OWN_X] = <int32_t>(tank.body.at.x * <int>POSITION_STEPS)
    own[<int>OWN_Y] = <int32_t>(tank.body.at.y * <int>POSITION_STEPS)
    own[<int>OWN_VX] = <int32_t>(tank.body.velocity.x * <int>VELOCITY_STEPS)
    own[<int>OWN_VY] = <int32_t>(tank.body.velocity.y * <int>VELOCITY_STEPS)
    own[<int>OWN_HEADING] = angle_steps(tank.body.heading)
    own[<int>OWN_TURRET] = angle_steps(tank.body.turret)
    own[<int>OWN_RELOAD_TICKS] = tank.body.reload_ticks
    own[<int>OWN_ID] = tank.id
    own[<int>OWN_LIFE] = tank.life
    own[<int>OWN_BURST_LEFT] = tank.body.burst_left
    own[<int>OWN_SCORE] = tank.score
    own[<int>OWN_RESPAWN_TICKS] = tank.respawn_ticks
    own[<int>OWN_KILLS] = tank.kills
    own[<int>OWN_DEATHS] = tank.deaths
    own[<int>OWN_KILLER_ID] = tank.killer_id
    own[<int>OWN_WATCHED_ID] = 0 if followed == tank else followed.id


cdef inline Status own_status(const Baseline* baseline) noexcept nogil:
    return baseline.own_status.fields


cdef inline Body own_body(const Baseline* baseline) noexcept nogil:
    cdef const int32_t* own = baseline.own
    cdef Body body
    cdef int perk
    memset(&body, 0, sizeof(body))
    for perk in range(PERKS):
        if own_status(baseline).perks >> perk & 1:
            set_perk(&body, perk, own[OWN_PERKS + perk] - baseline.tick)
    body.burst_left = own[<int>OWN_BURST_LEFT]
    body.at = Vec(<float>own[<int>OWN_X] / <int>POSITION_STEPS,
                  <float>own[<int>OWN_Y] / <int>POSITION_STEPS)
    body.velocity = Vec(<float>own[<int>OWN_VX] / <int>VELOCITY_STEPS,
                        <float>own[<int>OWN_VY] / <int>VELOCITY_STEPS)
    set_heading(&body, own[<int>OWN_HEADING])
    body.turret = step_angle(own[<int>OWN_TURRET])
    body.reload_ticks = own[<int>OWN_RELOAD_TICKS]
    body.level, body.kit = own_status(baseline).level, own_status(baseline).kit
    body.size = own_status(baseline).size
    return body


cdef inline void describe_other(const Tank* tank, int32_t slot, SeenTank* seen) noexcept nogil:
    seen.pose[<int>X] = seen_steps(tank.body.at.x)
    seen.pose[<int>Y] = seen_steps(tank.body.at.y)
    seen.pose[<int>HEADING] = seen_angle(tank.body.heading)
    seen.pose[<int>TURRET] = seen_angle(tank.body.turret)
    describe_status(tank, &seen.status)
    seen.id, seen.slot, seen.life = tank.id, slot, tank.life


cdef inline Body other_body(const SeenTank* seen, float snapshot_seconds) noexcept nogil:
    cdef float rate = 1 / snapshot_seconds if snapshot_seconds and seen.status.fields.hp else 0
    cdef Body body
    memset(&body, 0, sizeof(body))
    body.at = Vec(seen_units(seen.pose[<int>X]), seen_units(seen.pose[<int>Y]))
    body.velocity = Vec(seen_units(seen.change[<int>X]) * rate,
                        seen_units(seen.change[<int>Y]) * rate)
    set_heading(&body, angle_steps(seen_radians(seen.pose[<int>HEADING])))
    body.turret = seen_radians(seen.pose[<int>TURRET])
    body.level, body.kit = seen.status.fields.level, seen.status.fields.kit
    body.size = seen.status.fields.size
    return body


cdef inline Vec view_centre(const Baseline* baseline) noexcept nogil:
    cdef uint32_t watched_id = baseline.own[<int>OWN_WATCHED_ID]
    cdef int32_t i
    for i in range(baseline.tank_count if watched_id else 0):
        if baseline.tanks[i].id == watched_id:
            return other_body(&baseline.tanks[i], 0).at
    return own_body(baseline).at


cdef inline float snapshot_seconds(const Baseline* baseline) noexcept nogil:
    return baseline.ticks_elapsed * baseline.tuning.tick_seconds


cdef inline Shot seen_shot(const SeenBullet* seen) noexcept nogil:
    return Shot(Vec(seen_units(seen.x), seen_units(seen.y)), step_direction(seen.angle_steps),
                step_angle(seen.angle_steps), 0, seen_units(seen.reach), 0, seen.born, seen.ending,
                seen.style, seen.continued, 0, seen.kit)


cdef inline bint is_in_flight(
    const SeenBullet* seen, const Kit* kit, const Tuning* tuning, uint32_t tick, Vec* at,
    Vec* velocity,
) noexcept nogil:
    """Sets where the bullet is on that tick, and how it moves."""
    cdef Shot shot = seen_shot(seen)
    cdef float flown = ticks_after(tick, shot.born) * kit.bullet_stride
    at[0] = along(shot.muzzle, shot.forward, flown)
    velocity[0] = scaled(shot.forward, kit.bullet_stride * tuning.tick_rate)
    return flown < shot.reach and shot.style != BLAST


cdef inline void describe_disc(const Disc* disc, int32_t slot, SeenDisc* seen) noexcept nogil:
    seen.place[<int>X], seen.place[<int>Y] = seen_steps(disc.at.x), seen_steps(disc.at.y)
    seen.id, seen.slot, seen.life = disc.id, slot, disc.life
    seen.radius, seen.hp = seen_steps(disc.radius), disc.hp
    seen.look, seen.team, seen.fixed, seen.solid = disc.look, disc.team, disc.fixed, disc.solid


cdef inline Vec disc_place(const SeenDisc* seen) noexcept nogil:
    return Vec(seen_units(seen.place[<int>X]), seen_units(seen.place[<int>Y]))


cdef inline Vec disc_velocity(const SeenDisc* seen, float snapshot_seconds) noexcept nogil:
    cdef float rate = 1 / snapshot_seconds if snapshot_seconds else 0
    return Vec(seen_units(seen.change[<int>X]) * rate, seen_units(seen.change[<int>Y]) * rate)
