# What a trained policy is given: one row of numbers. Training and play both make it here, from
# what a snapshot would hold. docs/learning.md lists the columns.
#
# Directions are from the hull's heading, so a policy need not learn each of them apart.

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from tanksim._kernel.base.maths cimport (
    TURN, Vec, along, angle_steps, bearing, between, clamp, direction, dot, length, scaled,
    signed_bits, sqrtf, step_direction,
)
from tanksim._kernel.collision.ray_fan cimport (
    LINES, Lines, cast_both_ways, find_clear_shots, set_way, way_of,
)
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.sim.state cimport are_allies

cdef enum:
    MOST_OF_A_KIND = 32
    OWN_COLUMNS = 6
    TANK_COLUMNS = 10
    BULLET_COLUMNS = 9
    OBSERVATION_LIMIT = 8  # no number is further from zero
    # What counts as 1:
    DISTANCE_SCALE = 1000
    TANK_SPEED_SCALE = 250
    BULLET_SPEED_SCALE = 1000
    RAY_REACH = 400
    THREAT_REACH = 100  # a bullet that will pass further off is none
    SIDE_REACH = 12  # and one that will pass this far off is wholly to one side

# How many of each the row has room for.
cdef struct Layout:
    int32_t enemies
    int32_t allies
    int32_t bullets
    int32_t rays

# A tank or a bullet.
cdef struct Sighting:
    Vec at
    Vec velocity
    float turret
    float health  # a share of the full

cdef struct Nearest:
    int32_t count
    int32_t room
    float distances[<int>MOST_OF_A_KIND + 1]  # squared, and the nearest first
    Sighting sightings[<int>MOST_OF_A_KIND + 1]

cdef struct Observation:
    Sighting own
    float heading
    float reload_seconds
    bint has_shield
    uint8_t team
    int32_t rays
    Nearest enemies
    Nearest allies
    Nearest bullets


cdef inline int32_t row_width(Layout layout) noexcept nogil:
    return (OWN_COLUMNS + TANK_COLUMNS * (layout.enemies + layout.allies)
            + BULLET_COLUMNS * layout.bullets + layout.rays)


cdef inline void begin_observation(
    Observation* seen, Layout layout, Sighting own, float heading, float reload_seconds,
    bint has_shield, uint8_t team,
) noexcept nogil:
    seen.own, seen.heading, seen.team = own, heading, team
    seen.reload_seconds, seen.has_shield, seen.rays = reload_seconds, has_shield, layout.rays
    seen.enemies.room, seen.allies.room = layout.enemies, layout.allies
    seen.bullets.room = layout.bullets
    seen.enemies.count = seen.allies.count = seen.bullets.count = 0


cdef inline bint ranks_before(
    const Nearest* nearest, int32_t i, Vec at, float distance
) noexcept nogil:
    """A tie is settled by place, as a client and the server list things in different orders."""
    cdef Vec other = nearest.sightings[i].at
    if distance != nearest.distances[i]:
        return distance < nearest.distances[i]
    return at.x < other.x or at.x == other.x and at.y < other.y


cdef inline void keep_if_near(Nearest* nearest, Vec eye, const Sighting* sighting) noexcept nogil:
    cdef Vec way = between(eye, sighting.at)
    cdef float distance = dot(way, way)
    cdef int32_t i = nearest.count
    while i and ranks_before(nearest, i - 1, sighting.at, distance):
        nearest.distances[i] = nearest.distances[i - 1]
        nearest.sightings[i] = nearest.sightings[i - 1]
        i -= 1
    nearest.distances[i], nearest.sightings[i] = distance, sighting[0]
    nearest.count = min(nearest.count + 1, nearest.room)


cdef inline void see_tank(Observation* seen, const Sighting* tank, uint8_t team) noexcept nogil:
    """For each other living tank in view."""
    keep_if_near(&seen.allies if are_allies(seen.team, team) else &seen.enemies, seen.own.at, tank)


cdef inline void see_bullet(Observation* seen, const Sighting* bullet) noexcept nogil:
    """For each in view but the tank's own."""
    keep_if_near(&seen.bullets, seen.own.at, bullet)


cdef inline Vec relative_to(Vec forward, Vec world) noexcept nogil:
    """How much of a vector is along `forward`, and how much to its right."""
    return Vec(dot(world, forward), world.y * forward.x - world.x * forward.y)


cdef inline float half_turns(float radians) noexcept nogil:
    """From -1 to 1, as an action's aim is."""
    return signed_bits(angle_steps(radians), 16) * <float>(2.0 / <int>TURN)


cdef inline void write_own(const Observation* seen, Vec forward, float* out) noexcept nogil:
    cdef Vec velocity = relative_to(forward, scaled(seen.own.velocity, 1.0 / <int>TANK_SPEED_SCALE))
    out[0], out[1], out[2] = seen.own.health, velocity.x, velocity.y
    out[3] = half_turns(seen.own.turret - seen.heading)
    out[4], out[5] = seen.reload_seconds, seen.has_shield


