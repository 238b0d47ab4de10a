# The line that a bullet flies along. It is settled when the gun fires, on server and client alike.
# A ricochet, and each turn of a missile, is a new line.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, along, angle_steps, step_angle, step_direction
from tanksim._kernel.base.tuning cimport BARREL_LENGTH, Kit, Tuning, hull_scale
from tanksim._kernel.collision.terrain cimport NO_WALL, Terrain, WallHit, first_wall
from tanksim._kernel.sim.body cimport MISSILE, RICOCHET, Body, has_perk

cdef enum Ending:
    SPENT
    HIT_WALL
    HIT_TANK  # or a disc
    HIT_BULLET

cdef enum Style:
    PLAIN
    BOUNCING
    HOMING
    BLAST  # no bullet, but how clients hear of an explosion: at `muzzle`, with `reach` for a radius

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
    int32_t kit

# Where shots come from: a tank's turret, or a place that a mode names.
cdef struct Gun:
    Vec pivot
    float angle
    float barrel_length
    int32_t kit
    Style style


cdef inline Gun gun_of(const Body* body, const Tuning* tuning) noexcept nogil:
    cdef float scale = hull_scale(body.size)
    cdef float offset = tuning.turret_offset * min(scale, <float>1)  # which keeps it in the hull
    cdef Style style = BOUNCING if has_perk(body, RICOCHET) else PLAIN
    return Gun(along(body.at, body.forward, offset), body.turret, BARREL_LENGTH * scale, body.kit,
               HOMING if has_perk(body, MISSILE) else style)


cdef inline void find_end(Shot* shot, const Terrain* terrain, float flown) noexcept nogil:
    """Look for walls from `flown` on."""
    cdef WallHit hit = first_wall(terrain, along(shot.muzzle, shot.forward, flown), shot.forward,
                                  shot.length - flown, False)
    shot.reach, shot.wall = min(flown + hit.distance, shot.length), hit.wall
    shot.ending = SPENT if hit.wall == NO_WALL else HIT_WALL


cdef inline Shot aim_shot(
    const Gun* gun, int32_t pellet, const Kit* kit, const Tuning* tuning, const Terrain* terrain,
    uint32_t born,
) noexcept nogil:
    """Pellets fan out evenly, so that a client can predict each."""
    cdef int32_t steps = angle_steps(gun.angle)
    if kit.pellets > 1:
        steps += angle_steps(kit.spread * (<float>pellet / (kit.pellets - 1) - <float>0.5))
    cdef Vec forward = step_direction(steps)
    cdef Shot shot = Shot(along(gun.pivot, forward, gun.barrel_length), forward, step_angle(steps),
                          kit.bullet_range, 0, NO_WALL, born, SPENT, gun.style, 0, 0, gun.kit)
    if gun.style == HOMING:
        # It starts straight, for as long as its shooter may have to draw it without a snapshot.
        shot.length = min(kit.bullet_stride * (tuning.tick_rate // 4), shot.length)
    # From the pivot, which is inside the hull. The muzzle may be on the far side of a wall.
    find_end(&shot, terrain, -gun.barrel_length)
    return shot


cdef inline int32_t linger_ticks(const Tuning* tuning) noexcept nogil:
    """For which an ended shot is kept, so that every client can have seen it."""
    return 2 * tuning.snapshot_ticks
