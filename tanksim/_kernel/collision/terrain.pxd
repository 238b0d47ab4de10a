# The broad phase for walls, and ray casts against them. A map's walls are bucketed once into a
# uniform grid that every arena on the map shares. A world in which walls come and go has a grid
# of its own, with room to spare in every cell.

from libc.stdint cimport int32_t, int64_t

from tanksim._kernel.base.maths cimport Vec, along, between, clamp, endless, length, scaled
from tanksim._kernel.base.simd cimport MANY, touch
from tanksim._kernel.collision.geometry cimport (
    Bounds, Polygon, Quad, around_segment, bounds_meet, quads_for, ray_entry,
)

cdef enum:
    MAX_COORDINATE = 250000  # below 2**18, where a float still holds 1/64 of a unit
    # A cell lists every wall this near to it. No level's hull reaches further from its pivot, so
    # such a tank looks in one cell only. Nothing reaches twice as far: see `quarter_cell`.
    WALL_REACH = 56
    NO_WALL = -1
    EDGE_WALLS = 4  # the map's solid edges are ordinary walls, after the map's own
    WARMED_CELLS = 16

cdef struct Wall:
    Bounds bounds
    int32_t first_quad
    int32_t corner_count
    int32_t stops_bullets

cdef struct Cell:
    int32_t start  # it lists cell_walls[start:end], in order, and may grow up to the next cell
    int32_t end

cdef struct WallHit:
    float distance  # endless() for a miss
    int32_t wall

cdef struct Terrain:
    Bounds bounds
    Wall* walls
    Quad* quads
    int32_t wall_count  # of the map and its edges. The spare walls follow, one quad each.
    int32_t spare_walls
    int32_t first_spare_quad
    int32_t columns
    int32_t rows
    float cells_per_unit
    Cell* cells
    int32_t* cell_walls
    int64_t listed_quads  # over all cells, at most: a measure of the work that the map causes


cdef inline Polygon wall_shape(const Terrain* terrain, const Wall* wall) noexcept nogil:
    return Polygon(terrain.quads + wall.first_quad, quads_for(wall.corner_count))


cdef inline int32_t column_at(const Terrain* terrain, float x) noexcept nogil:
    return <int32_t>clamp((x - terrain.bounds.left) * terrain.cells_per_unit,
                          0, terrain.columns - 1)


cdef inline int32_t row_at(const Terrain* terrain, float y) noexcept nogil:
    return <int32_t>clamp((y - terrain.bounds.top) * terrain.cells_per_unit, 0, terrain.rows - 1)


cdef inline int32_t cell_at(const Terrain* terrain, Vec point) noexcept nogil:
    return row_at(terrain, point.y) * terrain.columns + column_at(terrain, point.x)


cdef inline int32_t quarter_cell(const Terrain* terrain, Vec point, int quarter) noexcept nogil:
    """Between them, the cells of quarters 0 to 3 list every wall within twice WALL_REACH."""
    return cell_at(terrain, Vec(point.x + (WALL_REACH if quarter & 1 else -WALL_REACH),
                                point.y + (WALL_REACH if quarter & 2 else -WALL_REACH)))


cdef inline void warm_cells(
    const Terrain* terrain, const int32_t* indices, int32_t count
) noexcept nogil:
    """On a large map a cell, its list and its walls each miss the cache. In passes they overlap."""
    cdef int32_t i
    cdef Cell cell
    if terrain.wall_count < MANY:
        return
    for i in range(count):
        touch(&terrain.cells[indices[i]])
    for i in range(count):  # an empty cell makes do with the first list, which saves a branch
        cell = terrain.cells[indices[i]]
        touch(&terrain.cell_walls[cell.start * (cell.start != cell.end)])
    for i in range(count):
        cell = terrain.cells[indices[i]]
        touch(&terrain.walls[terrain.cell_walls[cell.start * (cell.start != cell.end)]])
        touch(&terrain.walls[terrain.cell_walls[(cell.end - 1) * (cell.start != cell.end)]])


cdef inline void warm_ray(const Terrain* terrain, Vec start, Vec way, float reach) noexcept nogil:
    cdef int32_t[<int>WARMED_CELLS] indices
    cdef int32_t i, count = <int32_t>clamp(reach / (2 * WALL_REACH) + 1, 0, WARMED_CELLS)
    for i in range(count):
        indices[i] = cell_at(terrain, along(start, way, (2 * i + 1) * WALL_REACH))
    warm_cells(terrain, indices, count)


cdef inline WallHit first_wall(
    const Terrain* terrain, Vec start, Vec heading, float reach, bint low_walls_too
) noexcept nogil:
    cdef WallHit nearest = WallHit(endless(), NO_WALL)
    cdef float done = 0, end, distance
    cdef const Wall* wall
    cdef int32_t index
    cdef Bounds box
    cdef Cell cell
    if terrain.wall_count >= MANY and reach > 4 * WALL_REACH:
        warm_ray(terrain, start, heading, reach)
    while done <= reach and nearest.distance > done:
        # The cell at the middle of a piece this long lists every wall that the piece can meet.
        end = done + 2 * WALL_REACH
        cell = terrain.cells[cell_at(terrain, along(start, heading, done + WALL_REACH))]
        box = around_segment(along(start, heading, done), along(start, heading, end), 1)
        for index in terrain.cell_walls[cell.start:cell.end]:
            wall = &terrain.walls[index]
            if bounds_meet(box, wall.bounds) & (wall.stops_bullets | low_walls_too):
                distance = ray_entry(wall_shape(terrain, wall), start, heading, reach)
                if distance < nearest.distance:
                    nearest = WallHit(distance, index)
        done = end
    return nearest


cdef inline bint is_clear_between(
    const Terrain* terrain, Vec start, Vec end, bint low_walls_too
) noexcept nogil:
    cdef Vec way = between(start, end)
    cdef float distance = length(way)
    return distance == 0 or first_wall(terrain, start, scaled(way, 1 / distance), distance,
                                       low_walls_too).wall == NO_WALL
