# A map's walls, bucketed once into a uniform grid that every arena on the map shares.

from libc.stdint cimport int32_t

from tanksim._kernel.geometry cimport (
    Bounds, Polygon, Quad, around_segment, bounds_meet, quads_for, ray_entry,
)
from tanksim._kernel.maths cimport Vec, along, clamp, endless

cdef enum:
    MAX_COORDINATE = 250000  # below 2**18, where a float still holds 1/64 of a unit
    # A cell lists every wall this near to it. No hull reaches further from its pivot, so a tank
    # looks in one cell only.
    WALL_REACH = 56

cdef struct Wall:
    Bounds bounds
    int32_t first_quad
    int32_t corner_count
    int32_t stops_bullets

cdef struct Terrain:
    Bounds bounds
    Wall* walls
    Quad* quads
    int32_t wall_count
    int32_t columns
    int32_t rows
    float cells_per_unit
    int32_t* cell_start  # cell c lists cell_walls[cell_start[c]:cell_start[c + 1]]
    int32_t* cell_walls


cdef inline Polygon wall_shape(const Terrain* terrain, const Wall* wall) noexcept nogil:
    return Polygon(terrain.quads + wall.first_quad, quads_for(wall.corner_count))


cdef inline int32_t column_at(const Terrain* terrain, float x) noexcept nogil:
    return <int32_t>clamp((x - terrain.bounds.left) * terrain.cells_per_unit,
                          0, terrain.columns - 1)


cdef inline int32_t row_at(const Terrain* terrain, float y) noexcept nogil:
    return <int32_t>clamp((y - terrain.bounds.top) * terrain.cells_per_unit, 0, terrain.rows - 1)


cdef inline int32_t cell_at(const Terrain* terrain, Vec point) noexcept nogil:
    return row_at(terrain, point.y) * terrain.columns + column_at(terrain, point.x)


cdef inline float wall_distance(
    const Terrain* terrain, Vec start, Vec heading, float reach, bint low_walls_too
) noexcept nogil:
    """How far a ray goes before it meets a wall: endless() if that is beyond `reach`."""
    cdef float nearest = endless(), done = 0, end
    cdef const int32_t* cell
    cdef const Wall* wall
    cdef Bounds box
    cdef int32_t i
    while done <= reach and nearest > done:
        # The cell at the middle of a piece this long lists every wall that the piece can meet.
        end = done + 2 * WALL_REACH
        cell = terrain.cell_start + cell_at(terrain, along(start, heading, done + WALL_REACH))
        box = around_segment(along(start, heading, done), along(start, heading, end), 1)
        for i in range(cell[0], cell[1]):
            wall = &terrain.walls[terrain.cell_walls[i]]
            if bounds_meet(box, wall.bounds) and (wall.stops_bullets or low_walls_too):
                nearest = min(nearest, ray_entry(wall_shape(terrain, wall), start, heading, reach))
        done = end
    return nearest
