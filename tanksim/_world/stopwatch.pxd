# For timing the phases of a step and of a tick. The kernel itself never reads a clock.

from libc.stdint cimport int64_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef inline int64_t lap(int64_t* start) noexcept nogil:
    """The nanoseconds since `start`, which becomes now."""
    cdef int64_t before = start[0]
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    start[0] = now.tv_sec * 1000000000LL + now.tv_nsec
    return start[0] - before
