# Ray casts against walls, for many rays from one point.
#
# Walking the wall grid for each ray is mostly mispredicted branches. Where a map has few walls it
# is far quicker to meet four lines with every edge of the walls nearby, which needs no branch. A
# line serves two opposite rays.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport Vec, endless, scaled
from tanksim._kernel.base.simd cimport (
    Lanes, highest, lane, lanes, lanes_abs, lanes_below, lanes_max, lanes_min, lanes_set,
    lanes_where, lowest, spread,
)
from tanksim._kernel.collision.geometry cimport Bounds, Polygon, Quad, skin
from tanksim._kernel.collision.terrain cimport EDGE_WALLS, Terrain, Wall, first_wall, wall_shape

cdef enum:
    LINES = 4
    FEW_WALLS = 256

cdef struct Lines:
    Vec eye
    float way_x[<int>LINES]  # unit vectors
    float way_y[<int>LINES]
    # One over the distance to the nearest edge so far, in any lane. Behind the eye it is negative.
    Lanes ahead[<int>LINES]
    Lanes behind[<int>LINES]


cdef inline Vec way_of(const Lines* lines, int index) noexcept nogil:
    return Vec(lines.way_x[index], lines.way_y[index])


cdef inline void set_way(Lines* lines, int index, Vec way) noexcept nogil:
    lines.way_x[index], lines.way_y[index] = way.x, way.y


cdef inline bint has_few_walls(const Terrain* terrain) noexcept nogil:
    """Spare walls count apart, as a client has some and must still choose as its server does."""
    return max(terrain.wall_count, terrain.spare_walls) <= FEW_WALLS


cdef inline void meet_edges(
    Lines* lines, Lanes x, Lanes y, Lanes next_x, Lanes next_y
) noexcept nogil:
    """Four edges, each from a corner to the next. Only those that face the eye count."""
    cdef Lanes dx = next_x - x, dy = next_y - y
    x, y = x - spread(lines.eye.x), y - spread(lines.eye.y)
    cdef Lanes area = y * dx - x * dy  # the edge's length times the eye's distance from its line
    cdef Lanes size = lanes_abs(dx) + lanes_abs(dy), margin = spread(skin())
    cdef Lanes scale = lanes_where(lanes_below(size * margin, area), spread(1) / area)
    cdef Lanes normal_x = -dy * scale, normal_y = dx * scale
    scale = scale * (size / (size + margin))  # a longer edge, so that no line slips between two
    cdef Lanes middle_x = (x + x + dx) * scale, middle_y = (y + y + dy) * scale
    cdef Lanes way_x, way_y, nearness
    cdef int i
    for i in range(LINES):
        way_x, way_y = spread(lines.way_x[i]), spread(lines.way_y[i])
        nearness = way_x * normal_x + way_y * normal_y
        nearness = lanes_where(lanes_below(lanes_abs(way_x * middle_y - way_y * middle_x),
                                           lanes_abs(nearness)), nearness)
        lines.ahead[i] = lanes_max(lines.ahead[i], nearness)
        lines.behind[i] = lanes_min(lines.behind[i], nearness)


cdef inline Lanes shifted(Lanes corners, Lanes following) noexcept nogil:
    return lanes(lane(corners, 1), lane(corners, 2), lane(corners, 3), lane(following, 0))


cdef inline void meet_shape(Lines* lines, Polygon shape) noexcept nogil:
    cdef const Quad* quad
    cdef const Quad* following
    cdef int i
    for i in range(shape.quad_count):
        quad, following = shape.quads + i, shape.quads + (i + 1) * (i + 1 < shape.quad_count)
        meet_edges(lines, quad.x, quad.y, shifted(quad.x, following.x),
                   shifted(quad.y, following.y))


cdef inline Lanes inverses(const float* four) noexcept nogil:
    return spread(1) / (lanes(four[0], four[1], four[2], four[3]) + spread(1e-20))


cdef inline void meet_walls(
    Lines* lines, const Terrain* terrain, Lanes start, Lanes end, bint low_walls_too
) noexcept nogil:
    """Those whose boxes a line meets between two distances, but for the map's edges."""
    cdef Lanes eye_x = spread(lines.eye.x), eye_y = spread(lines.eye.y)
    cdef Lanes per_x = inverses(lines.way_x), per_y = inverses(lines.way_y)
    cdef Lanes left, right, top, bottom, enter, leave
    cdef const Wall* chosen[2 * <int>FEW_WALLS]
    cdef const Wall* wall
    cdef int32_t i, count = 0, own_walls = terrain.wall_count - EDGE_WALLS
    for i in range(own_walls + terrain.spare_walls):
        wall = &terrain.walls[i + EDGE_WALLS * (i >= own_walls)]
        left = (spread(wall.bounds.left) - eye_x) * per_x
        right = (spread(wall.bounds.right) - eye_x) * per_x
        top = (spread(wall.bounds.top) - eye_y) * per_y
        bottom = (spread(wall.bounds.bottom) - eye_y) * per_y
        enter = lanes_max(lanes_max(lanes_min(left, right), lanes_min(top, bottom)), start)
        leave = lanes_min(lanes_min(lanes_max(left, right), lanes_max(top, bottom)), end)
        chosen[count] = wall
        count += (lanes_set(lanes_below(leave, enter)) != 15) & (wall.stops_bullets | low_walls_too)
    for i in range(LINES):
        lines.ahead[i] = lines.behind[i] = spread(0)
    for i in range(count):
        meet_shape(lines, wall_shape(terrain, chosen[i]))


cdef inline void cast_both_ways(
    Lines* lines, const Terrain* terrain, float reach, float* ahead, float* behind
) noexcept nogil:
    """How far each line goes to a wall of any kind, as a share of `reach`, and at most 1."""
    cdef Bounds map = terrain.bounds
    cdef int i
    if not has_few_walls(terrain):
        for i in range(LINES):
            ahead[i] = share_clear(terrain, lines.eye, way_of(lines, i), reach)
            behind[i] = share_clear(terrain, lines.eye, scaled(way_of(lines, i), -1), reach)
        return
    meet_walls(lines, terrain, spread(-reach), spread(reach), True)
    meet_edges(lines, lanes(map.left, map.left, map.right, map.right),
               lanes(map.top, map.bottom, map.bottom, map.top),
               lanes(map.left, map.right, map.right, map.left),
               lanes(map.bottom, map.bottom, map.top, map.top))
    for i in range(LINES):
        ahead[i] = 1 / max(reach * highest(lines.ahead[i]), <float>1)
        behind[i] = 1 / max(-reach * lowest(lines.behind[i]), <float>1)


cdef inline float share_clear(
    const Terrain* terrain, Vec eye, Vec way, float reach
) noexcept nogil:
    return min(first_wall(terrain, eye, way, reach, True).distance / reach, <float>1)


cdef inline void find_clear_shots(
    Lines* lines, const Terrain* terrain, const float* distances, int32_t count, bint* is_clear
) noexcept nogil:
    """For each of the first `count` lines, whether a bullet would get that far."""
    cdef int i
    if not has_few_walls(terrain):
        for i in range(count):
            is_clear[i] = first_wall(terrain, lines.eye, way_of(lines, i), distances[i],
                                     False).distance == endless()
        return
    meet_walls(lines, terrain, spread(0),
               lanes(distances[0], distances[1], distances[2], distances[3]), False)
    for i in range(count):
        is_clear[i] = highest(lines.ahead[i]) * distances[i] < 1
