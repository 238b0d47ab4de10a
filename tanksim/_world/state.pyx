"""The memory of a world: its numpy arrays, and the kernel's pointers into them."""

from libc.stdint cimport INT64_MAX, INT64_MIN, int32_t, uint8_t, uint16_t, uint64_t

import numpy as np

from tanksim._world import arrays
from tanksim._world import dtypes
from tanksim.maps import Map, Zone
from tanksim.rules import Rules

cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.ai.flow_field cimport survey_route
from tanksim._kernel.base.maths cimport Vec, angle_steps
from tanksim._kernel.base.tuning cimport LEVELS, hull_radius
from tanksim._kernel.collision.geometry cimport Bounds
from tanksim._kernel.collision.sectors cimport (
    NO_SLOT, SPARE_RESIDENTS, Resident, Sectors, empty_sectors, enter_sectors,
)
from tanksim._kernel.collision.spawn_areas cimport Area
from tanksim._kernel.collision.terrain cimport NO_WALL
from tanksim._kernel.sim.body cimport Control, set_heading
from tanksim._kernel.sim.pool cimport Pool
from tanksim._kernel.sim.props cimport install_prop
from tanksim._kernel.sim.shots cimport HIT_WALL
from tanksim._kernel.sim.spawning cimport is_on_open_ground
from tanksim._world.arguments cimport integer
from tanksim.maps._native cimport NativeMap, address_of

cdef enum:
    MAX_TANKS = 1000000
    MAX_BULLETS = 16000000
    WIDE_SECTOR = 512  # units, for bullets and props, which only wide searches look for


cdef int make_pool(WorldState world, Pool* pool, str name, int32_t capacity) except -1:
    pool.slots = <int32_t*>world._allocate(f"{name}_slots", np.zeros(capacity, np.int32))
    pool.capacity = capacity


cdef int make_sectors(
    WorldState world, Sectors* sectors, str name, int capacity, int side
) except -1:
    sectors.columns, sectors.rows = arrays.sector_grid(world.map, side, capacity)
    sectors.column_bits = int(sectors.columns - 1).bit_length()
    sectors.per_unit = 1.0 / side
    sectors.heads = <int32_t*>world._allocate(
        f"{name}_heads", np.empty(sectors.columns * sectors.rows, np.int32))
    sectors.residents = <Resident*>world._allocate(
        f"{name}_residents",
        np.zeros((1 + capacity + SPARE_RESIDENTS) * sizeof(Resident), np.uint8)) + 1
    empty_sectors(sectors)


cdef int make_tanks(WorldState world, int32_t capacity) except -1:
    cdef kernel.State* state = &world.state
    make_pool(world, &state.tank_pool, "tank", capacity)
    # Wide enough that the hulls touching one lie in four sectors, whatever their level.
    side = 1 + int(4 * hull_radius(&state.tuning, LEVELS))
    make_sectors(world, &state.tank_sectors, "tank", capacity, side)
    state.tanks = <kernel.Tank*>world._allocate("tanks", np.zeros(capacity, dtypes.TANK))
    state.controls = <Control*>world._allocate("controls", np.zeros(capacity, dtypes.CONTROL))
    state.brains = <kernel.Brain*>world._allocate("brains", np.zeros(capacity, dtypes.BRAIN))
    state.pushes = <Vec*>world._allocate("pushes", np.zeros((capacity, 2), np.float32))
    state.history_ticks = 1 << int(state.tuning.max_lag_ticks).bit_length()
    state.history = <kernel.Pose*>world._allocate(
        "history", np.zeros((state.history_ticks, capacity), dtypes.POSE))


cdef int make_bullets(WorldState world, int32_t capacity) except -1:
    make_pool(world, &world.state.bullet_pool, "bullet", capacity)
    make_sectors(world, &world.state.bullet_sectors, "bullet", capacity, WIDE_SECTOR)
    world.state.bullets = <kernel.Bullet*>world._allocate(
        "bullets", np.zeros(capacity, dtypes.BULLET))


