"""World: owns the simulation's arrays, checks every argument, and lists the phases of a tick."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport hypot
from libc.stdint cimport INT64_MAX, INT64_MIN, int32_t, int64_t, uint8_t, uint64_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

import hashlib

import numpy as np

from tanksim import _arrays, _dtypes, _saved_world
from tanksim._records import Event, RayHit, WorldStatistics
from tanksim.maps import Map
from tanksim.rules import Rules

from tanksim._checks cimport finite, integer, set_controls
from tanksim._kernel cimport spawning, state as kernel
from tanksim._kernel.bots cimport steer_bots
from tanksim._kernel.bullets cimport Ray, TankHit, fire_guns, first_tank, move_bullets
from tanksim._kernel.geometry cimport Polygon, Quad, corner
from tanksim._kernel.maths cimport Vec, angle_steps, endless, wrap_angle
from tanksim._kernel.movement cimport Body, Control, hull_shape, set_heading
from tanksim._kernel.pool cimport Pool
from tanksim._kernel.sectors cimport NO_SLOT, Resident, Sectors, enter_sectors
from tanksim._kernel.spawning cimport respawn_tanks
from tanksim._kernel.tanks cimport move_tanks, record_poses, separate_tanks
from tanksim._kernel.terrain cimport MAX_COORDINATE, wall_distance
from tanksim._kernel.tuning cimport LEVELS, hull_radius
from tanksim._terrain cimport NativeMap, address_of

cdef enum:
    MAX_TANKS = 1000000
    MAX_BULLETS = 16000000
    BULLET_SECTOR = 512  # units. Only views look for bullets, and they are wide
    PLACEMENT_TRIES = 4096
    SIGNAL_CHECK = 1000000  # tank-ticks between two chances for Ctrl-C
    PHASE_COUNT = 7

ctypedef void (*Phase)(kernel.State* world) noexcept nogil

cdef Phase[<int>PHASE_COUNT] phases = [
    steer_bots, move_tanks, separate_tanks, respawn_tanks, record_poses, move_bullets, fire_guns,
]
PHASES = ("bots", "move", "separate", "respawn", "history", "bullets", "guns")
cdef dict EVENT_KINDS = {kernel.HIT: "hit", kernel.KILL: "kill", kernel.SPAWN: "spawn"}


cdef int64_t nanoseconds() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * 1000000000LL + now.tv_nsec


cdef double coordinate(str name, value) except? 0:
    return finite(name, value, MAX_COORDINATE)


cdef int make_pool(World world, Pool* pool, str name, int32_t capacity) except -1:
    pool.slots = <int32_t*>world._allocate(f"{name}_slots", np.zeros(capacity, np.int32))
    pool.capacity = capacity


cdef int make_sectors(World world, Sectors* sectors, str name, int capacity, int side) except -1:
    sectors.columns, sectors.rows = _arrays.sector_grid(world.map, side, capacity)
    sectors.column_bits = int(sectors.columns - 1).bit_length()
    sectors.per_unit = 1.0 / side
    sectors.heads = <int32_t*>world._allocate(
        f"{name}_heads", np.full(sectors.columns * sectors.rows, NO_SLOT, np.int32))
    sectors.residents = <Resident*>world._allocate(
        f"{name}_residents", np.zeros((1 + capacity) * sizeof(Resident), np.uint8)) + 1
    sectors.residents[<int>NO_SLOT] = Resident(Vec(endless(), endless()), 0, NO_SLOT)


@cython.final
cdef class World:
    """One arena's simulation: a pure function of its seed and its tanks' controls.

    All memory is set aside here. `max_bullets` defaults to as many as `max_tanks` can keep in
    flight; a shot beyond it is refused and counted.
    """

    def __cinit__(self, map, rules=None, max_tanks=512, seed=0, *, max_bullets=None):
        rules = Rules() if rules is None else rules
        if not isinstance(map, Map) or not isinstance(rules, Rules):
            raise ValueError("a World needs a Map, and Rules or None")
        self.map, self.rules, self._arrays = map, rules, {}
        self._native_map = map._native
        self.state.terrain = &(<NativeMap?>self._native_map).terrain
        self.state.ground = (<NativeMap>self._native_map).free_ground()
        self.state.tuning = rules._tuning()
        self.state.seed = <uint64_t>integer("seed", seed, INT64_MIN, INT64_MAX)
        self.state.top_level = 1
        max_tanks = integer("max_tanks", max_tanks, 1, MAX_TANKS)
        if max_bullets is None:
            max_bullets = min(max_tanks * _arrays.bullets_per_tank(rules), MAX_BULLETS)
        self._allocate_tanks(max_tanks)
        self._allocate_bullets(integer("max_bullets", max_bullets, 1, MAX_BULLETS))
        slots = max(max_tanks, max_bullets)
        self.state.found = <int32_t*>self._allocate("found", np.zeros(slots, np.int32))
        self.state.marks = <uint8_t*>self._allocate("marks", np.zeros(slots, np.uint8))
        # The spare room is for calls that step many ticks. It stays unmapped until they use it.
        self.state.events = <kernel.Event*>self._allocate(
            "events", np.zeros(self._event_headroom() + 64 * max_tanks, _dtypes.EVENT))

    cdef void* _allocate(self, str name, object array) except NULL:
        self._arrays[name] = array
        return address_of(array)

    cdef int _allocate_tanks(self, int32_t capacity) except -1:
        cdef kernel.State* state = &self.state
        make_pool(self, &state.tank_pool, "tank", capacity)
        # Wide enough that the hulls touching one lie in four sectors, whatever their level.
        side = 1 + int(4 * hull_radius(&state.tuning, LEVELS))
        make_sectors(self, &state.tank_sectors, "tank", capacity, side)
        state.tanks = <kernel.Tank*>self._allocate("tanks", np.zeros(capacity, _dtypes.TANK))
        state.controls = <Control*>self._allocate("controls", np.zeros(capacity, _dtypes.CONTROL))
        state.brains = <kernel.Brain*>self._allocate("brains", np.zeros(capacity, _dtypes.BRAIN))
        state.pushes = <Vec*>self._allocate("pushes", np.zeros((capacity, 2), np.float32))
        state.history_ticks = 1 << int(state.tuning.max_lag_ticks).bit_length()
        state.history = <kernel.Pose*>self._allocate(
            "history", np.zeros((state.history_ticks, capacity), _dtypes.POSE))

    cdef int _allocate_bullets(self, int32_t capacity) except -1:
        make_pool(self, &self.state.bullet_pool, "bullet", capacity)
        make_sectors(self, &self.state.bullet_sectors, "bullet", capacity, BULLET_SECTOR)
        self.state.bullets = <kernel.Bullet*>self._allocate(
            "bullets", np.zeros(capacity, _dtypes.BULLET))

    cdef int _claim(self) except -1:
        if self._stepping:
            raise RuntimeError("another thread is stepping this world")

    cdef Tank _handle(self, kernel.TankRef ref):
        if not ref.id:
            return None
        cdef Tank tank = Tank.__new__(Tank, self)
        tank.slot, tank.id = ref.slot, ref.id
        return tank

    def add_tank(self, x=None, y=None, heading=None, *, level=1, team=0, bot=False):
        """Add a tank at (x, y), or on free ground. A place inside a wall is a ValueError."""
        cdef uint8_t side = integer("team", team, 0, 255)
        cdef int32_t steps = 0
        if heading is not None:
            steps = angle_steps(wrap_angle(finite("heading", heading, 1e9)))
        cdef Body body = spawning.new_body(Vec(0, 0), steps, integer("level", level, 1, LEVELS))
        cdef bint placed = x is not None or y is not None, is_bot = bot
        if placed:
            body = spawning.new_body(Vec(coordinate("x", x), coordinate("y", y)), steps, body.level)
        self._claim()
        if self.state.tank_pool.count == self.state.tank_pool.capacity:
            raise ValueError(f"the world is full: max_tanks is {self.state.tank_pool.capacity}")
        if placed and not spawning.is_on_open_ground(&self.state, &body):
            raise ValueError(f"a tank at ({x}, {y}) would be in a wall or off the map")
        if not placed and not spawning.find_place(&self.state, &body, side, heading is not None,
                                                  PLACEMENT_TRIES):
            raise ValueError("the map has no free ground for another tank")
        cdef int32_t slot = spawning.add_tank(&self.state, body, side, is_bot)
        return self._handle(kernel.ref_to(&self.state, slot))

    def remove_tank(self, tank):
        """Free the tank's slot. Its bullets fly on, and using its handle raises ValueError."""
        if not isinstance(tank, Tank) or (<Tank>tank).world is not self:
            raise ValueError(f"{tank!r} is not a tank of this world")
        (<Tank>tank)._record()
        spawning.remove_tank(&self.state, (<Tank>tank).slot)

    cdef void _run_phases(self) noexcept nogil:
        cdef int phase
        self.state.tick += 1
        for phase in range(PHASE_COUNT):
            phases[phase](&self.state)

    cdef int32_t _event_headroom(self) noexcept nogil:
        """One tick's worst case: every tank dies, spawns and fires, and every bullet hits."""
        return self.state.bullet_pool.capacity + 3 * self.state.tank_pool.capacity

    cdef int _make_room_for_events(self) except -1:
        """Returns how many events the array can hold before it needs more room again."""
        events = self._arrays["events"]
        if self.state.event_count > len(events) - self._event_headroom():
            events = np.concatenate([events, np.zeros_like(events)])
            self.state.events = <kernel.Event*>self._allocate("events", events)
        return len(events) - self._event_headroom()

    def step(self, ticks=1):
        """Advance by `ticks`, with the GIL released."""
        cdef int64_t left = integer("ticks", ticks, 0, INT64_MAX)
        cdef int64_t pause_at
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
                        self._run_phases()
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
        self.state.tick += 1
        cdef int64_t start = nanoseconds()
        cdef int phase
        for phase in range(PHASE_COUNT):
            phases[phase](&self.state)
            phase_nanoseconds[phase] = nanoseconds() - start
            start += phase_nanoseconds[phase]

    def raycast(self, x0, y0, x1, y1, *, ignore=None):
        """What a bullet from (x0, y0) to (x1, y1) would hit first, or None.

        It passes through low walls, and through the tank given as `ignore`.
        """
        cdef double x = coordinate("x0", x0), y = coordinate("y0", y0)
        cdef double dx = finite("x1", x1, 1e30) - x, dy = finite("y1", y1, 1e30) - y
        cdef double reach = hypot(dx, dy)
        dx, dy = (dx / reach, dy / reach) if reach else (1.0, 0.0)
        if not (ignore is None or isinstance(ignore, Tank)):
            raise ValueError(f"ignore must be a Tank, not {ignore!r}")
        self._claim()
        cdef Ray ray = Ray(Vec(x, y), Vec(dx, dy), min(reach, 3 * MAX_COORDINATE), 0,
                           0 if ignore is None else (<Tank>ignore).id, 0)
        cdef float wall = wall_distance(self.state.terrain, ray.start, ray.forward, ray.reach, 0)
        ray.reach = min(ray.reach, wall)
        cdef TankHit hit = first_tank(&self.state, &ray)
        cdef double distance = min(wall, hit.distance)
        if distance == endless():
            return None
        tank = None if hit.slot == NO_SLOT else self._handle(kernel.ref_to(&self.state, hit.slot))
        return RayHit(x + dx * distance, y + dy * distance, distance, tank)

    @property
    def tick(self):
        """Ticks stepped so far, modulo 2**32."""
        return self.state.tick

    @property
    def events(self):
        """What the last `step` call raised, in order."""
        cdef kernel.Event event
        self._claim()
        return [
            Event(EVENT_KINDS[event.kind], event.tick, self._handle(event.tank),
                  self._handle(event.by), event.at.x, event.at.y)
            for event in self.state.events[:self.state.event_count]
        ]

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

    def _columns(self):
        if self._views is None:
            self._views = _arrays.Views(self._arrays)
        return self._views

    def all_tanks(self):
        """A handle for every tank, living or not, in slot order."""
        self._claim()
        return [self._handle(kernel.ref_to(&self.state, slot))
                for slot in range(self.state.tank_pool.touched) if self.state.tanks[slot].id]

    def statistics(self):
        """Counts of what has happened since the world began."""
        return WorldStatistics(**<dict>self.state.counters)

    def checksum(self):
        """A 64-bit digest of the state. One seed and one series of controls give one checksum."""
        digest = hashlib.blake2b(repr(self._scalars()).encode(), digest_size=8)
        for array in _saved_world.present_state(self):
            digest.update(array)
        return int.from_bytes(digest.digest())

    def save(self):
        """The whole world as bytes, with its map and rules."""
        return _saved_world.save(self)

    @staticmethod
    def load(data):
        """The world that `save` wrote. It plays on exactly as the saved one would."""
        return _saved_world.load(data, World)

    def _scalars(self):
        self._claim()
        return {
            "tick": self.state.tick, "seed": self.state.seed, "counters": self.state.counters,
            "top_level": self.state.top_level,
            "tank_pool": describe_pool(&self.state.tank_pool),
            "bullet_pool": describe_pool(&self.state.bullet_pool),
        }

    def _restore(self, dict scalars):
        """Finish loading a new world, whose arrays have been checked and filled."""
        cdef kernel.State* state = &self.state
        cdef int32_t slot
        state.tick, state.seed = scalars["tick"], scalars["seed"]
        state.counters, state.top_level = scalars["counters"], scalars["top_level"]
        restore_pool(&state.tank_pool, scalars["tank_pool"])
        restore_pool(&state.bullet_pool, scalars["bullet_pool"])
        for slot in state.tank_pool.slots[:state.tank_pool.count]:
            set_heading(&state.tanks[slot].body, angle_steps(state.tanks[slot].body.heading))
            if not spawning.is_on_open_ground(state, &state.tanks[slot].body):
                raise ValueError("a tank is in a wall")
            enter_sectors(&state.tank_sectors, slot, state.tanks[slot].body.at)
            state.bot_count += state.tanks[slot].bot
        for slot in state.bullet_pool.slots[:state.bullet_pool.count]:
            enter_sectors(&state.bullet_sectors, slot, state.bullets[slot].at)

    def __reduce__(self):
        return World.load, (self.save(),)


