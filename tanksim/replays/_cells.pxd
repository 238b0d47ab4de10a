# The cells of a replay's tables: how some are packed, and putting one from a file in range.

from libc.stdint cimport int32_t

cdef enum:
    POSE_ANGLE_SHIFT = 6  # leaves 1,024 to a turn
    DISC_FIXED = 1
    DISC_SOLID = 2


cdef inline int32_t within(int32_t value, int32_t low, int32_t high) noexcept nogil:
    return min(max(value, low), high)
