# Argument checks for the extension modules. Each names the argument in a ValueError.

from cpython.float cimport PyFloat_AsDouble
from cpython.long cimport PyLong_AsLongLong
from libc.stdint cimport int64_t

from tanksim._kernel.maths cimport clamp, wrap_angle
from tanksim._kernel.movement cimport Control


cdef inline double finite(str name, value, double limit) except? 0:
    cdef double number
    try:
        number = PyFloat_AsDouble(value)
        if -limit <= number <= limit:
            return number
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"{name} must be a number from {-limit:g} to {limit:g}, not {value!r}")


cdef inline int64_t integer(str name, value, int64_t low, int64_t high) except? -1:
    cdef int64_t number
    try:
        number = PyLong_AsLongLong(value)
        if low <= number <= high:
            return number
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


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
