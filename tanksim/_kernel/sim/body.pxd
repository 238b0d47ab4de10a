# The part of a tank that its client predicts, and the controls that drive it.

from libc.stdint cimport int32_t, uint8_t, uint16_t

from tanksim._kernel.base.maths cimport Vec, clamp, fabsf, step_angle, step_direction, wrap_angle
from tanksim._kernel.base.tuning cimport Kit, Tuning

# Timed states. tanksim.PERKS names them in this order.
cdef enum Perk:
    SHIELD
    SPEED
    RAPID_FIRE
    RICOCHET
    MISSILE
    FROZEN  # it neither drives nor fires
    HUNTED  # a missile has locked on to it
    PERKS

cdef struct Control:
    float throttle  # -1 to 1
    float steer  # -1 to 1; positive turns from +x towards +y
    float aim  # the turret's world angle
    uint16_t lag_ticks  # how far behind its sender saw the other tanks
    uint8_t fire
    uint8_t unused

cdef struct Body:
    Vec at  # the hull's pivot
    Vec velocity  # units a second
    Vec forward  # the direction of `heading`
    float heading
    float turret  # a world angle
    uint16_t reload_ticks
    uint16_t kit  # its number: that of `level`, unless a mode has given it another
    uint16_t size  # follows the kit's as soon as the larger hull fits
    uint8_t level
    uint8_t unused
    uint8_t burst_left
    uint8_t perks  # a bit for each that has ticks left
    uint16_t perk_ticks[<int>PERKS]


cdef inline float clean_axis(float value) noexcept nogil:
    """Controls come from anywhere, so each is made finite and in range where it is read."""
    return clamp(value, -1, 1) if value == value else 0


cdef inline float clean_aim(float aim, float turret) noexcept nogil:
    if fabsf(aim) < 200:
        return aim
    return wrap_angle(aim) if fabsf(aim) < 1e9 else turret


cdef inline void set_heading(Body* body, int32_t steps) noexcept nogil:
    body.heading = step_angle(steps)
    body.forward = step_direction(steps)


cdef inline bint has_perk(const Body* body, int perk) noexcept nogil:
    return body.perks >> perk & 1


cdef inline void set_perk(Body* body, int perk, uint16_t ticks) noexcept nogil:
    body.perk_ticks[perk] = ticks
    body.perks = body.perks & ~(1 << perk) | (ticks > 0) << perk


cdef inline void count_down(Body* body) noexcept nogil:
    cdef int perk
    body.reload_ticks -= body.reload_ticks > 0
    for perk in range(PERKS if body.perks else 0):
        set_perk(body, perk, body.perk_ticks[perk] - (body.perk_ticks[perk] > 0))


cdef inline bint pull_trigger(
    Body* body, const Kit* kit, const Tuning* tuning, Control control
) noexcept nogil:
    """Returns whether the gun fires. One pull fires each barrel in turn."""
    if body.reload_ticks or not (control.fire or body.burst_left) or has_perk(body, FROZEN):
        return False
    body.burst_left = (body.burst_left or kit.barrels) - 1
    if body.burst_left:
        body.reload_ticks = tuning.burst_ticks
    elif has_perk(body, RAPID_FIRE):
        body.reload_ticks = kit.rapid_reload_ticks
    else:
        body.reload_ticks = kit.reload_ticks
    return True


cdef inline int32_t shortest_reload(const Kit* kit, const Tuning* tuning) noexcept nogil:
    return tuning.burst_ticks if kit.barrels > 1 else kit.rapid_reload_ticks
