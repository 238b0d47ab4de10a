# The narrow phase of collision detection: the separating axis test (SAT) and ray casts, on convex
# polygons. Walls and hulls are both such polygons, and a mode's bodies are circles.

from tanksim._kernel.base.maths cimport (
    Vec, along, between, clamp, dot, endless, fabsf, length, scaled, sqrtf,
)
from tanksim._kernel.base.simd cimport (
    LaneMask, Lanes, highest, lane, lanes, lanes_below, lanes_max, lanes_min, lanes_pick, lanes_set,
    lowest, spread, swap_neighbours, swap_pairs,
)

# Four corners, each with the outward unit normal of the edge that starts there.
cdef struct Quad:
    Lanes x
    Lanes y
    Lanes normal_x
    Lanes normal_y

# Corners go in the order that gives a positive area. The last repeats to fill its quad.
cdef struct Polygon:
    const Quad* quads
    int quad_count

cdef struct Bounds:
    float left
    float top
    float right
    float bottom

cdef struct Overlap:
    Vec normal   # the way out
    float depth  # how far out; zero or less when the shapes are apart

# Four overlaps.
cdef struct Exits:
    Lanes x
    Lanes y
    Lanes depth


cdef inline Bounds around(Vec centre, float half_width, float half_height) noexcept nogil:
    return Bounds(centre.x - half_width, centre.y - half_height,
                  centre.x + half_width, centre.y + half_height)


cdef inline Bounds around_segment(Vec a, Vec b, float margin) noexcept nogil:
    return Bounds(min(a.x, b.x) - margin, min(a.y, b.y) - margin,
                  max(a.x, b.x) + margin, max(a.y, b.y) + margin)


cdef inline bint bounds_meet(Bounds a, Bounds b) noexcept nogil:
    return not lanes_set(lanes_below(lanes(a.right, a.bottom, b.right, b.bottom),
                                     lanes(b.left, b.top, a.left, a.top)))


cdef inline bint bounds_hold(Bounds a, Vec point) noexcept nogil:
    """False for NaN, which the checks on outside data rely on."""
    return (a.left <= point.x) & (point.x <= a.right) & (a.top <= point.y) & (point.y <= a.bottom)


cdef inline int quads_for(int corner_count) noexcept nogil:
    return (corner_count + 3) // 4


