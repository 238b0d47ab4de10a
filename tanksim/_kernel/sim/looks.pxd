# What a prop is to a client: a place and a look. tanksim.views.LOOKS names the looks in order.

from libc.stdint cimport int32_t, uint8_t

from tanksim._kernel.base.maths cimport Vec, step_direction
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.collision.wall_grid cimport add_box

cdef enum:
    NO_LOOK
    WALL
    CRATE
    FIRST_ITEM  # the looks from here on are for items, which tanks drive over, and for bodies
    LOOKS = 128
    LOOK_BITS = 7

# Exact on the wire, so that a client's walls are the server's to the bit.
cdef struct Placing:
    int32_t x
    int32_t y
    uint8_t angle  # 256 to a turn
    uint8_t look
    uint8_t team
    uint8_t unused


cdef inline Vec placed_at(Placing placing) noexcept nogil:
    return Vec(placing.x, placing.y)


cdef inline bint is_solid(Placing placing) noexcept nogil:
    return placing.look < FIRST_ITEM


cdef inline bint build_box(Terrain* terrain, int32_t spare, Placing placing) noexcept nogil:
    return add_box(terrain, spare, placed_at(placing), step_direction(placing.angle << 8),
                   40 if placing.look == WALL else 22)