cdef inline void write_tank(
    const Observation* seen, Vec forward, const Sighting* tank, Vec towards, float distance,
    bint is_clear, float* out,
) noexcept nogil:
    """Its speed across the line of sight is what a shot must lead by."""
    cdef Vec side = relative_to(forward, towards)
    cdef Vec velocity = relative_to(towards, scaled(tank.velocity, 1.0 / <int>TANK_SPEED_SCALE))
    cdef float angle = bearing(side)
    out[0], out[1] = 1, distance * <float>(1.0 / <int>DISTANCE_SCALE)
    out[2], out[3], out[4] = half_turns(angle), side.x, side.y
    out[5], out[6], out[7] = velocity.x, velocity.y, tank.health
    out[8] = half_turns(tank.turret - seen.heading - angle + <float>3.14159265)
    out[9] = is_clear


cdef inline void write_bullet(
    const Observation* seen, Vec forward, const Sighting* bullet, float* out
) noexcept nogil:
    """A small network cannot work out from the first five columns which way to dodge."""
    cdef Vec way = between(seen.own.at, bullet.at)
    cdef Vec at = relative_to(forward, scaled(way, 1.0 / <int>DISTANCE_SCALE))
    cdef Vec velocity = relative_to(forward, scaled(bullet.velocity, 1.0 / <int>BULLET_SPEED_SCALE))
    cdef Vec closing = between(seen.own.velocity, bullet.velocity)
    cdef float seconds = max(-dot(way, closing) / (dot(closing, closing) + 1), <float>0)
    cdef Vec miss = relative_to(forward, along(way, closing, seconds))
    cdef float threat = (seconds > 0) * max(1 - length(miss) / <int>THREAT_REACH, <float>0)
    out[0], out[1], out[2], out[3], out[4] = 1, at.x, at.y, velocity.x, velocity.y
    out[5], out[6] = threat, threat * seconds
    out[7] = threat * clamp(miss.x / <int>SIDE_REACH, -1, 1)
    out[8] = threat * clamp(miss.y / <int>SIDE_REACH, -1, 1)


cdef inline float* write_tanks(
    const Observation* seen, Vec forward, const Nearest* tanks, const Terrain* terrain, float* out
) noexcept nogil:
    """Returns where the next columns begin."""
    cdef float[<int>LINES] distances
    cdef bint[<int>LINES] is_clear
    cdef int32_t i, rank, count, first = 0
    cdef Lines lines
    lines.eye = seen.own.at
    while first < tanks.count:
        count = min(tanks.count - first, LINES)
        for i in range(LINES):
            rank = first + min(i, count - 1)
            distances[i] = sqrtf(tanks.distances[rank])
            set_way(&lines, i, scaled(between(lines.eye, tanks.sightings[rank].at),
                                      1 / max(distances[i], <float>1e-6)))
        find_clear_shots(&lines, terrain, distances, count, is_clear)
        for i in range(count):
            write_tank(seen, forward, &tanks.sightings[first + i], way_of(&lines, i),
                       distances[i], is_clear[i], out + TANK_COLUMNS * (first + i))
        first += LINES
    return out + TANK_COLUMNS * tanks.room


cdef inline void write_rays(
    const Observation* seen, const Terrain* terrain, float* out
) noexcept nogil:
    """With an even number of them, each line gives two."""
    cdef int32_t i, first = 0, heading = angle_steps(seen.heading)
    cdef int32_t count = seen.rays if seen.rays % 2 else seen.rays // 2
    cdef float[<int>LINES] ahead, behind
    cdef float steps_apart = <float>TURN / max(seen.rays, 1)
    cdef Lines lines
    lines.eye = seen.own.at
    while first < count:
        for i in range(LINES):
            set_way(&lines, i, step_direction(heading + <int32_t>((first + i) * steps_apart)))
        cast_both_ways(&lines, terrain, RAY_REACH, ahead, behind)
        for i in range(min(count - first, LINES)):
            out[seen.rays - count + first + i] = behind[i]
            out[first + i] = ahead[i]
        first += LINES


cdef inline void write_observation(
    const Observation* seen, const Terrain* terrain, float* row, int32_t width
) noexcept nogil:
    cdef Vec forward = direction(seen.heading)
    cdef int32_t i
    memset(row, 0, width * sizeof(float))
    write_own(seen, forward, row)
    cdef float* out = write_tanks(seen, forward, &seen.enemies, terrain, row + OWN_COLUMNS)
    out = write_tanks(seen, forward, &seen.allies, terrain, out)
    for i in range(seen.bullets.count):
        write_bullet(seen, forward, &seen.bullets.sightings[i], out + BULLET_COLUMNS * i)
    write_rays(seen, terrain, out + BULLET_COLUMNS * seen.bullets.room)
    for i in range(width):
        row[i] = clamp(row[i], -OBSERVATION_LIMIT, OBSERVATION_LIMIT)
