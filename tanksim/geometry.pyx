"""The kernel's geometry, for convex polygons given as (x, y) points in either winding."""

cimport cython
from libc.math cimport atan2, fabs

from tanksim._kernel.base.maths cimport Vec, between, tau
from tanksim._kernel.collision.geometry cimport (
    Overlap, Polygon, Quad, overlap, polygon, quads_for, ray_entry,
)
from tanksim._kernel.collision.terrain cimport MAX_COORDINATE
from tanksim._world.arguments cimport finite

__all__ = ["contains", "separation"]


cdef double turn(Vec a, Vec b, Vec c) noexcept:
    cdef Vec u = between(a, b), v = between(b, c)
    return atan2(<double>u.x * v.y - <double>u.y * v.x, <double>u.x * v.x + <double>u.y * v.y)


@cython.final
@cython.internal
cdef class Shape:
    """Its corners are measured from an origin nearby, as the kernel's floats are finest there."""

    cdef double x, y
    cdef bytearray memory  # for the quads, and then for the corners
    cdef Vec* corners
    cdef int count
    cdef Polygon outline

    cdef int read(self, str name, points, bint has_origin) except -1:
        cdef double x, y
        cdef Vec corner
        try:
            points = list(points)
            self.memory = bytearray(quads_for(len(points)) * (sizeof(Quad) + 4 * sizeof(Vec)))
            self.corners = <Vec*>(<Quad*><char*>self.memory + quads_for(len(points)))
            for given_x, given_y in points:
                x, y = finite("x", given_x, MAX_COORDINATE), finite("y", given_y, MAX_COORDINATE)
                if not has_origin:
                    self.x, self.y, has_origin = x, y, True
                corner = Vec(x - self.x, y - self.y)
                if not self.ends_at(corner):
                    self.corners[self.count] = corner
                    self.count += 1
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be made of (x, y) points: {error}") from None
        self.count -= self.ends_at(self.corners[0]) if self.count else 0
        self.close(name)

    cdef bint ends_at(self, Vec corner) noexcept:
        cdef const Vec* last = self.corners + self.count - 1
        return self.count > 0 and last.x == corner.x and last.y == corner.y

    cdef int close(self, str name) except -1:
        """A convex outline turns one way only, through one full turn, and never straight back."""
        cdef double angle, net = 0, total = 0, sharpest = 0
        cdef Vec* corners = self.corners
        cdef int i, count = self.count
        for i in range(count if count >= 3 else 0):
            angle = turn(corners[i], corners[(i + 1) % count], corners[(i + 2) % count])
            net, total, sharpest = net + angle, total + fabs(angle), max(sharpest, fabs(angle))
        if total > tau() + 0.01 or fabs(net) < tau() / 2 or sharpest >= tau() / 2:
            raise ValueError(f"{name} must be convex, and have an area")
        for i in range(count // 2 if net < 0 else 0):
            corners[i], corners[count - 1 - i] = corners[count - 1 - i], corners[i]
        self.outline = polygon(<Quad*><char*>self.memory, corners, count)


def separation(a, b):
    """The least (dx, dy) that moves `a` clear of `b`, or None if they do not overlap."""
    cdef Shape first = Shape.__new__(Shape), second = Shape.__new__(Shape)
    first.read("a", a, False)
    second.x, second.y = first.x, first.y
    second.read("b", b, True)
    cdef Overlap found = overlap(first.outline, second.outline)
    if found.depth > 0:
        return found.normal.x * found.depth, found.normal.y * found.depth


def contains(a, x, y):
    """Whether (x, y) is inside `a` or on its edge."""
    cdef Shape shape = Shape.__new__(Shape)
    shape.x, shape.y = finite("x", x, MAX_COORDINATE), finite("y", y, MAX_COORDINATE)
    shape.read("a", a, True)
    return ray_entry(shape.outline, Vec(0, 0), Vec(1, 0), 0) == 0