cdef dict describe_pool(const Pool* pool):
    return {"count": pool.count, "touched": pool.touched, "ids_given": pool.ids_given}


cdef int restore_pool(Pool* pool, dict saved) except -1:
    pool.count, pool.touched, pool.ids_given = saved["count"], saved["touched"], saved["ids_given"]


@cython.final
cdef class Tank:
    """A handle to one tank, from `World.add_tank`. Two handles to the same tank are equal."""

    def __cinit__(self, World world not None):
        self.world = world

    cdef kernel.Tank* _record(self) except NULL:
        self.world._claim()
        if not self.present:
            raise ValueError(f"tank {self.id} has been removed from its world")
        return &self.world.state.tanks[self.slot]

    def drive(self, throttle=None, steer=None, aim=None, fire=None, *, lag_ticks=None):
        """Set the controls that are given. Each is held until it is changed."""
        self._record()
        cdef Control control = self.world.state.controls[self.slot]
        set_controls(&control, throttle, steer, aim, fire)
        if lag_ticks is not None:
            control.lag_ticks = integer("lag_ticks", lag_ticks, 0, 255)
        self.world.state.controls[self.slot] = control

    @property
    def present(self):
        """False once the tank has been removed."""
        return self.id != 0 and self.world.state.tanks[self.slot].id == self.id

    @property
    def x(self):
        return self._record().body.at.x

    @property
    def y(self):
        return self._record().body.at.y

    @property
    def vx(self):
        return self._record().body.velocity.x

    @property
    def vy(self):
        return self._record().body.velocity.y

    @property
    def heading(self):
        return self._record().body.heading

    @property
    def turret(self):
        return self._record().body.turret

    @property
    def hp(self):
        return self._record().hp

    @property
    def alive(self):
        return self._record().alive != 0

    @property
    def kills(self):
        return self._record().kills

    @property
    def deaths(self):
        return self._record().deaths

    @property
    def shots(self):
        return self._record().shots

    @property
    def team(self):
        return self._record().team

    @property
    def bot(self):
        return self._record().bot != 0

    @property
    def level(self):
        """1 to 6. Setting it heals the tank, and the hull grows as soon as it fits."""
        return self._record().body.level

    @level.setter
    def level(self, level):
        cdef uint8_t wanted = integer("level", level, 1, LEVELS)
        self._record()
        spawning.set_level(&self.world.state, self.slot, wanted)

    @property
    def polygon(self):
        """The hull's four corners."""
        cdef Quad quad
        cdef Polygon hull = hull_shape(&quad, &self._record().body, &self.world.state.tuning)
        return [(corner(hull, i).x, corner(hull, i).y) for i in range(4)]

    def __eq__(self, other):
        return (isinstance(other, Tank) and (<Tank>other).world is self.world
                and (<Tank>other).id == self.id)

    def __hash__(self):
        return self.id

    def __repr__(self):
        return f"<Tank {self.id}>"
