# The line that a bullet flies along. It is settled when the gun fires, on server and client alike.
# A ricochet, and each turn of a missile, is a new line.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, along, direction
from tanksim._kernel.base.tuning cimport BARREL_LENGTH, Tuning, hull_scale
from tanksim._kernel.collision.terrain cimport NO_WALL, Terrain, WallHit, first_wall
from tanksim._kernel.sim.body cimport MISSILE, RICOCHET, Body, has_perk

cdef enum Ending:
    SPENT
    HIT_WALL
    HIT_TANK
    HIT_BULLET

cdef enum Style:
    PLAIN
    BOUNCING
    HOMING

cdef struct Shot:
    Vec muzzle
    Vec forward  # the direction of `angle`
    float angle
    float length  # how far it goes if nothing is in the way
    float reach  # where it ends, from the muzzle; negative when the barrel pokes into something
    int32_t wall  # that it ends on
    uint32_t born  # the tick on which it was at the muzzle
    uint8_t ending
    uint8_t style
    uint8_t legs  # the lines that the bullet has flown before this one, up to 255
    uint8_t unused


cdef inline float barrel_length(const Body* body, const Tuning* tuning) noexcept nogil:
    return BARREL_LENGTH * hull_scale(tuning, body.hull_level)


cdef inline void find_end(Shot* shot, const Terrain* terrain, float flown) noexcept nogil:
    """Look for walls from `flown` on."""
    cdef WallHit hit = first_wall(terrain, along(shot.muzzle, shot.forward, flown), shot.forward,
                                  shot.length - flown, False)
    shot.reach, shot.wall = min(flown + hit.distance, shot.length), hit.wall
    shot.ending = SPENT if hit.wall == NO_WALL else HIT_WALL


cdef inline Shot aim_shot(
    const Body* body, const Tuning* tuning, const Terrain* terrain, uint32_t born
) noexcept nogil:
    cdef Vec pivot = along(body.at, body.forward, tuning.turret_offset)
    cdef Vec forward = direction(body.turret)
    cdef float barrel = barrel_length(body, tuning)
    cdef Shot shot = Shot(along(pivot, forward, barrel), forward, body.turret, tuning.bullet_range,
                          0, NO_WALL, born, SPENT, PLAIN, 0, 0)
    if has_perk(body, MISSILE):
        # It starts straight, for as long as its shooter may have to draw it without a snapshot.
        shot.style = HOMING
        shot.length = min(tuning.bullet_stride * (tuning.tick_rate // 4), shot.length)
    elif has_perk(body, RICOCHET):
        shot.style = BOUNCING
    # From the pivot, which is inside the hull. The muzzle may be on the far side of a wall.
    find_end(&shot, terrain, -barrel)
    return shot