cdef inline Polygon polygon(Quad* quads, const Vec* corners, int count) noexcept nogil:
    """Fill `quads` from a list of corners."""
    cdef float* column
    cdef Vec at, edge
    cdef int i
    for i in range(4 * quads_for(count)):
        at = corners[min(i, count - 1)]
        edge = between(at, corners[i + 1 if i + 1 < count else 0])
        edge = scaled(edge, 1 / length(edge))
        column = <float*>&quads[i // 4] + i % 4
        column[0], column[4], column[8], column[12] = at.x, at.y, edge.y, -edge.x
    return Polygon(quads, quads_for(count))


cdef inline Vec corner(Polygon shape, int index) noexcept nogil:
    cdef const Quad* quad = &shape.quads[index // 4]
    return Vec(lane(quad.x, index % 4), lane(quad.y, index % 4))


cdef inline Polygon rectangle(Quad* quad, Vec pivot, Vec forward, Vec half) noexcept nogil:
    """Rotate a rectangle of `half` length and width about its centre, into `quad`."""
    cdef Lanes cosine = spread(forward.x), sine = spread(forward.y)
    cdef Lanes ahead = lanes(1, 1, -1, -1) * spread(half.x)
    cdef Lanes aside = lanes(-1, 1, 1, -1) * spread(half.y)
    quad.x = spread(pivot.x) + (ahead * cosine - aside * sine)
    quad.y = spread(pivot.y) + (ahead * sine + aside * cosine)
    quad.normal_x = lanes(1, 0, -1, 0) * cosine - lanes(0, 1, 0, -1) * sine
    quad.normal_y = lanes(1, 0, -1, 0) * sine + lanes(0, 1, 0, -1) * cosine
    return Polygon(quad, 1)


cdef inline Bounds rectangle_bounds(Vec pivot, Vec forward, Vec half) noexcept nogil:
    cdef Vec size = Vec(fabsf(forward.x), fabsf(forward.y))
    return around(pivot, dot(size, half), size.y * half.x + size.x * half.y)


cdef inline Lanes depths_behind(const Quad* faces, float x, float y) noexcept nogil:
    """How far a point is behind each of four faces."""
    return (faces.x - spread(x)) * faces.normal_x + (faces.y - spread(y)) * faces.normal_y


cdef inline Lanes deepest_behind(const Quad* faces, const Quad* corners) noexcept nogil:
    cdef Lanes x = corners.x, y = corners.y
    return lanes_max(lanes_max(depths_behind(faces, lane(x, 0), lane(y, 0)),
                               depths_behind(faces, lane(x, 1), lane(y, 1))),
                     lanes_max(depths_behind(faces, lane(x, 2), lane(y, 2)),
                               depths_behind(faces, lane(x, 3), lane(y, 3))))


cdef inline Exits shorter(Exits a, Exits b) noexcept nogil:
    cdef LaneMask take_b = lanes_below(b.depth, a.depth)
    return Exits(lanes_pick(take_b, b.x, a.x), lanes_pick(take_b, b.y, a.y),
                 lanes_min(b.depth, a.depth))


cdef inline Overlap shortest(Exits best) noexcept nogil:
    best = shorter(best, Exits(swap_pairs(best.x), swap_pairs(best.y), swap_pairs(best.depth)))
    best = shorter(best, Exits(swap_neighbours(best.x), swap_neighbours(best.y),
                               swap_neighbours(best.depth)))
    return Overlap(Vec(lane(best.x, 0), lane(best.y, 0)), lane(best.depth, 0))


cdef inline Exits exits_through(const Quad* faces, Polygon other) noexcept nogil:
    cdef Lanes depth = deepest_behind(faces, other.quads)
    cdef int i
    for i in range(1, other.quad_count):
        depth = lanes_max(depth, deepest_behind(faces, &other.quads[i]))
    return Exits(faces.normal_x, faces.normal_y, depth)


cdef inline Exits exits_from(Polygon shape, Polygon other) noexcept nogil:
    """The best ways for `other` to leave `shape` through one of its faces."""
    cdef Exits best = exits_through(shape.quads, other)
    cdef int i
    for i in range(1, shape.quad_count):
        best = shorter(best, exits_through(&shape.quads[i], other))
    return best


cdef inline Overlap overlap(Polygon a, Polygon b) noexcept nogil:
    """The separating axis test: the least move that takes `a` clear of `b`."""
    cdef Exits back = exits_from(a, b)
    return shortest(shorter(exits_from(b, a), Exits(-back.x, -back.y, back.depth)))


cdef inline Overlap circle_overlap(Vec centre, float radius, Polygon shape) noexcept nogil:
    """The least move that takes a circle clear of `shape`. The depth is exact when negative too."""
    cdef float least = endless(), distance
    cdef int i, face = 0
    cdef Lanes behind
    for i in range(4 * shape.quad_count):
        if i % 4 == 0:
            behind = depths_behind(&shape.quads[i // 4], centre.x, centre.y)
        if lane(behind, i % 4) <= least:  # of a face that repeats, the last is followed by its end
            least, face = lane(behind, i % 4), i
    cdef const Quad* quad = &shape.quads[face // 4]
    cdef Vec start = corner(shape, face)
    cdef Vec edge = between(start, corner(shape, (face + 1) % (4 * shape.quad_count)))
    cdef float share = dot(between(start, centre), edge) / dot(edge, edge)
    cdef Vec way = between(along(start, edge, clamp(share, 0, 1)), centre)
    distance = length(way)
    if least >= 0 or 0 <= share <= 1 or distance == 0:
        return Overlap(Vec(lane(quad.normal_x, face % 4), lane(quad.normal_y, face % 4)),
                       radius + least)
    return Overlap(scaled(way, 1 / distance), radius - distance)


cdef inline bint circle_may_meet(Vec centre, float radius, Polygon shape) noexcept nogil:
    """A quick test, against the first four faces."""
    return lowest(depths_behind(shape.quads, centre.x, centre.y)) > -radius


cdef inline float circle_entry(
    Vec centre, float radius, Vec start, Vec heading, float reach
) noexcept nogil:
    """How far a ray goes before it is in a circle: endless() if that is beyond `reach`."""
    cdef Vec way = between(start, centre)
    cdef float ahead = dot(way, heading), aside = way.x * heading.y - way.y * heading.x
    if fabsf(aside) > radius:
        return endless()
    cdef float half_chord = sqrtf(radius * radius - aside * aside)
    if ahead + half_chord < 0 or ahead - half_chord > reach:
        return endless()
    return max(ahead - half_chord, <float>0)


cdef inline float skin() noexcept nogil:
    """Rays treat shapes as this much larger, so that none slips down the seam between two."""
    return 0.004


cdef inline float ray_entry(Polygon shape, Vec start, Vec heading, float reach) noexcept nogil:
    """How far a ray goes before it is in `shape`: endless() if that is beyond `reach`."""
    cdef Lanes zero = spread(0), enter = zero, leave = spread(reach), inside, inward, crossing
    cdef const Quad* faces
    cdef LaneMask entering
    cdef int i
    for i in range(shape.quad_count):
        faces = &shape.quads[i]
        inside = depths_behind(faces, start.x, start.y) + spread(skin())
        # The nudge makes a face that is parallel to the ray count as one that it leaves by.
        inward = -(spread(heading.x) * faces.normal_x + spread(heading.y) * faces.normal_y
                   + spread(1e-20))
        entering, crossing = lanes_below(zero, inward), -inside / inward
        enter = lanes_max(enter, lanes_pick(entering, crossing, zero))
        leave = lanes_min(leave, lanes_pick(entering, leave, crossing))
    return highest(enter) if highest(enter) <= lowest(leave) else endless()


cdef inline Vec nearest_normal(Polygon shape, Vec point) noexcept nogil:
    """Of the face that a point on the outline is on."""
    cdef Quad speck = Quad(spread(point.x), spread(point.y), spread(0), spread(0))
    return shortest(exits_from(shape, Polygon(&speck, 1))).normal
