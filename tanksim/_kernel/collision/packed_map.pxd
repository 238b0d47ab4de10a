# Builds a Terrain from the packed bytes that Map.packed makes and the server hands to clients.
# The host calls plan_terrain, finds that much zeroed memory, and calls build_terrain.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, endless, sqrtf
from tanksim._kernel.collision.geometry cimport (
    Bounds, Quad, around, bounds_hold, polygon, quads_for,
)
from tanksim._kernel.collision.terrain cimport EDGE_WALLS, MAX_COORDINATE, Cell, Terrain, Wall
from tanksim._kernel.collision.wall_grid cimport (
    SPARE_ENTRIES, Cells, add_entry, cells_along, cells_near, count_entry, for_each_cell, is_narrow,
    row_strip, widen_strip,
)

cdef enum:
    PACKED_MAP_VERSION = 1
    SMALLEST_CELL = 96
    EDGE_THICKNESS = 256
    MAX_TERRAIN_BYTES = 1 << 30
    # Each cell that a wall may be listed in costs a test of all its quads.
    MAX_LISTED_QUADS = 50000000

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


cdef inline void plan_grid(Terrain* terrain, const PackedMap* packed) noexcept nogil:
    """Cells grow on a wide and empty map, so that memory follows the walls and not the area."""
    cdef float width = packed.bounds.right - packed.bounds.left
    cdef float height = packed.bounds.bottom - packed.bounds.top
    cdef float most_cells = 16384 + <float>12 * packed.wall_count
    terrain.bounds = packed.bounds
    terrain.wall_count = packed.wall_count + EDGE_WALLS
    terrain.cells_per_unit = 1 / max(sqrtf(width * height / most_cells), <float>SMALLEST_CELL)
    terrain.columns = <int32_t>(width * terrain.cells_per_unit) + 1
    terrain.rows = <int32_t>(height * terrain.cells_per_unit) + 1


cdef inline Bounds edge_box(Bounds inner, int32_t edge) noexcept nogil:
    cdef Bounds outer = Bounds(inner.left - EDGE_THICKNESS, inner.top - EDGE_THICKNESS,
                               inner.right + EDGE_THICKNESS, inner.bottom + EDGE_THICKNESS)
    if edge == 0:
        outer.bottom = inner.top
    elif edge == 1:
        outer.top = inner.bottom
    elif edge == 2:
        outer.right = inner.left
    else:
        outer.left = inner.right
    return outer


cdef inline int64_t entries_for(const Terrain* terrain, Bounds box) noexcept nogil:
    cdef Cells near = cells_near(terrain, box)
    return <int64_t>(near.right - near.left) * (near.bottom - near.top)


cdef inline int64_t entries_for_wall(
    const Terrain* terrain, const Vec* corners, uint32_t count
) noexcept nogil:
    """The cells that for_each_cell will test."""
    cdef Bounds box = bounds_of(corners, count), strip
    cdef Cells near = cells_near(terrain, box), part
    cdef int64_t entries = 0
    cdef int32_t row
    cdef uint32_t i
    if is_narrow(near):
        return entries_for(terrain, box)
    for row in range(near.top, near.bottom):
        strip = row_strip(terrain, row)
        for i in range(count):
            widen_strip(&strip, corners[i], corners[(i + 1) % count])
        part = cells_along(terrain, near, strip)
        entries += max(part.right - part.left, 1)  # so that no row is looked at for free
    return entries


cdef inline size_t plan_terrain(
    Terrain* terrain, const PackedMap* packed, size_t size, int32_t spare_walls
) noexcept nogil:
    """The bytes that build_terrain needs, or 0 for a map that is damaged or too intricate."""
    if not is_sound(packed, size):
        return 0
    plan_grid(terrain, packed)
    terrain.spare_walls, terrain.first_spare_quad = spare_walls, quad_count(packed)
    terrain.listed_quads = 0
    cdef int64_t entries = 3, own  # three for reading ahead
    cdef const Vec* corners = packed_corners(packed)
    cdef uint32_t i
    for i in range(EDGE_WALLS):
        entries += entries_for(terrain, edge_box(packed.bounds, i))
    for i in range(packed.wall_count):
        own = entries_for_wall(terrain, corners, packed_walls(packed)[i].corner_count)
        entries += own
        terrain.listed_quads += own * quads_for(packed_walls(packed)[i].corner_count)
        if terrain.listed_quads > MAX_LISTED_QUADS:
            return 0
        corners += packed_walls(packed)[i].corner_count
    cdef int64_t cells = terrain.columns * terrain.rows + 1
    entries += cells * SPARE_ENTRIES if spare_walls else 0
    cdef int64_t needed = ((<int64_t>terrain.wall_count + spare_walls) * sizeof(Wall)
                           + (<int64_t>terrain.first_spare_quad + spare_walls) * sizeof(Quad)
                           + cells * sizeof(Cell) + entries * sizeof(int32_t))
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


cdef inline void bucket_walls(Terrain* terrain) noexcept nogil:
    """Count each cell's walls in its `end`, lay the cells out, then list the walls."""
    cdef int32_t i, start = 0, size
    for i in range(terrain.wall_count):
        for_each_cell(terrain, i, count_entry)
    for i in range(terrain.columns * terrain.rows + 1):
        size = terrain.cells[i].end + (SPARE_ENTRIES if terrain.spare_walls else 0)
        terrain.cells[i] = Cell(start, start)
        start += size
    for i in range(terrain.wall_count):
        for_each_cell(terrain, i, add_entry)


cdef inline void build_terrain(
    Terrain* terrain, const PackedMap* packed, uint8_t* memory
) noexcept nogil:
    cdef const Vec* corners = packed_corners(packed)
    cdef uint32_t i
    terrain.quads = <Quad*>memory
    terrain.walls = <Wall*>(terrain.quads + terrain.first_spare_quad + terrain.spare_walls)
    terrain.cells = <Cell*>(terrain.walls + terrain.wall_count + terrain.spare_walls)
    terrain.cell_walls = <int32_t*>(terrain.cells + terrain.columns * terrain.rows + 1)
    for i in range(packed.wall_count):
        set_wall(terrain, i, corners, packed_walls(packed)[i])
        corners += packed_walls(packed)[i].corner_count
    for i in range(EDGE_WALLS):
        set_edge(terrain, i, edge_box(terrain.bounds, i))
    bucket_walls(terrain)
