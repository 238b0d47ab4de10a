# The navigation grid: a lattice of the points where a tank is neither in a wall nor shut in a
# pocket. Spawning and pathfinding use it. It is found by a flood fill, once for a map.

from libc.stdint cimport int32_t, uint8_t

from tanksim._kernel.base.maths cimport Vec, clamp, sqrtf
from tanksim._kernel.base.tuning cimport HULL_WIDTH
from tanksim._kernel.collision.depenetration cimport depth_in_walls
from tanksim._kernel.collision.geometry cimport bounds_hold
from tanksim._kernel.collision.spawn_areas cimport Area
from tanksim._kernel.collision.terrain cimport Terrain, is_clear_between

cdef enum:
    BLOCKED = 1
    OPEN = 2

cdef struct Spawn:
    Vec at
    int32_t team  # 0 for anyone
    Area area  # has no points if the spawn is only `at`

cdef struct NavigationGrid:
    Vec first  # the top left point of the lattice
    Vec spacing
    int32_t columns
    int32_t rows
    int32_t* points  # lattice indices of the open points that count
    int32_t point_count
    const uint8_t* states  # of every lattice point
    const Spawn* spawns  # the map's own, which are tried first
    int32_t spawn_count


cdef inline int32_t plan_navigation_grid(
    NavigationGrid* grid, const Terrain* terrain
) noexcept nogil:
    """Lay out the lattice, and return how many points it has."""
    cdef float width = terrain.bounds.right - terrain.bounds.left
    cdef float height = terrain.bounds.bottom - terrain.bounds.top
    cdef float most_points = 32768 + <float>8 * terrain.wall_count
    cdef float spacing = max(sqrtf(width * height / most_points), <float>HULL_WIDTH / 4)
    # Odd counts put points on the middle lines, where the narrowest map has its room.
    grid.columns = <int32_t>(width / spacing) | 1
    grid.rows = <int32_t>(height / spacing) | 1
    grid.spacing = Vec(width / grid.columns, height / grid.rows)
    grid.first = Vec(terrain.bounds.left + grid.spacing.x / 2,
                     terrain.bounds.top + grid.spacing.y / 2)
    return grid.columns * grid.rows


cdef inline Vec lattice_point(const NavigationGrid* grid, int32_t index) noexcept nogil:
    return Vec(grid.first.x + grid.spacing.x * (index % grid.columns),
               grid.first.y + grid.spacing.y * (index // grid.columns))


cdef inline int32_t lattice_index(const NavigationGrid* grid, Vec at) noexcept nogil:
    cdef float column = (at.x - grid.first.x) / grid.spacing.x + <float>0.5
    cdef float row = (at.y - grid.first.y) / grid.spacing.y + <float>0.5
    return (<int32_t>clamp(row, 0, grid.rows - 1) * grid.columns
            + <int32_t>clamp(column, 0, grid.columns - 1))


cdef inline void visit(
    NavigationGrid* grid, const Terrain* terrain, uint8_t* seen, Vec source,
    int32_t column, int32_t row
) noexcept nogil:
    """Add a lattice point, if a tank could get there from `source`."""
    cdef int32_t index = row * grid.columns + column
    if not (0 <= column < grid.columns and 0 <= row < grid.rows) or seen[index]:
        return
    cdef Vec point = lattice_point(grid, index)
    cdef Vec half = Vec(HULL_WIDTH // 2, HULL_WIDTH // 2)
    if depth_in_walls(terrain, point, Vec(1, 0), half) > 0:
        seen[index] = BLOCKED
    elif is_clear_between(terrain, source, point, True):
        seen[index] = OPEN
        grid.points[grid.point_count] = index
        grid.point_count += 1


cdef inline void flood(
    NavigationGrid* grid, const Terrain* terrain, uint8_t* seen, Vec source
) noexcept nogil:
    """Append the points that can be reached from `source`."""
    cdef int32_t done = grid.point_count
    cdef int32_t nearest = lattice_index(grid, source)
    cdef int32_t column = nearest % grid.columns, row = nearest // grid.columns
    visit(grid, terrain, seen, source, column, row)
    while done < grid.point_count:
        column, row = grid.points[done] % grid.columns, grid.points[done] // grid.columns
        source = lattice_point(grid, grid.points[done])
        visit(grid, terrain, seen, source, column + 1, row)
        visit(grid, terrain, seen, source, column - 1, row)
        visit(grid, terrain, seen, source, column, row + 1)
        visit(grid, terrain, seen, source, column, row - 1)
        done += 1


cdef inline void build_navigation_grid(
    NavigationGrid* grid, const Terrain* terrain, uint8_t* seen
) noexcept nogil:
    """Keep the points around the map's spawns or, failing that, its largest open region."""
    cdef int32_t i, start, best_start = 0, best_count = 0
    grid.states = seen
    for i in range(grid.spawn_count):
        if bounds_hold(terrain.bounds, grid.spawns[i].at):
            flood(grid, terrain, seen, grid.spawns[i].at)
    if grid.point_count:
        return
    for i in range(grid.columns * grid.rows):
        start = grid.point_count
        if not seen[i]:
            flood(grid, terrain, seen, lattice_point(grid, i))
        if grid.point_count - start > best_count:
            best_start, best_count = start, grid.point_count - start
    grid.points += best_start
    grid.point_count = best_count
