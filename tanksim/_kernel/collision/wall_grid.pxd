# Fills the wall grid: each cell gets an entry for each wall near it. The boxes that appear in play
# are added and removed here too.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec, clamp, endless
from tanksim._kernel.collision.geometry cimport (
    Bounds, Polygon, Quad, corner, overlap, rectangle, rectangle_bounds,
)
from tanksim._kernel.collision.terrain cimport (
    WALL_REACH, Cell, Terrain, Wall, column_at, row_at, wall_shape,
)

cdef enum:
    CELL_MARGIN = WALL_REACH + 1  # one unit more, for rounding
    SPARE_ENTRIES = 6  # a cell; a box that would be one more is not added
    NARROW_CELLS = 4  # columns or rows; in a box that narrow there is little to leave out

cdef struct Cells:
    int32_t left
    int32_t top
    int32_t right  # exclusive
    int32_t bottom

ctypedef bint (*CellWork)(Terrain* terrain, Cell* cell, int32_t wall) noexcept nogil


cdef inline Cells cells_near(const Terrain* terrain, Bounds box) noexcept nogil:
    return Cells(column_at(terrain, box.left - CELL_MARGIN), row_at(terrain, box.top - CELL_MARGIN),
                 column_at(terrain, box.right + CELL_MARGIN) + 1,
                 row_at(terrain, box.bottom + CELL_MARGIN) + 1)


cdef inline Bounds row_strip(const Terrain* terrain, int32_t row) noexcept nogil:
    """As high as the reach of a row's cells, with a unit for rounding, and of no width yet."""
    cdef float side = 1 / terrain.cells_per_unit, top = terrain.bounds.top + side * row
    return Bounds(endless(), top - CELL_MARGIN - 1, -endless(), top + side + CELL_MARGIN + 1)


cdef inline void widen_strip(Bounds* strip, Vec a, Vec b) noexcept nogil:
    """Make it hold the part of an edge that lies between its top and its bottom."""
    cdef float first = a.x, last = b.x
    if max(a.y, b.y) < strip.top or min(a.y, b.y) > strip.bottom:
        return
    if a.y != b.y:
        first = a.x + (b.x - a.x) * clamp((strip.top - a.y) / (b.y - a.y), 0, 1)
        last = a.x + (b.x - a.x) * clamp((strip.bottom - a.y) / (b.y - a.y), 0, 1)
    strip.left = min(strip.left, min(first, last) - 1)
    strip.right = max(strip.right, max(first, last) + 1)


cdef inline bint is_narrow(Cells near) noexcept nogil:
    return min(near.right - near.left, near.bottom - near.top) <= NARROW_CELLS


cdef inline Cells cells_along(const Terrain* terrain, Cells near, Bounds strip) noexcept nogil:
    """Fewer columns: a long diagonal wall is near few of the cells in its bounding box."""
    cdef Cells part = cells_near(terrain, strip)
    near.left = max(near.left, part.left)
    near.right = max(min(near.right, part.right), near.left)
    return near


cdef inline Cells cells_in_row(
    const Terrain* terrain, const Wall* wall, Cells near, int32_t row
) noexcept nogil:
    if is_narrow(near):
        return near
    cdef Polygon shape = wall_shape(terrain, wall)
    cdef Bounds strip = row_strip(terrain, row)
    cdef int32_t i
    for i in range(wall.corner_count):
        widen_strip(&strip, corner(shape, i), corner(shape, (i + 1) % wall.corner_count))
    return cells_along(terrain, near, strip)


cdef inline bint for_each_cell(Terrain* terrain, int32_t index, CellWork work) noexcept nogil:
    """Do `work` on each cell that is to list a wall, for as long as it returns True."""
    cdef const Wall* wall = &terrain.walls[index]
    cdef Cells near = cells_near(terrain, wall.bounds), part
    cdef float side = 1 / terrain.cells_per_unit, half = side / 2 + CELL_MARGIN
    cdef int32_t row, column
    cdef Polygon reach
    cdef Vec centre
    cdef Quad quad
    for row in range(near.top, near.bottom):
        part = cells_in_row(terrain, wall, near, row)
        for column in range(part.left, part.right):
            centre = Vec(terrain.bounds.left + side * column + side / 2,
                         terrain.bounds.top + side * row + side / 2)
            reach = rectangle(&quad, centre, Vec(1, 0), Vec(half, half))
            if overlap(reach, wall_shape(terrain, wall)).depth > 0 and not work(
                    terrain, &terrain.cells[row * terrain.columns + column], index):
                return False
    return True


cdef inline bint count_entry(Terrain* terrain, Cell* cell, int32_t wall) noexcept nogil:
    cell.end += 1
    return True


cdef inline bint has_spare_entry(Terrain* terrain, Cell* cell, int32_t wall) noexcept nogil:
    return cell.end < (cell + 1).start


cdef inline bint add_entry(Terrain* terrain, Cell* cell, int32_t wall) noexcept nogil:
    cdef int32_t i = cell.end
    while i > cell.start and terrain.cell_walls[i - 1] > wall:
        terrain.cell_walls[i] = terrain.cell_walls[i - 1]
        i -= 1
    terrain.cell_walls[i] = wall
    cell.end += 1
    return True


cdef inline bint remove_entry(Terrain* terrain, Cell* cell, int32_t wall) noexcept nogil:
    cdef int32_t i, kept = cell.start
    for i in range(cell.start, cell.end):
        terrain.cell_walls[kept] = terrain.cell_walls[i]
        kept += terrain.cell_walls[i] != wall
    cell.end = kept
    return True


cdef inline Bounds no_bounds() noexcept nogil:
    """Of a spare wall that is out of use, so that a scan of all the walls passes it by."""
    return Bounds(endless(), endless(), endless(), endless())


cdef inline bint add_box(
    Terrain* terrain, int32_t spare, Vec at, Vec forward, float half_side
) noexcept nogil:
    """Make a free spare wall a square, unless one of its cells is full."""
    cdef int32_t index = terrain.wall_count + spare, quad = terrain.first_spare_quad + spare
    cdef Vec half = Vec(half_side, half_side)
    rectangle(&terrain.quads[quad], at, forward, half)
    terrain.walls[index] = Wall(rectangle_bounds(at, forward, half), quad, 4, True)
    if for_each_cell(terrain, index, has_spare_entry):
        return for_each_cell(terrain, index, add_entry)
    terrain.walls[index].bounds = no_bounds()
    return False


cdef inline void remove_box(Terrain* terrain, int32_t spare) noexcept nogil:
    for_each_cell(terrain, terrain.wall_count + spare, remove_entry)
    terrain.walls[terrain.wall_count + spare].bounds = no_bounds()
