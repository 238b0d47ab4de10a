"""World: checks every argument, and lists the phases of a tick."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport hypot
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint32_t

import hashlib
from bisect import insort

from tanksim._world import arrays
from tanksim._world import save as saved_world
from tanksim._world.records import EVENT_KINDS, Event, RayHit, WorldStatistics
from tanksim.kits import MAX_BLAST_RADIUS, Kit, Weapon
from tanksim.views import look_number

cimport tanksim._kernel.combat.damage as kernel_damage
cimport tanksim._kernel.sim.props as props
cimport tanksim._kernel.sim.spawning as spawning
cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.ai.bots cimport steer_bots
from tanksim._kernel.base.maths cimport Vec, endless, whole, wrap_angle
from tanksim._kernel.base.tuning cimport LEVELS
from tanksim._kernel.collision.geometry cimport bounds_hold
from tanksim._kernel.collision.sectors cimport NO_SLOT
from tanksim._kernel.collision.terrain cimport MAX_COORDINATE, first_wall, is_clear_between
from tanksim._kernel.combat.bullets cimport end_all_bullets, fire_gun, fire_guns, move_bullets
from tanksim._kernel.sim.body cimport Body
from tanksim._kernel.sim.discs cimport move_discs
from tanksim._kernel.sim.lag_compensation cimport record_poses
from tanksim._kernel.sim.looks cimport CRATE, WALL, Placing
from tanksim._kernel.sim.props cimport tend_props
from tanksim._kernel.sim.raycast cimport Hit, Ray, first_tank
from tanksim._kernel.sim.shots cimport PLAIN, Gun
from tanksim._kernel.sim.spawning cimport respawn_tanks
from tanksim._kernel.sim.tanks cimport move_tanks, separate_tanks
from tanksim._kernel.sim.zones cimport watch_zones
from tanksim._world.arguments cimport (
    choice, damage_amount, finite, integer, position, ranged, steps_of,
)
from tanksim._world.bodies cimport WorldBody, add_body
from tanksim._world.handles cimport Prop, Tank, culprit, handle, place_body, placement
from tanksim._world.stopwatch cimport lap
from tanksim._world.zones cimport ZoneCommands

cdef enum:
    SIGNAL_CHECK = 1000000  # tank-ticks between two chances for Ctrl-C
    PHASE_COUNT = 10

ctypedef void (*Phase)(kernel.State* world) noexcept nogil

cdef Phase[<int>PHASE_COUNT] phases = [
    steer_bots,
    move_tanks,
    separate_tanks,
    move_discs,
    respawn_tanks,
    record_poses,
    tend_props,
    move_bullets,
    fire_guns,
    watch_zones,
]
PHASES = (
    "bots", "move", "separate", "bodies", "respawn", "history", "props", "bullets", "guns", "zones")


@cython.final
cdef class World(ZoneCommands):
    """One arena's simulation: a pure function of its seed and its tanks' controls.

    World(map, rules=None, max_tanks=512, seed=0, *, max_bullets=None, looks=())

    All memory is set aside here. `max_bullets` defaults to as many as `max_tanks` can keep in
    flight without kits, and at least 1,024. A shot beyond it is refused and counted. `looks` are
    names that items and bodies can have beside the built-in ones.
    """

    cdef object _views
    # By this count a Game notices what its mode has done to the world directly.
    cdef readonly int64_t _tanks_removed
    cdef public object _on_command_events

    cdef void _step_once(self) noexcept nogil:
        cdef int phase
        self._begin_tick()
        for phase in range(PHASE_COUNT):
            phases[phase](&self.state)
        self._end_tick()

    cdef void _begin_tick(self) noexcept nogil:
        if self._observer is not None:
            self._observer.before_step(&self.state)
        self.state.tick += 1

    cdef void _end_tick(self) noexcept nogil:
        if self._observer is not None:
            self._observer.after_step(&self.state)

    def step(self, ticks=1):
        """Advance by `ticks`, with the GIL released."""
        cdef int64_t left = integer("ticks", ticks, 0, INT64_MAX), pause_at
        cdef int32_t room
        self._claim()
        self.state.event_count = 0
        self._stepping = True
        try:
            while left:
                room = self._make_room_for_events()
                pause_at = max(0, left - 1 - SIGNAL_CHECK // (8 + self.state.tank_pool.count))
                with nogil:
                    while left > pause_at and self.state.event_count <= room:
                        self._step_once()
                        left -= 1
                PyErr_CheckSignals()
        finally:
            self._stepping = False

    def timed_step(self, int64_t[::1] phase_nanoseconds not None):
        """Step once, and write the time that each of `tanksim.PHASES` took."""
        if phase_nanoseconds.shape[0] != PHASE_COUNT:
            raise ValueError(f"phase_nanoseconds needs {PHASE_COUNT} elements")
        self._claim()
        self.state.event_count = 0
        self._begin_tick()
        cdef int64_t start = 0
        cdef int phase
        lap(&start)
        for phase in range(PHASE_COUNT):
            phases[phase](&self.state)
            phase_nanoseconds[phase] = lap(&start)
        self._end_tick()

    def add_tank(self, x=None, y=None, heading=None, *, level=1, team=0, bot=False, skill=2):
        """Add a tank at (x, y), or on free ground. A place inside a wall is a ValueError."""
        cdef uint8_t side = integer("team", team, 0, 255)
        cdef uint8_t brain = integer("skill", skill, 1, 3) if bot else 0
        cdef uint8_t size = integer("level", level, 1, LEVELS)
        if self._observer is not None:
            self._observer.note("add_tank", placement(x, y, "heading", heading) | {
                "level": size, "team": side, "bot": brain > 0, "skill": brain})
        cdef Body body = place_body(self, x, y, heading, None,
                                    spawning.full_sized(&self.state, size, size), side)
        if self.state.tank_pool.count == self.state.tank_pool.capacity:
            raise ValueError(f"the world is full: max_tanks is {self.state.tank_pool.capacity}")
        cdef int32_t slot = spawning.add_tank(&self.state, body, side, brain)
        return handle(Tank, self, kernel.ref_to(&self.state, slot))

    def remove_tank(self, tank):
        """Free the tank's slot. Its bullets fly on, and using its handle raises ValueError."""
        if not isinstance(tank, Tank) or (<Tank>tank).world is not self:
            raise ValueError(f"{tank!r} is not a tank of this world")
        (<Tank>tank)._command("remove_tank", {})
        spawning.remove_tank(&self.state, (<Tank>tank).slot)
        self._tanks_removed += 1

    def all_tanks(self):
        """A handle for every tank, living or not, in slot order."""
        self._claim()
        return [handle(Tank, self, kernel.ref_to(&self.state, slot))
                for slot in range(self.state.tank_pool.touched) if self.state.tanks[slot].id]

    cdef object _prop(self, int32_t slot):
        return None if slot == NO_SLOT else handle(Prop, self, props.prop_ref(&self.state, slot))

    def add_item(self, look, x, y, *, team=0, seconds=None, barred_team=0):
        """Put down an item for the first tank that touches it, unless that is of `barred_team`.

        `team` colours it. Returns None, and counts that, when there are `max_items` already.
        """
        cdef Vec at = position(x, y)
        cdef double lasts = 0 if seconds is None else finite("seconds", seconds, 1e6)
        cdef uint32_t ticks = 0 if seconds is None else max(self.rules.ticks(lasts), 1)
        cdef kernel.Prop item = kernel.Prop(
            Placing(<int32_t>whole(at.x), <int32_t>whole(at.y), 0, look_number(look, self.looks),
                    integer("team", team, 0, 255), 0),
            0, ticks, integer("barred_team", barred_team, 0, 255))
        self._claim()
        if not bounds_hold(self.state.terrain.bounds, at):
            raise ValueError(f"an item at ({x}, {y}) would be off the map")
        if self._observer is not None:
            self._observer.note("add_item", {
                "look": look, "x": at.x, "y": at.y, "team": item.placing.team,
                "seconds": None if seconds is None else lasts, "barred_team": item.barred_team})
        return self._prop(props.add_prop(&self.state, item))

    def add_box(self, look, x=None, y=None, angle=None):
        """Add a "wall" or a "crate" at (x, y), or anywhere.

        Returns None if a tank could get there within a second, if it would crowd another wall, or
        if the rules' density of them is reached.
        """
        cdef int kind = CRATE if choice("look", look, ("wall", "crate")) else WALL
        cdef bint is_placed = x is not None or y is not None
        cdef Vec at = position(x, y) if is_placed else Vec(0, 0)
        cdef int32_t turn = steps_of("angle", angle) >> 8
        self._claim()
        if self._observer is not None:
            self._observer.note("add_box", placement(x, y, "angle", angle) | {"look": look})
        return self._prop(props.place_box(&self.state, kind, at, turn) if is_placed
                          else props.scatter_box(&self.state, kind))

    def remove_prop(self, prop):
        if not isinstance(prop, Prop) or (<Prop>prop).world is not self:
            raise ValueError(f"{prop!r} is not a prop of this world")
        (<Prop>prop)._record()
        if self._observer is not None:
            self._observer.note("remove_prop", {"prop": (<Prop>prop).id})
        props.remove_prop(&self.state, (<Prop>prop).slot)

    def all_props(self):
        self._claim()
        return [self._prop(slot) for slot in range(self.state.prop_pool.touched)
                if self.state.props[slot].id]

    def add_body(self, look, x=None, y=None, *, radius=30, bounce=0.5, drag=0.8, fixed=False,
                 solid=True, hit_points=None, team=0):
        """Add a ball, a barrel or a mine at (x, y), or on free ground.

        A place inside a wall is a ValueError, and so is a body beyond the rules' `max_bodies`.
        """
        cdef int32_t slot = add_body(self, look, x, y, {
            "radius": radius, "bounce": bounce, "drag": drag, "fixed": fixed, "solid": solid,
            "hit_points": hit_points, "team": team})
        return handle(WorldBody, self, kernel.disc_ref(&self.state, slot))

    def all_bodies(self):
        self._claim()
        return [handle(WorldBody, self, kernel.disc_ref(&self.state, slot))
                for slot in range(self.state.disc_pool.touched) if self.state.discs[slot].id]

    def explode(self, x, y, radius=200, damage=1, by=None):
        """Hurt each tank and body in reach that no wall hides. Returns the events of that."""
        cdef kernel_damage.Blast blast = kernel_damage.Blast(
            position(x, y), ranged("radius", radius, 1, MAX_BLAST_RADIUS),
            damage_amount("damage", damage), culprit(self, by), 0, 0, NO_SLOT)
        self._claim()
        if self._observer is not None:
            self._observer.note("explode", {
                "x": blast.at.x, "y": blast.at.y, "radius": blast.radius, "damage": blast.damage,
                "by": blast.by.id})
        cdef int first_event = self._begin_command()
        kernel_damage.explode(&self.state, &blast, self.state.tick)
        return self._end_command(first_event)

    def shoot(self, x, y, angle, weapon=None, by=None):
        """Fire one barrel of a Weapon from a point. Returns the events of what it hits at once.

        The bullets are those of the tank `by`, so they pass through it and through its team.
        """
        cdef Gun gun = Gun(position(x, y), wrap_angle(finite("angle", angle, 1e9)), 0, 1, PLAIN)
        cdef kernel.Ref owner = culprit(self, by)
        if not (weapon is None or isinstance(weapon, Weapon)):
            raise ValueError(f"weapon must be a Weapon, not {weapon!r}")
        self._claim()
        if not bounds_hold(self.state.terrain.bounds, gun.pivot):
            raise ValueError(f"a shot from ({x}, {y}) would start off the map")
        if weapon is not None:
            gun.kit = self._kit_number(Kit(weapon=weapon))
        if self._observer is not None:
            self._observer.note("shoot", {
                "x": gun.pivot.x, "y": gun.pivot.y, "angle": float(angle), "by": owner.id,
                "weapon": None if weapon is None else weapon.given()})
        cdef int first_event = self._begin_command()
        fire_gun(&self.state, gun, owner, 0)
        return self._end_command(first_event)

    cdef list _end_command(self, int first_event):
        cdef kernel.Event event
        events = [self._event(event)
                  for event in self.state.events[first_event:self.state.event_count]]
        self.state.event_count = first_event
        if events and self._on_command_events is not None:
            self._on_command_events(events)
        return events

    def clear_bullets(self):
        self._claim()
        if self._observer is not None:
            self._observer.note("clear_bullets", {})
        end_all_bullets(&self.state)

    def raycast(self, x0, y0, x1, y1, ignore=None):
        """What a bullet from (x0, y0) to (x1, y1) would hit first, or None.

        It passes through low walls and bodies, and through the tank given as `ignore`.
        """
        cdef double x = finite("x0", x0, MAX_COORDINATE), y = finite("y0", y0, MAX_COORDINATE)
        cdef double dx = finite("x1", x1, 1e30) - x, dy = finite("y1", y1, 1e30) - y
        cdef double reach = hypot(dx, dy)
        dx, dy = (dx / reach, dy / reach) if reach else (1.0, 0.0)
        if not (ignore is None or isinstance(ignore, Tank)):
            raise ValueError(f"ignore must be a Tank, not {ignore!r}")
        self._claim()
        cdef Ray ray = Ray(Vec(x, y), Vec(dx, dy), min(reach, 3 * MAX_COORDINATE), 0,
                           0 if ignore is None else (<Tank>ignore).id, 0)
        cdef float wall = first_wall(self.state.terrain, ray.start, ray.forward, ray.reach,
                                     False).distance
        ray.reach = min(ray.reach, wall)
        cdef Hit hit = first_tank(&self.state, &ray)
        cdef double distance = min(wall, hit.distance)
        if distance == endless():
            return None
        cdef kernel.Ref tank = (kernel.nobody() if hit.slot == NO_SLOT
                                else kernel.ref_to(&self.state, hit.slot))
        return RayHit(x + dx * distance, y + dy * distance, distance, handle(Tank, self, tank))

    def is_clear(self, x0, y0, x1, y1):
        """Whether no wall, low or high, and no crate lies between two points."""
        cdef Vec start = position(x0, y0), end = position(x1, y1)
        self._claim()
        return is_clear_between(self.state.terrain, start, end, True)

    cdef object _event(self, kernel.Event event):
        tank = by = prop = zone = body = None
        if event.kind == kernel.BODY_ENTER:
            zone = self._zones[event.tank.slot]
        elif event.kind == kernel.DESTROY:
            by = handle(Tank, self, event.tank)
        else:
            tank = handle(Tank, self, event.tank)
        if event.kind >= kernel.TOUCH:
            body = handle(WorldBody, self, event.other)
        elif event.kind >= kernel.ENTER:
            zone = self._zones[event.other.slot]
        elif event.kind >= kernel.PICKUP:
            prop = handle(Prop, self, event.other)
        else:
            by = handle(Tank, self, event.other)
        return tuple.__new__(Event, (EVENT_KINDS[event.kind], event.tick, tank, by, event.at.x,
                                     event.at.y, prop, zone, body))

    @property
    def events(self):
        """What the last `step` call raised, in order."""
        cdef kernel.Event event
        self._claim()
        return [self._event(event) for event in self.state.events[:self.state.event_count]]

    def raise_only(self, kinds):
        """From now on raise only these kinds of event, so that the others cost nothing."""
        self.state.wanted_events = sum({1 << choice("kind", kind, EVENT_KINDS) for kind in kinds})

    @property
    def tanks(self):
        """Read-only numpy views, by slot."""
        return self._columns().tanks

    @property
    def bullets(self):
        """Read-only numpy views, by slot."""
        return self._columns().bullets

    @property
    def controls(self):
        """Writable numpy views, by tank slot."""
        return self._columns().controls

    cdef object _columns(self):
        if self._views is None:
            self._views = arrays.Views(self._arrays)
        return self._views

    def _standings(self, Py_ssize_t most):
        """[id, score, team] of the best tanks: by score, then by fewest deaths, then by slot."""
        cdef const kernel.Tank* tank
        cdef int64_t rank, worst = INT64_MAX
        cdef int32_t slot
        cdef list best = []
        self._claim()
        for slot in range(self.state.tank_pool.touched):
            tank = &self.state.tanks[slot]
            rank = (<int64_t>~tank.score << 32) + tank.deaths
            if tank.id and (rank < worst or len(best) < most):
                insort(best, (rank, slot, [tank.id, tank.score, tank.team]))
                del best[most:]
                worst = best[len(best) - 1][0]
        return [row for _, _, row in best]

    def statistics(self):
        """Counts of what has happened since the world began."""
        self._claim()
        return WorldStatistics(**<dict>self.state.counters)

    def checksum(self):
        """A 64-bit digest of the state. One seed and one series of controls give one checksum."""
        digest = hashlib.blake2b(digest_size=8)
        for part in saved_world.present_state(self):
            digest.update(part)
        return int.from_bytes(digest.digest())

    def save(self):
        """The whole world as bytes, with its map and rules."""
        return saved_world.save(self)

    @staticmethod
    def load(data):
        """The world that `save` wrote. It plays on exactly as the saved one would."""
        return saved_world.load(data, World)

    def __reduce__(self):
        return World.load, (self.save(),)
