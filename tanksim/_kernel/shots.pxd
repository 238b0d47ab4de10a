# The line that a bullet flies along. It is settled when the gun fires, on server and client alike.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.maths cimport Vec, along, direction
from tanksim._kernel.movement cimport Body, Control
from tanksim._kernel.terrain cimport Terrain, wall_distance
from tanksim._kernel.tuning cimport BARREL_LENGTH, Tuning, hull_scale

cdef enum Ending:
    SPENT
    HIT_WALL
    HIT_TANK

cdef struct Shot:
    Vec muzzle
    Vec forward  # the direction of `angle`
    float angle
    float reach  # where it ends, from the muzzle; negative when the barrel pokes into something
    uint32_t born  # the tick on which it was at the muzzle
    int32_t ending


cdef inline float barrel_length(const Body* body, const Tuning* tuning) noexcept nogil:
    return BARREL_LENGTH * hull_scale(tuning, body.hull_level)


cdef inline int32_t allowed_lag(Control control, const Tuning* tuning) noexcept nogil:
    return min(<int32_t>control.lag_ticks, tuning.max_lag_ticks)


cdef inline Shot aim_shot(
    const Body* body, const Tuning* tuning, const Terrain* terrain, uint32_t born
) noexcept nogil:
    # The walls are searched from the turret's pivot, which is inside the hull. The muzzle may
    # already be on the far side of one.
    cdef Vec pivot = along(body.at, body.forward, tuning.turret_offset)
    cdef Vec forward = direction(body.turret)
    cdef float barrel = barrel_length(body, tuning)
    cdef float wall = wall_distance(terrain, pivot, forward, barrel + tuning.bullet_range, False)
    cdef float reach = min(wall - barrel, tuning.bullet_range)
    return Shot(along(pivot, forward, barrel), forward, body.turret, reach, born,
                HIT_WALL if reach < tuning.bullet_range else SPENT)
