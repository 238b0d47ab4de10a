# For timing the phases of a step and of a tick. The kernel itself never reads a clock.

from cpython.time cimport perf_counter_ns
from libc.stdint cimport int64_t


cdef inline int64_t lap(int64_t* start) noexcept nogil:
    """The nanoseconds since `start`, which becomes now."""
    cdef int64_t before = start[0]
    start[0] = perf_counter_ns()
    return start[0] - before
