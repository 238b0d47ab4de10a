"""The memory of a world: its numpy arrays, and the kernel's pointers into them."""

from libc.stdint cimport INT64_MAX, INT64_MIN, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

import numpy as np

from tanksim._world import arrays
from tanksim._world import dtypes
from tanksim.kits import kit_record, level_records
from tanksim.maps import Map
from tanksim.rules import Rules
from tanksim.views import own_look_names

cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.ai.flow_field cimport survey_route
from tanksim._kernel.base.maths cimport Vec, angle_steps, length
from tanksim._kernel.base.tuning cimport LEVELS, MAX_KITS, Kit, hull_radius
from tanksim._kernel.collision.sectors cimport (
    NO_SLOT, SPARE_RESIDENTS, Resident, Sectors, empty_sectors, enter_sectors,
)
from tanksim._kernel.collision.terrain cimport NO_WALL
from tanksim._kernel.combat.damage cimport most_blast_events
from tanksim._kernel.sim.body cimport Control, set_heading
from tanksim._kernel.sim.discs cimport (
    FASTEST_DISC, LARGEST_RADIUS, SMALLEST_RADIUS, fits_among_walls,
)
from tanksim._kernel.sim.kits cimport define_kit, free_kit_number, measure_kits
from tanksim._kernel.sim.movement cimport strides_of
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
    # These two are just wide enough for `sift` while no body's radius is over 47.
    DISC_SECTOR = 192
    LARGE_TANK_SECTOR = 320
    FIRST_OWN_KIT = LEVELS + 1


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


cdef int put_kit(kernel.State* state, int32_t number, Kit kit) except -1:
    kit.strides = strides_of(&kit, &state.tuning)
    define_kit(state, number, kit)


cdef int make_kit_table(WorldState world, int32_t capacity) except -1:
    """A world starts with room for the levels alone, as most never have more kits."""
    kits, editions = np.zeros(capacity, dtypes.KIT), np.zeros(capacity, np.uint32)
    if count := world.state.kit_count:
        kits[:count], editions[:count] = world._arrays["kits"], world._arrays["kit_editions"]
    world.state.kits = <Kit*>world._allocate("kits", kits)
    world.state.kit_editions = <uint32_t*>world._allocate("kit_editions", editions)


cdef int make_levels(WorldState world) except -1:
    make_kit_table(world, FIRST_OWN_KIT)
    for level, record in enumerate(level_records(world.rules), 1):
        put_kit(&world.state, level, record)
    measure_kits(&world.state)


cdef int make_discs(WorldState world, int32_t capacity) except -1:
    make_pool(world, &world.state.disc_pool, "body", capacity)
    make_sectors(world, &world.state.disc_sectors, "body", max(capacity, 1), DISC_SECTOR)
    world.state.discs = <kernel.Disc*>world._allocate("bodies", np.zeros(capacity, dtypes.DISC))


