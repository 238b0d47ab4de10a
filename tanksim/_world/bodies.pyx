"""Adding a body to a world, and the handle to it."""

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from tanksim.views import look_names, look_number

cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.base.maths cimport Vec, snap
from tanksim._kernel.base.tuning cimport MAX_HIT_POINTS
from tanksim._kernel.sim.discs cimport (
    LARGEST_RADIUS, PLACING_STEPS, SMALLEST_RADIUS, add_disc, find_ground, fits_among_walls,
    place_disc, remove_disc, snap_placing,
)
from tanksim._world.arguments cimport finite, integer, point, position, ranged
from tanksim._world.handles cimport Handle, Tank, handle
from tanksim._world.state cimport WorldState

cdef enum:
    MOST_DRAG = 10  # a second, which is the lowest tick rate


cdef int check_place(WorldState world, Vec at, float radius) except -1:
    if not fits_among_walls(world.state.terrain, at, radius):
        raise ValueError(f"a body at ({at.x:g}, {at.y:g}) would be in a wall or off the map")


cdef dict checked_options(dict given):
    hp = given["hit_points"]
    return {
        "radius": ranged("radius", given["radius"], SMALLEST_RADIUS, LARGEST_RADIUS),
        "bounce": ranged("bounce", given["bounce"], 0, 1),
        "drag": ranged("drag", given["drag"], 0, MOST_DRAG),
        "fixed": bool(given["fixed"]),
        "solid": bool(given["solid"]),
        "hit_points": None if hp is None else integer("hit_points", hp, 1, MAX_HIT_POINTS),
        "team": integer("team", given["team"], 0, 255),
    }


cdef int32_t add_body(WorldState world, look, x, y, dict options) except -1:
    """Returns its slot."""
    cdef bint is_placed = x is not None or y is not None
    cdef kernel.Disc disc
    memset(&disc, 0, sizeof(disc))
    options, disc.pusher = checked_options(options), kernel.nobody()
    disc.look = look_number(look, world.looks)
    disc.at = snap_placing(position(x, y)) if is_placed else Vec(0, 0)
    disc.radius, disc.bounce = snap(options["radius"], PLACING_STEPS), options["bounce"]
    disc.drag = options["drag"] / world.state.tuning.tick_rate
    disc.fixed, disc.solid, disc.team = options["fixed"], options["solid"], options["team"]
    disc.hp = options["hit_points"] or 0
    world._claim()
    world._make_room_for_bodies()
    if world.state.disc_pool.count == world.state.disc_pool.capacity:
        raise ValueError(f"there are {world.rules.max_bodies:,} bodies, the rules' max_bodies")
    if is_placed:
        check_place(world, disc.at, disc.radius)
        options |= {"x": disc.at.x, "y": disc.at.y}
    if world._observer is not None:
        world._observer.note("add_body", options | {"look": look})
    if not (is_placed or find_ground(&world.state, &disc)):
        raise ValueError("the map has no free ground for that body")
    return add_disc(&world.state, disc)


@cython.final
cdef class WorldBody(Handle):
    """From `World.add_body`. A mode has a `Body` in its place."""

    cdef kernel.Disc* _record(self) except NULL:
        self.world._claim()
        if not self.present:
            raise ValueError(f"body {self.id} is no longer in its world")
        return &self.world.state.discs[self.slot]

    def place(self, x, y, vx=0, vy=0):
        """Put it somewhere else, with a new velocity unless it is fixed."""
        cdef Vec at = snap_placing(position(x, y))
        cdef Vec velocity = Vec(finite("vx", vx, 1e9), finite("vy", vy, 1e9))
        check_place(self.world, at, self._record().radius)
        if self.world._observer is not None:
            self.world._observer.note("place_body", {
                "body": self.id, "x": at.x, "y": at.y, "vx": velocity.x, "vy": velocity.y})
        place_disc(&self.world.state, self.slot, at, velocity)

    def remove(self):
        self._record()
        if self.world._observer is not None:
            self.world._observer.note("remove_body", {"body": self.id})
        remove_disc(&self.world.state, self.slot)

    def attract(self, tank, to=None):
        """Have a bot drive at it and push it towards the point `to`, until the bot has a `goal`."""
        if not isinstance(tank, Tank) or (<Tank>tank).world is not self.world:
            raise ValueError(f"{tank!r} is not a tank of this body's world")
        cdef Vec order = Vec(0, 0) if to is None else point("to", to)
        self._record()
        arguments = {"body": self.id, "to": None if to is None else (order.x, order.y)}
        cdef kernel.Brain* brain = &self.world.state.brains[(<Tank>tank).slot]
        if (<Tank>tank)._command("attract", arguments).bot:
            brain.chased = kernel.disc_ref(&self.world.state, self.slot)
            brain.order, brain.has_order = order, to is not None

    @property
    def present(self):
        """False once it has been removed or destroyed."""
        return self.id != 0 and self.world.state.discs[self.slot].id == self.id

    @property
    def look(self):
        return look_names(self.world.looks)[self._record().look]

    @property
    def x(self):
        return self._record().at.x

    @property
    def y(self):
        return self._record().at.y

    @property
    def vx(self):
        return self._record().velocity.x

    @property
    def vy(self):
        return self._record().velocity.y

    @property
    def radius(self):
        return self._record().radius

    @property
    def team(self):
        return self._record().team

    @property
    def hp(self):
        """None if nothing can destroy it."""
        cdef int32_t hp = self._record().hp
        return hp if hp else None

    @property
    def pushed_by(self):
        """The last tank to touch it or shoot it since it was placed, or None."""
        return handle(Tank, self.world, self._record().pusher)
