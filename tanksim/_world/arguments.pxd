# Argument checks for the extension modules. Each names the argument in a ValueError.

from cpython.float cimport PyFloat_AsDouble
from cpython.long cimport PyLong_AsLongLong
from libc.stdint cimport INT64_MAX, int32_t, int64_t

from tanksim._kernel.ai.observation cimport MOST_OF_A_KIND, Layout
from tanksim._kernel.base.maths cimport Vec, angle_steps, clamp, wrap_angle
from tanksim._kernel.base.tuning cimport MAX_HIT_POINTS
from tanksim._kernel.collision.terrain cimport MAX_COORDINATE
from tanksim._kernel.sim.body cimport Control


cdef inline double ranged(str name, value, double low, double high) except? 0:
    cdef double number
    try:
        number = PyFloat_AsDouble(value)
        if low <= number <= high:
            return number
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")


cdef inline double finite(str name, value, double limit) except? 0:
    return ranged(name, value, -limit, limit)


cdef inline int64_t integer(str name, value, int64_t low, int64_t high) except? -1:
    cdef int64_t number
    try:
        number = PyLong_AsLongLong(value)
        if low <= number <= high:
            return number
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


cdef inline int32_t damage_amount(str name, value) except -1:
    """Any amount is allowed, and more than any tank has is as good as that."""
    return min(integer(name, value, 0, INT64_MAX), <int64_t>MAX_HIT_POINTS)


cdef inline int set_controls(Control* control, throttle, steer, aim, fire) except -1:
    """Change those that are not None."""
    if throttle is not None:
        control.throttle = clamp(finite("throttle", throttle, 1e30), -1, 1)
    if steer is not None:
        control.steer = clamp(finite("steer", steer, 1e30), -1, 1)
    if aim is not None:
        control.aim = wrap_angle(finite("aim", aim, 1e9))
    if fire is not None:
        control.fire = bool(fire)


cdef inline int choice(str name, value, tuple allowed) except -1:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
    return allowed.index(value)


cdef inline Vec position(x, y) except *:
    return Vec(finite("x", x, MAX_COORDINATE), finite("y", y, MAX_COORDINATE))


cdef inline Vec point(str name, value) except *:
    try:
        x, y = value
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be (x, y), not {value!r}") from None
    return position(x, y)


cdef inline Layout observation_layout(given) except *:
    cdef dict sizes = {"enemies": 4, "allies": 0, "bullets": 4, "rays": 8}
    for name, size in given.items():
        choice("the name of a size", name, tuple(sizes))
        sizes[name] = integer(name, size, 0, MOST_OF_A_KIND)
    return sizes


cdef inline int32_t steps_of(str name, radians) except? -1:
    return 0 if radians is None else angle_steps(wrap_angle(finite(name, radians, 1e9)))
