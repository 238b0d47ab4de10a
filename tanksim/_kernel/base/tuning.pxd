# The rules as the kernel reads them. tanksim.Rules defines, checks and converts each one.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec

cdef enum:
    MAX_TICK_RATE = 240
    LEVELS = 6
    HULL_LENGTH = 60  # at level 1
    HULL_WIDTH = 40
    BARREL_LENGTH = 44

# Every field is four bytes: a client gets the struct word by word in its first snapshot.
cdef struct Tuning:
    int32_t tick_rate
    int32_t snapshot_ticks  # between two snapshots to one client
    int32_t reload_ticks
    int32_t rapid_reload_ticks
    int32_t burst_ticks  # between the shots of one pull of the trigger
    int32_t respawn_ticks
    int32_t spawn_shield_ticks
    int32_t max_lag_ticks
    int32_t hit_points  # at level 1
    int32_t respawn
    int32_t bullets_collide
    int32_t ricochets
    int32_t growth_ticks
    float tick_seconds
    float tank_speed  # units a second, at level 1
    float speed_boost
    float reverse_share
    float speed_change  # units a second gained in a tick
    float hull_turn  # radians a tick
    float turret_turn
    float turret_offset  # of the turret's pivot, ahead of the hull's
    float level_growth
    float level_slowdown
    float bullet_stride  # units a tick
    float bullet_range
    float missile_turn  # radians a tick
    float view_width
    float view_height


cdef inline float hull_scale(const Tuning* tuning, int level) noexcept nogil:
    return 1 + tuning.level_growth * (level - 1)


cdef inline Vec half_hull(const Tuning* tuning, int level) noexcept nogil:
    cdef float scale = hull_scale(tuning, level)
    return Vec(HULL_LENGTH // 2 * scale, HULL_WIDTH // 2 * scale)


cdef inline float hull_radius(const Tuning* tuning, int level) noexcept nogil:
    return <float>36.06 * hull_scale(tuning, level)  # half the diagonal


cdef inline float top_speed(const Tuning* tuning, int level) noexcept nogil:
    return tuning.tank_speed * (1 - tuning.level_slowdown * (level - 1))


cdef inline float fastest(const Tuning* tuning) noexcept nogil:
    return tuning.tank_speed * (1 + tuning.speed_boost)


cdef inline int barrels(int level) noexcept nogil:
    return (level + 1) // 2


cdef inline int full_health(const Tuning* tuning, int level) noexcept nogil:
    return tuning.hit_points + level - 1


cdef inline bint is_sound_tuning(const Tuning* tuning) noexcept nogil:
    """A client takes its rules from the wire. No number may be wild, and some bound its loops."""
    cdef const float* number = &tuning.tick_seconds
    while number <= &tuning.view_height:
        if not (-20 if number == &tuning.turret_offset else 0) <= number[0] <= 1e6:
            return False
        number += 1
    return (1 <= tuning.tick_rate <= MAX_TICK_RATE and 0 < tuning.tick_seconds <= 1
            and 1 <= tuning.snapshot_ticks <= tuning.tick_rate
            and max(tuning.hull_turn, tuning.turret_turn, tuning.missile_turn) <= 4
            and 0 < tuning.bullet_range <= 1e5 and 0 <= tuning.level_growth <= 1)
