# Builds a Terrain from the packed bytes that Map.packed makes and the server hands to clients.
# The host calls plan_terrain, finds that much zeroed memory, and calls build_terrain.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from tanksim._kernel.geometry cimport (
    Bounds, Polygon, Quad, around, bounds_hold, overlap, polygon, quads_for, rectangle,
)
from tanksim._kernel.maths cimport Vec, endless, sqrtf
from tanksim._kernel.terrain cimport (
    MAX_COORDINATE, WALL_REACH, Terrain, Wall, column_at, row_at, wall_shape,
)

cdef enum:
    PACKED_MAP_VERSION = 1
    SMALLEST_CELL = 96
    CELL_MARGIN = WALL_REACH + 1  # one unit more, for rounding
    EDGE_WALLS = 4  # the map's solid edges are ordinary walls, after the map's own
    EDGE_THICKNESS = 256
    MAX_TERRAIN_BYTES = 1 << 30

# A PackedWall for each wall follows this head, then a Vec for each corner.
cdef struct PackedMap:
    uint32_t version
    uint32_t wall_count
    uint32_t corner_count
    Bounds bounds

cdef struct PackedWall:
    uint32_t corner_count
    uint32_t stops_bullets


cdef inline const PackedWall* packed_walls(const PackedMap* packed) noexcept nogil:
    return <const PackedWall*>(packed + 1)


cdef inline const Vec* packed_corners(const PackedMap* packed) noexcept nogil:
    return <const Vec*>(packed_walls(packed) + packed.wall_count)


cdef inline uint32_t quad_count(const PackedMap* packed) noexcept nogil:
    cdef uint32_t count = EDGE_WALLS, i
    for i in range(packed.wall_count):
        count += quads_for(packed_walls(packed)[i].corner_count)
    return count


cdef inline bint is_sound(const PackedMap* packed, size_t size) noexcept nogil:
    cdef Bounds limit = around(Vec(0, 0), MAX_COORDINATE, MAX_COORDINATE)
    cdef int64_t corners = 0
    cdef uint32_t i
    if size < sizeof(PackedMap) or packed.version != PACKED_MAP_VERSION:
        return False
    if <int64_t>(size - sizeof(PackedMap)) != 8 * (<int64_t>packed.wall_count
                                                   + packed.corner_count):
        return False
    for i in range(packed.wall_count):
        corners += packed_walls(packed)[i].corner_count
        if packed_walls(packed)[i].corner_count < 3:
            return False
    for i in range(packed.corner_count):
        if not bounds_hold(limit, packed_corners(packed)[i]):
            return False
    return (corners == packed.corner_count
            and -MAX_COORDINATE <= packed.bounds.left < packed.bounds.right <= MAX_COORDINATE
            and -MAX_COORDINATE <= packed.bounds.top < packed.bounds.bottom <= MAX_COORDINATE)


cdef inline Bounds bounds_of(const Vec* points, uint32_t count) noexcept nogil:
    cdef Bounds box = Bounds(endless(), endless(), -endless(), -endless())
    cdef uint32_t i
    for i in range(count):
        box = Bounds(min(box.left, points[i].x), min(box.top, points[i].y),
                     max(box.right, points[i].x), max(box.bottom, points[i].y))
    return box


cdef struct Cells:
    int32_t left
    int32_t top
    int32_t right  # exclusive
    int32_t bottom


cdef inline Cells cells_near(const Terrain* terrain, Bounds box) noexcept nogil:
    return Cells(column_at(terrain, box.left - CELL_MARGIN), row_at(terrain, box.top - CELL_MARGIN),
                 column_at(terrain, box.right + CELL_MARGIN) + 1,
                 row_at(terrain, box.bottom + CELL_MARGIN) + 1)


cdef inline void plan_grid(Terrain* terrain, const PackedMap* packed) noexcept nogil:
    """Cells grow on a wide and empty map, so that memory follows the walls and not the area."""
    cdef float width = packed.bounds.right - packed.bounds.left
    cdef float height = packed.bounds.bottom - packed.bounds.top
    cdef float most_cells = 4096 + <float>12 * packed.wall_count
    terrain.bounds = packed.bounds
    terrain.wall_count = packed.wall_count + EDGE_WALLS
    terrain.cells_per_unit = 1 / max(sqrtf(width * height / most_cells), <float>SMALLEST_CELL)
    terrain.columns = <int32_t>(width * terrain.cells_per_unit) + 1
    terrain.rows = <int32_t>(height * terrain.cells_per_unit) + 1


