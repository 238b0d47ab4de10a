# Point-in-polygon tests for outlines that need not be convex: spawn areas, and a mode's zones.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec
from tanksim._kernel.collision.geometry cimport Bounds, bounds_hold

cdef struct Area:
    Bounds bounds
    const Vec* points
    int32_t point_count


cdef inline bint is_in_area(const Area* area, Vec at) noexcept nogil:
    """Counts the edges to the right."""
    cdef Vec a = area.points[area.point_count - 1], b
    cdef bint inside = False
    cdef int32_t i
    for i in range(area.point_count if bounds_hold(area.bounds, at) else 0):
        b = area.points[i]
        if (a.y > at.y) != (b.y > at.y):
            inside ^= at.x < a.x + (at.y - a.y) / (b.y - a.y) * (b.x - a.x)
        a = b
    return inside
