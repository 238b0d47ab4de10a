# Depenetration: each hull leaves the wall that it is deepest in, until it is in none.
# Taking the deepest first is what carries a sliding hull over the seam to the next wall.
#
# The work is done for a batch of hulls at a time, laid out by field, in passes that hardly branch.
# The compiler vectorises those passes, and the processor overlaps the hulls in the others.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec, along, dot, snap
from tanksim._kernel.base.simd cimport (
    BATCH, MANY, Floats, Integers, Lanes, lane, lanes, lanes_below, lanes_pick, spread, touch,
)
from tanksim._kernel.collision.geometry cimport (
    Bounds, Overlap, Polygon, Quad, around, bounds_meet, circle_may_meet, circle_overlap, overlap,
    rectangle, rectangle_bounds,
)
from tanksim._kernel.collision.terrain cimport (
    NO_WALL, WALL_REACH, Cell, Terrain, cell_at, quarter_cell, wall_shape, warm_cells,
)

cdef enum:
    POSITION_STEPS = 64  # a unit. Positions are rounded to these, so snapshots carry them exactly.
    MAX_PAIRS = 2 * BATCH
    PUSH_OUTS = 4  # then a hull counts as wedged
    ONE_CELL_HALF_LENGTH = 46  # the corners of a longer hull are beyond WALL_REACH

cdef struct Hulls:
    Floats x
    Floats y
    Floats forward_x
    Floats forward_y
    Floats half_length
    Floats half_width
    Lanes deepest[<int>BATCH]  # a normal's x and y, the depth, and the wall's index
    Lanes last[<int>BATCH]  # the same for the wall that it has just left
    bint has_large

cdef struct Pair:
    int32_t hull
    int32_t wall


cdef inline float wall_slack() noexcept nogil:
    """How far a hull may rest inside a wall: more than rounding can put it there."""
    return 0.05


cdef inline Vec snap_position(Vec at) noexcept nogil:
    return Vec(snap(at.x, POSITION_STEPS), snap(at.y, POSITION_STEPS))


cdef inline void set_hull(Hulls* hulls, int32_t i, Vec at, Vec forward, Vec half) noexcept nogil:
    hulls.x[i], hulls.y[i] = at.x, at.y
    hulls.forward_x[i], hulls.forward_y[i] = forward.x, forward.y
    hulls.half_length[i], hulls.half_width[i] = half.x, half.y


cdef inline Vec hull_at(const Hulls* hulls, int32_t i) noexcept nogil:
    return Vec(hulls.x[i], hulls.y[i])


cdef inline Vec hull_forward(const Hulls* hulls, int32_t i) noexcept nogil:
    return Vec(hulls.forward_x[i], hulls.forward_y[i])


cdef inline Vec hull_half(const Hulls* hulls, int32_t i) noexcept nogil:
    return Vec(hulls.half_length[i], hulls.half_width[i])


cdef inline float depth_of(const Hulls* hulls, int32_t i) noexcept nogil:
    return lane(hulls.deepest[i], 2)


cdef inline bint is_large(const Hulls* hulls, int32_t i) noexcept nogil:
    return hulls.half_length[i] > ONE_CELL_HALF_LENGTH


cdef inline Lanes no_wall() noexcept nogil:
    return lanes(0, 0, 0, NO_WALL)


cdef inline void test_pairs(
    const Terrain* terrain, Hulls* hulls, const Pair* pairs, int32_t count
) noexcept nogil:
    cdef Overlap found
    cdef Polygon shape
    cdef Quad quad
    cdef int32_t pair, i
    for pair in range(count if terrain.wall_count >= MANY else 0):
        touch(&terrain.quads[terrain.walls[pairs[pair].wall].first_quad])
    for pair in range(count):
        i = pairs[pair].hull
        shape = rectangle(&quad, hull_at(hulls, i), hull_forward(hulls, i), hull_half(hulls, i))
        found = overlap(shape, wall_shape(terrain, &terrain.walls[pairs[pair].wall]))
        hulls.deepest[i] = lanes_pick(
            lanes_below(spread(depth_of(hulls, i)), spread(found.depth)),
            lanes(found.normal.x, found.normal.y, found.depth, pairs[pair].wall), hulls.deepest[i])


cdef inline int32_t add_pairs(
    const Terrain* terrain, Hulls* hulls, int32_t i, Cell cell, Pair* pairs, int32_t pair_count
) noexcept nogil:
    """Pair a hull with those of a cell's walls that it may be in. Returns the new count."""
    cdef Bounds box = rectangle_bounds(hull_at(hulls, i), hull_forward(hulls, i),
                                       hull_half(hulls, i))
    cdef int32_t entry = cell.start, wall, extra
    while entry < cell.end:
        for extra in range(2):  # few cells list more, so the loop around this seldom repeats
            wall = terrain.cell_walls[min(entry + extra, cell.end - 1)]
            pairs[pair_count] = Pair(i, wall)
            pair_count += (bounds_meet(box, terrain.walls[wall].bounds) & (entry + extra < cell.end)
                           & (wall != <int32_t>lane(hulls.last[i], 3)))
        if pair_count >= MAX_PAIRS:
            test_pairs(terrain, hulls, pairs, pair_count)
            pair_count = 0
        entry += 2
    return pair_count