cdef inline size_t plan_terrain(
    Terrain* terrain, const PackedMap* packed, size_t size
) noexcept nogil:
    """The bytes that build_terrain needs, or 0 for a map that is damaged or too intricate."""
    if not is_sound(packed, size):
        return 0
    plan_grid(terrain, packed)
    cdef int64_t listings = 4 * (terrain.columns + terrain.rows) + 3  # the edges, and reading ahead
    cdef const Vec* corners = packed_corners(packed)
    cdef Cells near
    cdef uint32_t i
    for i in range(packed.wall_count):
        near = cells_near(terrain, bounds_of(corners, packed_walls(packed)[i].corner_count))
        listings += <int64_t>(near.right - near.left) * (near.bottom - near.top)
        corners += packed_walls(packed)[i].corner_count
    cdef int64_t needed = (<int64_t>terrain.wall_count * sizeof(Wall)
                           + <int64_t>quad_count(packed) * sizeof(Quad)
                           + (terrain.columns * terrain.rows + 1 + listings) * sizeof(int32_t))
    return needed if needed <= MAX_TERRAIN_BYTES else 0


cdef inline void set_wall(
    Terrain* terrain, int32_t index, const Vec* points, PackedWall packed
) noexcept nogil:
    cdef Wall* wall = &terrain.walls[index]
    cdef int32_t first = (wall - 1).first_quad + quads_for((wall - 1).corner_count) if index else 0
    wall[0] = Wall(bounds_of(points, packed.corner_count), first, packed.corner_count,
                   packed.stops_bullets != 0)
    polygon(terrain.quads + first, points, packed.corner_count)


cdef inline void set_edge(Terrain* terrain, int32_t edge, Bounds box) noexcept nogil:
    cdef Vec[4] points
    points[0], points[1] = Vec(box.left, box.top), Vec(box.right, box.top)
    points[2], points[3] = Vec(box.right, box.bottom), Vec(box.left, box.bottom)
    set_wall(terrain, terrain.wall_count - EDGE_WALLS + edge, points, PackedWall(4, True))


cdef inline void set_edges(Terrain* terrain) noexcept nogil:
    cdef Bounds inner = terrain.bounds
    cdef Bounds outer = Bounds(inner.left - EDGE_THICKNESS, inner.top - EDGE_THICKNESS,
                               inner.right + EDGE_THICKNESS, inner.bottom + EDGE_THICKNESS)
    set_edge(terrain, 0, Bounds(outer.left, outer.top, outer.right, inner.top))
    set_edge(terrain, 1, Bounds(outer.left, inner.bottom, outer.right, outer.bottom))
    set_edge(terrain, 2, Bounds(outer.left, outer.top, inner.left, outer.bottom))
    set_edge(terrain, 3, Bounds(inner.right, outer.top, outer.right, outer.bottom))


cdef inline void list_wall(Terrain* terrain, int32_t index, bint counting) noexcept nogil:
    cdef const Wall* wall = &terrain.walls[index]
    cdef Cells near = cells_near(terrain, wall.bounds)
    cdef float side = 1 / terrain.cells_per_unit, half = side / 2 + CELL_MARGIN
    cdef int32_t row, column
    cdef int32_t* start
    cdef Polygon cell
    cdef Vec centre
    cdef Quad quad
    for row in range(near.top, near.bottom):
        for column in range(near.left, near.right):
            centre = Vec(terrain.bounds.left + side * column + side / 2,
                         terrain.bounds.top + side * row + side / 2)
            cell = rectangle(&quad, centre, Vec(1, 0), Vec(half, half))
            if overlap(cell, wall_shape(terrain, wall)).depth > 0:
                start = &terrain.cell_start[row * terrain.columns + column]
                start[0] += 1 if counting else -1
                if not counting:
                    terrain.cell_walls[start[0]] = index


cdef inline void bucket_walls(Terrain* terrain) noexcept nogil:
    """A counting sort: the counts become each cell's end, and filling walks that to its start."""
    cdef int32_t i
    for i in range(terrain.wall_count):
        list_wall(terrain, i, True)
    for i in range(terrain.columns * terrain.rows):
        terrain.cell_start[i + 1] += terrain.cell_start[i]
    for i in range(terrain.wall_count):
        list_wall(terrain, i, False)


cdef inline void build_terrain(
    Terrain* terrain, const PackedMap* packed, uint8_t* memory
) noexcept nogil:
    cdef const Vec* corners = packed_corners(packed)
    cdef uint32_t i
    terrain.quads = <Quad*>memory
    terrain.walls = <Wall*>(terrain.quads + quad_count(packed))
    terrain.cell_start = <int32_t*>(terrain.walls + terrain.wall_count)
    terrain.cell_walls = terrain.cell_start + terrain.columns * terrain.rows + 1
    for i in range(packed.wall_count):
        set_wall(terrain, i, corners, packed_walls(packed)[i])
        corners += packed_walls(packed)[i].corner_count
    set_edges(terrain)
    bucket_walls(terrain)
