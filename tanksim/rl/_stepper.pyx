"""Steps many worlds in one call: actions in, and observations, rewards and counts out."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from tanksim._kernel.ai.observation cimport (
    OBSERVATION_LIMIT, Layout, Observation, Sighting, begin_observation, row_width, see_bullet,
    see_tank, write_observation,
)
from tanksim._kernel.base.maths cimport Vec, clamp, tau, wrap_angle
from tanksim._kernel.collision.geometry cimport Bounds, bounds_hold
from tanksim._kernel.net.baseline cimport (
    X, Y, SeenBullet, SeenTank, describe_other, is_in_flight, other_body,
)
from tanksim._kernel.net.interest cimport describe_bullet, view_around
from tanksim._kernel.sim.body cimport SHIELD, Body, Control, has_perk
from tanksim._kernel.sim.clearing cimport clear_world
from tanksim._kernel.sim.spawning cimport PLACEMENT_TRIES, add_tank, find_place
from tanksim._kernel.sim.state cimport Bullet, State, Tank, are_allies, kit_of
from tanksim._world.arguments cimport observation_layout
from tanksim._world.state cimport WorldState

cdef enum Count:
    SHOTS
    HITS
    KILLS
    DAMAGE
    DEATHS
    WINS
    COUNT_KINDS

COUNTS = ("shots", "hits", "kills", "damage", "deaths", "wins")
LIMIT = OBSERVATION_LIMIT

# One of the tanks that each world has. The agents come first.
cdef struct Entrant:
    Body body  # with its kit, at a place to use if the search for another fails
    uint8_t team
    uint8_t skill
    # Scratch, for the world that is being stepped:
    uint16_t hp
    uint16_t earlier_life
    Vec earlier_at  # one snapshot ago
    int32_t earlier_pose[2]
    Sighting sighting

cdef struct Flight:
    Sighting sighting
    Vec at  # exactly, which decides whose view it is in
    uint32_t owner_id

cdef struct Episode:
    PyObject* world
    uint32_t ticks
    bint is_over


def width_of(observation):
    return row_width(observation_layout(observation))


cdef void* allocate(size_t size) except NULL:
    cdef void* memory = PyMem_Malloc(size)
    if not memory:
        raise MemoryError
    return memset(memory, 0, size)


cdef inline Control control_of(const float* action, float heading) noexcept nogil:
    """As `Controls.from_action`."""
    return Control(clamp(action[0], -1, 1), clamp(action[1], -1, 1),
                   wrap_angle(heading + clamp(action[2], -1, 1) * tau() / 2), 0, action[3] > 0, 0)


cdef inline void add_totals(const Tank* tank, int32_t sign, int32_t* counts) noexcept nogil:
    counts[<int>SHOTS] += sign * tank.shots
    counts[<int>HITS] += sign * tank.hits
    counts[<int>KILLS] += sign * tank.kills
    counts[<int>DEATHS] += sign * tank.deaths


cdef inline bint is_one_side_left(const State* world, int32_t tanks) noexcept nogil:
    cdef const Tank* first = NULL
    cdef int32_t slot
    for slot in range(tanks):
        if world.tanks[slot].alive:
            if first and not are_allies(first.team, world.tanks[slot].team):
                return False
            first = &world.tanks[slot]
    return True


@cython.final
cdef class Stepper:
    """The worlds are full of the same tanks. Each array has a row for each agent of each world."""

    cdef tuple worlds
    cdef Episode* episodes
    cdef Entrant* entrants
    cdef Flight* flights  # scratch: the bullets of the world that is being observed
    cdef int32_t flight_count
    cdef int32_t world_count, tanks, agents, ticks, snapshot_ticks
    cdef uint32_t episode_ticks
    cdef bint has_sides
    cdef Layout layout
    cdef float weights[<int>COUNT_KINDS]
    cdef float[:, ::1] observations
    cdef float[::1] rewards
    cdef uint8_t[::1] terminated, truncated
    cdef int32_t[:, ::1] counts

    def __cinit__(self, worlds, int32_t agents, int32_t ticks, uint32_t episode_ticks, observation,
                  weights, arrays):
        cdef WorldState world
        cdef int32_t i
        self.worlds, self.world_count = tuple(worlds), len(worlds)
        cdef const State* first = &(<WorldState?>self.worlds[0]).state
        self.tanks, self.agents, self.ticks = first.tank_pool.count, agents, ticks
        self.snapshot_ticks = min(first.tuning.snapshot_ticks, ticks)
        self.episode_ticks, self.layout = episode_ticks, observation_layout(observation)
        self.weights = [weights[name] for name in COUNTS]
        self.observations, self.rewards, self.terminated, self.truncated, self.counts = arrays
        self.has_sides = not is_one_side_left(first, self.tanks)
        self.flights = <Flight*>allocate(first.bullet_pool.capacity * sizeof(Flight))
        self.entrants = <Entrant*>allocate(self.tanks * sizeof(Entrant))
        for i in range(self.tanks):
            self.entrants[i].body, self.entrants[i].team = first.tanks[i].body, first.tanks[i].team
            self.entrants[i].body.size = kit_of(first, i).size
            self.entrants[i].skill = first.tanks[i].bot
        self.episodes = <Episode*>allocate(self.world_count * sizeof(Episode))
        for i, world in enumerate(self.worlds):
            self.episodes[i].world = <PyObject*>world

    def __dealloc__(self):
        PyMem_Free(self.flights)
        PyMem_Free(self.entrants)
        PyMem_Free(self.episodes)

    def reset(self, const uint64_t[::1] seeds):
        """Begin an episode in each world."""
        cdef int32_t i
        self.claim()
        with nogil:
            for i in range(self.world_count):
                self.begin_episode(i, seeds[i])
        self.mark_stepping(False)

    def step(self, const float[:, ::1] actions):
        """A world whose episode has ended begins the next, and its actions go unused."""
        cdef int32_t i
        self.claim()
        with nogil:
            for i in range(self.world_count):
                if self.episodes[i].is_over:
                    self.begin_episode(i, self.state(i).seed)
                else:
                    self.play(i, &actions[i * self.agents, 0])
        self.mark_stepping(False)

    cdef int claim(self) except -1:
        for world in self.worlds:
            (<WorldState>world)._claim()
        self.mark_stepping(True)

    cdef void mark_stepping(self, bint is_stepping) noexcept:
        cdef int32_t i
        for i in range(self.world_count):
            (<WorldState>self.episodes[i].world)._stepping = is_stepping

    cdef inline State* state(self, int32_t index) noexcept nogil:
        return &(<WorldState>self.episodes[index].world).state

    cdef void begin_episode(self, int32_t index, uint64_t seed) noexcept nogil:
        cdef State* world = self.state(index)
        cdef const Entrant* entrant
        cdef int32_t slot
        cdef Body body
        clear_world(world, seed)
        for slot in range(self.tanks):
            entrant = &self.entrants[slot]
            body = entrant.body
            find_place(world, &body, entrant.team, False, PLACEMENT_TRIES)
            add_tank(world, body, entrant.team, entrant.skill)
        self.episodes[index].ticks = 0
        memset(&self.counts[index * self.agents, 0], 0, self.agents * COUNT_KINDS * sizeof(int32_t))
        self.note_poses(world)
        self.write_outcome(index, False, False)
        self.observe(index)

    cdef void play(self, int32_t index, const float* actions) noexcept nogil:
        cdef State* world = self.state(index)
        cdef int32_t* counts = &self.counts[index * self.agents, 0]
        cdef int32_t slot, tick
        memset(counts, 0, self.agents * COUNT_KINDS * sizeof(int32_t))
        for slot in range(self.agents):
            world.controls[slot] = control_of(actions + 4 * slot, world.tanks[slot].body.heading)
            self.entrants[slot].hp = world.tanks[slot].hp
            add_totals(&world.tanks[slot], -1, counts + slot * COUNT_KINDS)
        for tick in range(self.ticks):
            if tick == self.ticks - self.snapshot_ticks:
                self.note_poses(world)
            world.event_count = 0
            (<WorldState>self.episodes[index].world)._step_once()
            self.count_damage(world, counts)
        for slot in range(self.agents):
            add_totals(&world.tanks[slot], 1, counts + slot * COUNT_KINDS)
        self.episodes[index].ticks += self.ticks
        cdef bint is_decided = not world.tuning.respawn and self.judge(world, counts)
        self.write_outcome(index, is_decided,
                           not is_decided and self.episodes[index].ticks >= self.episode_ticks)
        self.observe(index)

    cdef inline void count_damage(self, const State* world, int32_t* counts) noexcept nogil:
        """On each tick, as a tank can die and be whole again within a step."""
        cdef int32_t slot, hp
        for slot in range(self.agents):
            hp = world.tanks[slot].hp
            counts[slot * COUNT_KINDS + DAMAGE] += max(self.entrants[slot].hp - hp, 0)
            self.entrants[slot].hp = hp

    cdef bint judge(self, const State* world, int32_t* counts) noexcept nogil:
        """Where the dead stay dead: whether the episode is decided. The last side has won it."""
        cdef bint is_won = self.has_sides and is_one_side_left(world, self.tanks)
        cdef bint has_living_agent = False
        cdef int32_t slot, agent
        for slot in range(self.tanks):
            if world.tanks[slot].alive:
                has_living_agent |= slot < self.agents
                for agent in range(self.agents if is_won else 0):
                    counts[agent * COUNT_KINDS + WINS] = agent == slot or are_allies(
                        world.tanks[agent].team, world.tanks[slot].team)
        return is_won or not has_living_agent

    cdef void write_outcome(self, int32_t index, bint terminated, bint truncated) noexcept nogil:
        cdef int32_t row, kind
        cdef float reward
        self.episodes[index].is_over = terminated or truncated
        for row in range(index * self.agents, (index + 1) * self.agents):
            reward = 0
            for kind in range(COUNT_KINDS):
                reward += self.weights[kind] * self.counts[row, kind]
            self.rewards[row] = reward
            self.terminated[row], self.truncated[row] = terminated, truncated

    cdef void note_poses(self, const State* world) noexcept nogil:
        cdef Entrant* entrant
        cdef SeenTank seen
        cdef int32_t slot
        for slot in range(self.tanks):
            describe_other(&world.tanks[slot], slot, &seen)
            entrant = &self.entrants[slot]
            entrant.earlier_at, entrant.earlier_life = world.tanks[slot].body.at, seen.life
            entrant.earlier_pose[0], entrant.earlier_pose[1] = seen.pose[<int>X], seen.pose[<int>Y]

    cdef void sight_tank(self, const State* world, int32_t slot) noexcept nogil:
        """As a snapshot gives it: rounded, and with the speed that two snapshots show."""
        cdef const Tank* tank = &world.tanks[slot]
        cdef Entrant* entrant = &self.entrants[slot]
        cdef bint is_same_life = tank.life == entrant.earlier_life
        cdef SeenTank seen
        describe_other(tank, slot, &seen)
        seen.change[<int>X] = is_same_life * (seen.pose[<int>X] - entrant.earlier_pose[0])
        seen.change[<int>Y] = is_same_life * (seen.pose[<int>Y] - entrant.earlier_pose[1])
        cdef Body body = other_body(&seen, self.snapshot_ticks * world.tuning.tick_seconds)
        entrant.sighting = Sighting(body.at, body.velocity, body.turret,
                                    <float>tank.hp / kit_of(world, slot).hit_points)

    cdef void sight_bullet(self, const State* world, int32_t slot) noexcept nogil:
        cdef const Bullet* bullet = &world.bullets[slot]
        cdef Flight* flight = &self.flights[self.flight_count]
        cdef SeenBullet seen
        describe_bullet(bullet, slot, 0, &seen)
        flight.at, flight.owner_id = bullet.at, bullet.owner.id
        self.flight_count += is_in_flight(&seen, &world.kits[seen.kit], &world.tuning, world.tick,
                                          &flight.sighting.at, &flight.sighting.velocity)

    cdef void observe(self, int32_t index) noexcept nogil:
        cdef State* world = self.state(index)
        cdef int32_t slot
        for slot in range(self.tanks):
            self.sight_tank(world, slot)
        self.flight_count = 0
        for slot in world.bullet_pool.slots[:world.bullet_pool.count]:
            self.sight_bullet(world, slot)
        for slot in range(self.agents):
            self.observe_from(world, slot, &self.observations[index * self.agents + slot, 0])

    cdef void observe_from(self, const State* world, int32_t own, float* row) noexcept nogil:
        cdef const Tank* tank = &world.tanks[own]
        cdef const Body* body = &tank.body
        cdef Bounds view = view_around(&world.tuning, body.at)
        cdef Bounds earlier_view = view_around(&world.tuning, self.entrants[own].earlier_at)
        cdef Sighting sighting = Sighting(body.at, body.velocity, body.turret,
                                          self.entrants[own].sighting.health)
        cdef Observation seen
        cdef const Tank* other
        cdef int32_t slot, i
        begin_observation(&seen, self.layout, sighting, body.heading,
                          body.reload_ticks * world.tuning.tick_seconds,
                          tank.alive and has_perk(body, SHIELD), tank.team)
        for slot in range(self.tanks):
            other = &world.tanks[slot]
            if (slot != own) & other.alive & bounds_hold(view, other.body.at):
                sighting = self.entrants[slot].sighting
                if not bounds_hold(earlier_view, self.entrants[slot].earlier_at):
                    sighting.velocity = Vec(0, 0)  # its first snapshot shows no speed
                see_tank(&seen, &sighting, other.team)
        for i in range(self.flight_count):
            if (self.flights[i].owner_id != tank.id) & bounds_hold(view, self.flights[i].at):
                see_bullet(&seen, &self.flights[i].sighting)
        write_observation(&seen, world.terrain, row, self.observations.shape[1])