cdef int make_props(WorldState world) except -1:
    """Also chooses the terrain: the map's, or a copy of its own if walls can appear."""
    cdef kernel.State* state = &world.state
    cdef NativeMap shared = world.map._native, own = shared
    walls, crates, items = arrays.prop_caps(world.map, world.rules)
    state.prop_caps[:] = [walls, crates, items]
    capacity = max(walls + crates + items, 1)
    make_pool(world, &state.prop_pool, "prop", capacity)
    make_sectors(world, &state.prop_sectors, "prop", capacity, WIDE_SECTOR)
    state.props = <kernel.Prop*>world._allocate("props", np.zeros(capacity, dtypes.PROP))
    if walls or crates:
        own = NativeMap(world.map.packed, spare_walls=capacity)
    world._native_maps = shared, own
    state.terrain, state.navigation = &own.terrain, shared.navigation_grid()


cdef dict describe_pool(const Pool* pool):
    return {"count": pool.count, "touched": pool.touched, "ids_given": pool.ids_given}


cdef int restore_pool(Pool* pool, dict saved) except -1:
    pool.count, pool.touched, pool.ids_given = saved["count"], saved["touched"], saved["ids_given"]


cdef class Observer:
    """Sees each step of a world, and each command once its arguments have been checked."""

    cdef void before_step(self, const kernel.State* world) noexcept nogil:
        pass

    cdef void after_step(self, const kernel.State* world) noexcept nogil:
        pass

    cdef int note(self, str command, dict arguments) except -1:
        pass


cdef class WorldState:
    """The base of World, so that handles and the server can reach its state."""

    def __cinit__(self, map, rules=None, max_tanks=512, seed=0, *, max_bullets=None):
        cdef kernel.State* state = &self.state
        rules = Rules() if rules is None else rules
        if not isinstance(map, Map) or not isinstance(rules, Rules):
            raise ValueError("a World needs a Map, and Rules or None")
        self.map, self.rules, self._arrays, self._zones = map, rules, {}, []
        state.tuning = rules._tuning()
        state.seed = <uint64_t>integer("seed", seed, INT64_MIN, INT64_MAX)
        state.top_level, state.wanted_events = 1, 0xFFFF
        for route in range(kernel.ROUTES):
            state.route_goals[route] = NO_SLOT
        max_tanks = integer("max_tanks", max_tanks, 1, MAX_TANKS)
        if max_bullets is None:
            max_bullets = min(max_tanks * arrays.bullets_per_tank(rules), MAX_BULLETS)
        make_tanks(self, max_tanks)
        make_bullets(self, integer("max_bullets", max_bullets, 1, MAX_BULLETS))
        make_props(self)
        slots = max(max_tanks, max_bullets, state.prop_pool.capacity)
        state.found = <int32_t*>self._allocate("found", np.zeros(slots, np.int32))
        state.marks = <uint8_t*>self._allocate("marks", np.zeros(slots, np.uint8))
        self._arrays["events"] = np.zeros(0, dtypes.EVENT)
        self._make_room_for_events()

    cdef void* _allocate(self, str name, object array) except NULL:
        self._arrays[name] = array
        return address_of(array)

    cdef int _claim(self) except -1:
        if self._stepping:
            raise RuntimeError("another thread is stepping this world")

    cdef int _make_room_for_events(self) except -1:
        """Returns how many events there can be before it must be called again."""
        cdef kernel.State* state = &self.state
        # In the worst tick every bullet hits, every item is taken, and every tank dies, spawns,
        # fires and crosses the edge of every zone.
        cdef int32_t worst = (state.bullet_pool.capacity + state.prop_pool.capacity + 1
                              + (3 + state.zone_count) * state.tank_pool.capacity)
        events = self._arrays["events"]
        if state.event_count > len(events) - worst:
            # What is spare is for calls that step many ticks, and stays unmapped until then.
            larger = np.zeros(2 * state.event_count + worst + 64 * state.tank_pool.capacity,
                              dtypes.EVENT)
            larger[:state.event_count], events = events[:state.event_count], larger
            state.events = <kernel.Event*>self._allocate("events", larger)
        return len(events) - worst

    cdef int _make_room_for_routes(self) except -1:
        cdef kernel.State* state = &self.state
        if not state.routes:
            points = state.navigation.columns * state.navigation.rows
            state.route_queue = <int32_t*>self._allocate("route_queue", np.zeros(points, np.int32))
            state.routes = <uint16_t*>self._allocate(
                "routes", np.zeros((kernel.ROUTES, points), np.uint16))

    cdef void _step_once(self) noexcept nogil:
        """World lists the phases."""

    @property
    def tick(self):
        """Ticks stepped so far, modulo 2**32."""
        return self.state.tick

    def _watch_zone(self, zone):
        if not isinstance(zone, Zone):
            raise ValueError(f"{zone!r} is not a Zone")
        points = np.array(zone.points, np.float32)
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        self._claim()
        cdef int32_t index = self.state.zone_count
        if index == kernel.MAX_ZONES:
            raise ValueError(f"a world watches at most {kernel.MAX_ZONES} zones")
        if self._observer is not None:
            self._observer.note("add_zone", {"name": str(zone.name), "points": zone.points,
                                             "team": zone.team})
        self.state.zones[index] = Area(
            Bounds(left, top, right, bottom), <Vec*>self._allocate(f"zone_{index}", points),
            len(points))
        self._zones.append(zone)
        self.state.zone_count += 1
        self._make_room_for_events()

    def _scalars(self):
        self._claim()
        return {
            "tick": self.state.tick, "seed": self.state.seed, "counters": self.state.counters,
            "top_level": self.state.top_level, "route_goals": self.state.route_goals,
            "tank_pool": describe_pool(&self.state.tank_pool),
            "bullet_pool": describe_pool(&self.state.bullet_pool),
            "prop_pool": describe_pool(&self.state.prop_pool),
        }

    def _restore(self, dict scalars):
        """Finish loading a new world, whose arrays have been checked and filled."""
        cdef kernel.State* state = &self.state
        state.tick, state.seed = scalars["tick"], scalars["seed"]
        state.counters, state.top_level = scalars["counters"], scalars["top_level"]
        restore_pool(&state.tank_pool, scalars["tank_pool"])
        restore_pool(&state.bullet_pool, scalars["bullet_pool"])
        restore_pool(&state.prop_pool, scalars["prop_pool"])
        restore_props(state)
        restore_tanks(state)
        restore_bullets(state)
        for route, goal in enumerate(scalars["route_goals"]):
            if not NO_SLOT <= goal < state.navigation.columns * state.navigation.rows:
                raise ValueError("a route's goal is off the map")
            if goal != NO_SLOT:
                self._make_room_for_routes()
                state.route_goals[<int>route] = goal
                survey_route(state, route)