cdef inline void find_deepest(
    const Terrain* terrain, Hulls* hulls, const int32_t* chosen, const int32_t* cells, int32_t count
) noexcept nogil:
    """For each chosen hull, find the wall that it is deepest in, except the one it has left."""
    cdef Pair[<int>MAX_PAIRS + 2] pairs
    cdef int32_t pair_count = 0, n, i, cell, quarter
    for n in range(count):
        pair_count = add_pairs(terrain, hulls, chosen[n], terrain.cells[cells[n]], pairs,
                               pair_count)
    for n in range(count if hulls.has_large else 0):
        i = chosen[n]
        for quarter in range(4 if is_large(hulls, i) else 0):
            cell = quarter_cell(terrain, hull_at(hulls, i), quarter)
            if cell != cells[n]:
                pair_count = add_pairs(terrain, hulls, i, terrain.cells[cell], pairs, pair_count)
    test_pairs(terrain, hulls, pairs, pair_count)


cdef inline void leave_deepest(Hulls* hulls, int32_t i) noexcept nogil:
    """In a sharp corner, leave along the wall that was just left instead of back into it."""
    cdef Vec normal = Vec(lane(hulls.deepest[i], 0), lane(hulls.deepest[i], 1))
    cdef Vec last_normal = Vec(lane(hulls.last[i], 0), lane(hulls.last[i], 1))
    cdef float opposed = min(dot(normal, last_normal), <float>0)
    opposed *= opposed > <float>-0.995  # between parallel walls there is no such way
    cdef Vec at = snap_position(along(hull_at(hulls, i), along(normal, last_normal, -opposed),
                                      depth_of(hulls, i) / (1 - opposed * opposed)))
    hulls.x[i], hulls.y[i] = at.x, at.y
    hulls.last[i], hulls.deepest[i] = hulls.deepest[i], no_wall()


cdef inline int32_t choose_near_walls(
    const Terrain* terrain, Hulls* hulls, int32_t count, int32_t* chosen, int32_t* cells
) noexcept nogil:
    cdef int32_t i, near = 0, large = 0
    for i in range(count):
        cells[i] = cell_at(terrain, hull_at(hulls, i))
        large += is_large(hulls, i)
    hulls.has_large = large > 0
    warm_cells(terrain, cells, count)
    for i in range(count):
        hulls.deepest[i] = hulls.last[i] = no_wall()
        chosen[near], cells[near] = i, cells[i]
        near += ((terrain.cells[cells[i]].start != terrain.cells[cells[i]].end)
                 | (large > 0 and is_large(hulls, i)))
    return near


cdef inline void push_out(const Terrain* terrain, Hulls* hulls, int32_t count) noexcept nogil:
    """A hull that is wedged keeps a depth over wall_slack()."""
    cdef Integers chosen, cells
    cdef int32_t n, stuck, attempt
    count = choose_near_walls(terrain, hulls, count, chosen, cells)
    for attempt in range(PUSH_OUTS + 1):
        find_deepest(terrain, hulls, chosen, cells, count)
        stuck = 0
        for n in range(count):
            chosen[stuck] = chosen[n]
            stuck += depth_of(hulls, chosen[n]) > wall_slack()
        count = stuck
        if not count or attempt == PUSH_OUTS:
            break
        for n in range(count):
            leave_deepest(hulls, chosen[n])
            cells[n] = cell_at(terrain, hull_at(hulls, chosen[n]))


cdef inline float depth_in_walls(
    const Terrain* terrain, Vec at, Vec forward, Vec half
) noexcept nogil:
    cdef Hulls hulls
    cdef int32_t chosen, cell
    set_hull(&hulls, 0, at, forward, half)
    if choose_near_walls(terrain, &hulls, 1, &chosen, &cell):
        find_deepest(terrain, &hulls, &chosen, &cell, 1)
    return depth_of(&hulls, 0)


cdef inline Overlap circle_in_walls(
    const Terrain* terrain, Vec centre, float radius
) noexcept nogil:
    """Its overlap with the wall that it is deepest in. The depth is 0 if it is in none."""
    cdef Overlap deepest = Overlap(Vec(0, 0), 0), found
    cdef Polygon shape
    cdef bint is_wide = radius > WALL_REACH
    cdef int32_t quarter, wall
    cdef Cell cell
    for quarter in range(4 if is_wide else 1):
        cell = terrain.cells[quarter_cell(terrain, centre, quarter) if is_wide
                             else cell_at(terrain, centre)]
        for wall in terrain.cell_walls[cell.start:cell.end]:
            shape = wall_shape(terrain, &terrain.walls[wall])
            if circle_may_meet(centre, radius, shape):
                found = circle_overlap(centre, radius, shape)
                if found.depth > deepest.depth:
                    deepest = found
    return deepest


cdef inline void sift_circles(
    const Terrain* terrain, const Vec* centres, const float* radii, int32_t count, int32_t* is_near
) noexcept nogil:
    """Say which of a batch may be in a wall, in passes that do not branch.

    Reading past a cell's list does no harm: that only adds walls which are not near.
    """
    cdef Integers[3] walls
    cdef Integers entries
    cdef int32_t i, n
    cdef Cell cell
    for i in range(count):
        entries[i] = cell_at(terrain, centres[i])
    for i in range(count):
        cell = terrain.cells[entries[i]]
        entries[i], is_near[i] = cell.start, (radii[i] > WALL_REACH) | (cell.end - cell.start > 3)
    for i in range(count):
        for n in range(3):
            walls[n][i] = terrain.cell_walls[entries[i] + n]
    for i in range(count):
        for n in range(3):
            is_near[i] |= bounds_meet(around(centres[i], radii[i], radii[i]),
                                      terrain.walls[walls[n][i]].bounds)