cdef int make_tanks(WorldState world, int32_t capacity) except -1:
    cdef kernel.State* state = &world.state
    make_pool(world, &state.tank_pool, "tank", capacity)
    # Wide enough that the hulls touching one lie in four sectors, whatever their level.
    side = 1 + int(4 * hull_radius(state.kits[<int>LEVELS].size))
    make_sectors(world, &state.tank_sectors, "tank", capacity, side)
    state.tanks = <kernel.Tank*>world._allocate("tanks", np.zeros(capacity, dtypes.TANK))
    state.controls = <Control*>world._allocate("controls", np.zeros(capacity, dtypes.CONTROL))
    state.brains = <kernel.Brain*>world._allocate("brains", np.zeros(capacity, dtypes.BRAIN))
    state.watched = <kernel.Ref*>world._allocate("watched", np.zeros(capacity, dtypes.REF))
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

    def __cinit__(self, map, rules=None, max_tanks=512, seed=0, *, max_bullets=None, looks=()):
        cdef kernel.State* state = &self.state
        rules = Rules() if rules is None else rules
        if not isinstance(map, Map) or not isinstance(rules, Rules):
            raise ValueError("a World needs a Map, and Rules or None")
        self.map, self.rules, self.looks, self._arrays = map, rules, own_look_names(looks), {}
        self._zones, self._zone_outlines, self._kits, self._kit_numbers = [], [], [], {}
        state.tuning = rules._tuning()
        state.seed = <uint64_t>integer("seed", seed, INT64_MIN, INT64_MAX)
        state.top_level, state.wanted_events = 1, 0xFFFF
        for route in range(kernel.ROUTES):
            state.route_goals[route] = NO_SLOT
        max_tanks = integer("max_tanks", max_tanks, 1, MAX_TANKS)
        if max_bullets is None:
            max_bullets = min(max_tanks * arrays.bullets_per_tank(rules), MAX_BULLETS)
            max_bullets = max(max_bullets, arrays.FEWEST_BULLETS)
        make_levels(self)
        make_discs(self, 0)
        make_tanks(self, max_tanks)
        make_bullets(self, integer("max_bullets", max_bullets, 1, MAX_BULLETS))
        make_props(self)
        slots = max(max_tanks, max_bullets, state.prop_pool.capacity, rules.max_bodies)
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
        # In the worst tick every bullet hits, every item is taken, every tank dies, spawns and
        # fires, every body is touched all round and destroyed, and all cross every zone's edge.
        cdef int32_t worst = (
            state.bullet_pool.capacity + most_blast_events(state) + state.prop_pool.capacity + 1
            + (3 + state.zone_count) * state.tank_pool.capacity
            + (1 + kernel.MAX_TOUCHERS + state.zone_count) * state.disc_pool.capacity)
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

    cdef int _make_room_for_kits(self) except -1:
        if len(self._arrays["kits"]) < MAX_KITS:
            make_kit_table(self, MAX_KITS)
            make_sectors(self, &self.state.large_sectors, "large_tank",
                         self.state.tank_pool.capacity, LARGE_TANK_SECTOR)

    cdef int _make_room_for_bodies(self) except -1:
        if not self.state.disc_pool.capacity:
            make_discs(self, self.rules.max_bodies)
            self._make_room_for_events()

    cdef int _kit_number(self, kit) except -1:
        """Enters a Kit in the table, unless an equal one is there."""
        if number := self._kit_numbers.get(kit):
            return number
        record = kit_record(kit, self.rules)
        self._make_room_for_kits()
        if not (number := free_kit_number(&self.state)):
            raise ValueError(f"{MAX_KITS - FIRST_OWN_KIT:,} different kits are in use already")
        if number == self.state.kit_count:
            self._kits.append(kit)
        else:
            self._kit_numbers.pop(self._kits[number - FIRST_OWN_KIT], None)
            self._kits[number - FIRST_OWN_KIT] = kit
        self._kit_numbers[kit] = number
        put_kit(&self.state, number, record)
        measure_kits(&self.state)
        return number

    cdef int _begin_command(self) except -1:
        """For one that can raise events. Returns what `_end_command` takes."""
        self._make_room_for_events()
        self.state.blast_events_left = most_blast_events(&self.state)
        return self.state.event_count

    cdef list _end_command(self, int first_event):
        """World hands the command's events out."""

    cdef void _step_once(self) noexcept nogil:
        """World lists the phases."""

    @property
    def tick(self):
        """Ticks stepped so far, modulo 2**32."""
        return self.state.tick

    def _scalars(self):
        self._claim()
        return {
            "tick": self.state.tick, "seed": self.state.seed, "counters": self.state.counters,
            "top_level": self.state.top_level, "route_goals": self.state.route_goals,
            "tank_pool": describe_pool(&self.state.tank_pool),
            "bullet_pool": describe_pool(&self.state.bullet_pool),
            "prop_pool": describe_pool(&self.state.prop_pool),
            "body_pool": describe_pool(&self.state.disc_pool),
            "top_body_radius": self.state.top_disc_radius, "last_kit": self.state.last_kit,
        }

    def _prepare(self, list kits, bint has_bodies):
        """Begin loading a new world."""
        for number, kit in enumerate(kits, FIRST_OWN_KIT):
            if self._kit_number(kit) != number:
                raise ValueError("it lists a kit twice")
        if has_bodies:
            self._make_room_for_bodies()

    def _restore(self, dict scalars):
        """Finish loading a new world, whose arrays have been checked and filled."""
        cdef kernel.State* state = &self.state
        state.tick, state.seed = scalars["tick"], scalars["seed"]
        state.counters, state.top_level = scalars["counters"], scalars["top_level"]
        restore_pool(&state.tank_pool, scalars["tank_pool"])
        restore_pool(&state.bullet_pool, scalars["bullet_pool"])
        restore_pool(&state.prop_pool, scalars["prop_pool"])
        restore_pool(&state.disc_pool, scalars["body_pool"])
        state.top_disc_radius, state.last_kit = scalars["top_body_radius"], scalars["last_kit"]
        measure_kits(state)
        restore_props(state)
        restore_discs(state)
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


cdef int restore_discs(kernel.State* state) except -1:
    cdef const kernel.Disc* disc
    cdef int32_t slot
    for slot in state.disc_pool.slots[:state.disc_pool.count]:
        disc = &state.discs[slot]
        if not (SMALLEST_RADIUS <= disc.radius <= state.top_disc_radius <= LARGEST_RADIUS
                and length(disc.velocity) <= FASTEST_DISC + 1
                and disc.toucher_count <= kernel.MAX_TOUCHERS):
            raise ValueError("a body's size, speed or touches are out of range")
        if not fits_among_walls(state.terrain, disc.at, disc.radius):
            raise ValueError("a body is in a wall")
        enter_sectors(&state.disc_sectors, slot, disc.at)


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