cdef int restore_props(kernel.State* state) except -1:
    cdef int32_t slot
    for slot in state.prop_pool.slots[:state.prop_pool.count]:
        if not install_prop(state, slot):
            raise ValueError("there is no room for a wall or a crate")
    if any([state.prop_counts[family] > state.prop_caps[family] for family in range(3)]):
        raise ValueError("there are more props than the rules allow")


cdef int restore_tanks(kernel.State* state) except -1:
    cdef kernel.Tank* tank
    cdef int32_t slot
    for slot in state.tank_pool.slots[:state.tank_pool.count]:
        tank = &state.tanks[slot]
        set_heading(&tank.body, angle_steps(tank.body.heading))
        if not is_on_open_ground(state, &tank.body):
            raise ValueError("a tank is in a wall")
        enter_sectors(&state.tank_sectors, slot, tank.body.at)
        state.bot_count += tank.bot > 0


cdef int restore_bullets(kernel.State* state) except -1:
    cdef const kernel.Bullet* bullet
    cdef int32_t slot
    for slot in state.bullet_pool.slots[:state.bullet_pool.count]:
        bullet = &state.bullets[slot]
        if not (0 if bullet.shot.ending == HIT_WALL else NO_WALL) <= bullet.shot.wall < (
                state.terrain.wall_count + state.terrain.spare_walls):
            raise ValueError("a bullet's wall is out of range")
        enter_sectors(&state.bullet_sectors, slot, bullet.at)
