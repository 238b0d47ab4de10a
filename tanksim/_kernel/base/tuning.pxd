# The rules and the kits as the kernel reads them. tanksim.Rules and tanksim.Kit define, check and
# convert each number.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec

cdef enum:
    MAX_TICK_RATE = 240
    LEVELS = 6
    HULL_LENGTH = 60  # at size 1
    HULL_WIDTH = 40
    BARREL_LENGTH = 44
    SIZE_STEPS = 10000  # in a size of 1. Sizes are whole steps, so snapshots carry them exactly.
    SMALLEST_SIZE = SIZE_STEPS // 2
    LARGEST_SIZE = SIZE_STEPS * 3
    MAX_KITS = 1024  # Number 0 is no kit, 1 to LEVELS are the levels, and the rest are a mode's.
    MAX_HIT_POINTS = 10000
    MAX_BARRELS = 3
    MAX_PELLETS = 32
    MAX_STRIDES = 64

# Every field is four bytes: a client gets the struct word by word in its first snapshot.
cdef struct Tuning:
    int32_t tick_rate
    int32_t snapshot_ticks  # between two snapshots to one client
    int32_t burst_ticks  # between the shots of one pull of the trigger
    int32_t respawn_ticks
    int32_t spawn_shield_ticks
    int32_t max_lag_ticks
    int32_t respawn
    int32_t bullets_collide
    int32_t ricochets
    int32_t growth_ticks
    float tick_seconds
    float speed_boost
    float reverse_share
    float speed_change  # units a second gained in a tick
    float turret_turn  # radians a tick
    float turret_offset  # of the turret's pivot, ahead of the hull's
    float missile_turn  # radians a tick
    float view_width
    float view_height

# What can differ from tank to tank. A client gets it word by word when it first meets the kit.
cdef struct Kit:
    int32_t hit_points
    int32_t size
    int32_t colour  # 0xRRGGBB, or -1 for the usual one
    int32_t strides  # the pieces in which a tick's move is made
    int32_t damage
    int32_t reload_ticks
    int32_t rapid_reload_ticks
    int32_t barrels  # fire in turn
    int32_t pellets  # leave a barrel together
    float speed  # units a second
    float hull_turn  # radians a tick
    float bullet_stride  # units a tick
    float bullet_range
    float spread  # radians between the outer pellets
    float blast_radius


cdef inline float hull_scale(int32_t size) noexcept nogil:
    return size * <float>(1.0 / <int>SIZE_STEPS)


cdef inline Vec half_hull(int32_t size) noexcept nogil:
    cdef float scale = hull_scale(size)
    return Vec(HULL_LENGTH // 2 * scale, HULL_WIDTH // 2 * scale)


cdef inline float hull_radius(int32_t size) noexcept nogil:
    return <float>36.06 * hull_scale(size)  # half the diagonal


cdef inline float fastest(const Kit* kit, const Tuning* tuning) noexcept nogil:
    return kit.speed * (1 + tuning.speed_boost)


cdef inline bint is_sound_kit(const Kit* kit) noexcept nogil:
    """For one from the wire or from a replay."""
    return (1 <= kit.hit_points <= MAX_HIT_POINTS and SMALLEST_SIZE <= kit.size <= LARGEST_SIZE
            and 1 <= kit.strides <= MAX_STRIDES + 1 and 1 <= kit.reload_ticks <= 0xFFFF
            and 1 <= kit.barrels <= MAX_BARRELS and 1 <= kit.pellets <= MAX_PELLETS
            and 0 <= kit.speed <= 1e4 and 0 <= kit.hull_turn <= 4 and 0 < kit.bullet_stride <= 1e5
            and 0 < kit.bullet_range <= 1e5 and 0 <= kit.spread <= 7
            and 0 <= kit.blast_radius <= 1e5)


cdef inline bint is_sound_tuning(const Tuning* tuning) noexcept nogil:
    """A client takes its rules from the wire. No number may be wild, and some bound its loops."""
    cdef const float* number = &tuning.tick_seconds
    while number <= &tuning.view_height:
        if not (-20 if number == &tuning.turret_offset else 0) <= number[0] <= 1e6:
            return False
        number += 1
    return (1 <= tuning.tick_rate <= MAX_TICK_RATE and 0 < tuning.tick_seconds <= 1
            and 1 <= tuning.snapshot_ticks <= tuning.tick_rate
            and max(tuning.turret_turn, tuning.missile_turn) <= 4)
