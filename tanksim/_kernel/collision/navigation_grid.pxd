# Free ground: where a tank can appear without being in a wall or shut in a pocket.
# It is a flood fill over a lattice of points, done once for a map.

from libc.stdint cimport int32_t, uint8_t

from tanksim._kernel.collision.spawn_areas cimport Area
from tanksim._kernel.collision.geometry cimport bounds_hold
from tanksim._kernel.base.maths cimport Vec, clamp, sqrtf
from tanksim._kernel.collision.depenetration cimport depth_in_walls
from tanksim._kernel.collision.terrain cimport Terrain, is_clear_between
from tanksim._kernel.base.tuning cimport HULL_WIDTH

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
    int32_t* points  # lattice indices of the ground that counts
    int32_t point_count
    const uint8_t* states  # of every lattice point
    const Spawn* spawns  # the map's own, which are tried first
    int32_t spawn_count


cdef inline int32_t plan_ground(NavigationGrid* ground, const Terrain* terrain) noexcept nogil:
    """Lay out the lattice, and return how many points it has."""
    cdef float width = terrain.bounds.right - terrain.bounds.left
    cdef float height = terrain.bounds.bottom - terrain.bounds.top
    cdef float most_points = 32768 + <float>8 * terrain.wall_count
    cdef float spacing = max(sqrtf(width * height / most_points), <float>HULL_WIDTH / 4)
    # Odd counts put points on the middle lines, where the narrowest map has its room.
    ground.columns = <int32_t>(width / spacing) | 1
    ground.rows = <int32_t>(height / spacing) | 1
    ground.spacing = Vec(width / ground.columns, height / ground.rows)
    ground.first = Vec(terrain.bounds.left + ground.spacing.x / 2,
                       terrain.bounds.top + ground.spacing.y / 2)
    return ground.columns * ground.rows


cdef inline Vec lattice_point(const NavigationGrid* ground, int32_t index) noexcept nogil:
    return Vec(ground.first.x + ground.spacing.x * (index % ground.columns),
               ground.first.y + ground.spacing.y * (index // ground.columns))


cdef inline int32_t lattice_index(const NavigationGrid* ground, Vec at) noexcept nogil:
    cdef float column = (at.x - ground.first.x) / ground.spacing.x + <float>0.5
    cdef float row = (at.y - ground.first.y) / ground.spacing.y + <float>0.5
    return (<int32_t>clamp(row, 0, ground.rows - 1) * ground.columns
            + <int32_t>clamp(column, 0, ground.columns - 1))


cdef inline void visit(
    NavigationGrid* ground, const Terrain* terrain, uint8_t* seen, Vec source, int32_t column, int32_t row
) noexcept nogil:
    """Add a lattice point, if a tank could get there from `source`."""
    cdef int32_t index = row * ground.columns + column
    if not (0 <= column < ground.columns and 0 <= row < ground.rows) or seen[index]:
        return
    cdef Vec point = lattice_point(ground, index)
    cdef Vec half = Vec(HULL_WIDTH // 2, HULL_WIDTH // 2)
    if depth_in_walls(terrain, point, Vec(1, 0), half) > 0:
        seen[index] = BLOCKED
    elif is_clear_between(terrain, source, point, True):
        seen[index] = OPEN
        ground.points[ground.point_count] = index
        ground.point_count += 1


cdef inline void flood(
    NavigationGrid* ground, const Terrain* terrain, uint8_t* seen, Vec source
) noexcept nogil:
    """Append the points that can be reached from `source`."""
    cdef int32_t done = ground.point_count
    cdef int32_t nearest = lattice_index(ground, source)
    cdef int32_t column = nearest % ground.columns, row = nearest // ground.columns
    visit(ground, terrain, seen, source, column, row)
    while done < ground.point_count:
        column, row = ground.points[done] % ground.columns, ground.points[done] // ground.columns
        source = lattice_point(ground, ground.points[done])
        visit(ground, terrain, seen, source, column + 1, row)
        visit(ground, terrain, seen, source, column - 1, row)
        visit(ground, terrain, seen, source, column, row + 1)
        visit(ground, terrain, seen, source, column, row - 1)
        done += 1


cdef inline void survey_ground(
    NavigationGrid* ground, const Terrain* terrain, uint8_t* seen
) noexcept nogil:
    """Keep the ground around the map's spawns or, failing that, its largest open region."""
    cdef int32_t i, start, best_start = 0, best_count = 0
    ground.states = seen
    for i in range(ground.spawn_count):
        if bounds_hold(terrain.bounds, ground.spawns[i].at):
            flood(ground, terrain, seen, ground.spawns[i].at)
    if ground.point_count:
        return
    for i in range(ground.columns * ground.rows):
        start = ground.point_count
        if not seen[i]:
            flood(ground, terrain, seen, lattice_point(ground, i))
        if ground.point_count - start > best_count:
            best_start, best_count = start, ground.point_count - start
    ground.points += best_start
    ground.point_count = best_count
