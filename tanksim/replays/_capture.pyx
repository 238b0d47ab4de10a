"""Between a world and the tables of a replay: a Capture fills them, and `rerun` plays their
controls again.

Each table is rows of 32-bit integers: a tick, a slot, and then the columns that COLUMNS names.
A row is added only when its slot has changed, and holds the change.
docs/replay-format.md has the units.
"""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy, memset

cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.base.maths cimport Vec, angle_steps
from tanksim._kernel.base.tuning cimport LEVELS, MAX_KITS
from tanksim._kernel.net.baseline cimport seen_steps
from tanksim._kernel.sim.body cimport Control
from tanksim._kernel.sim.shots cimport Shot
from tanksim._world.state cimport Observer, WorldState
from tanksim.replays._cells cimport DISC_FIXED, DISC_SOLID, POSE_ANGLE_SHIFT, within

cdef enum:
    MOST_COLUMNS = 16

COLUMNS = {
    "poses": ("x", "y", "heading", "turret"),
    "tanks": ("id", "life", "hp", "level", "size", "team", "perks", "carried_look",
              "carried_team", "score", "kills", "deaths", "killer", "respawn_tick", "kit",
              "watched"),
    "bullets": ("id", "owner", "x", "y", "angle", "reach", "born", "ending", "style", "legs",
                "kit"),
    "props": ("id", "x", "y", "angle", "look", "team"),
    "bodies": ("id", "life", "x", "y", "radius", "hp", "look", "team", "flags"),
    "kits": ("hit_points", "size", "colour", "strides", "damage", "reload_ticks",
             "rapid_reload_ticks", "barrels", "pellets", "speed", "hull_turn", "bullet_stride",
             "bullet_range", "spread", "blast_radius"),
    "controls": ("throttle", "steer", "aim", "fire", "lag_ticks"),
    "digests": ("digest",),
}

ctypedef int32_t[<int>MOST_COLUMNS] Row


@cython.final
cdef class Table:
    cdef int32_t width
    cdef size_t slots
    cdef int32_t* latest  # by slot
    cdef uint32_t* cells
    cdef size_t size
    cdef size_t room
    cdef bint has_failed

    def __cinit__(self, str name, size_t slots):
        self.width, self.slots = len(COLUMNS[name]), slots
        self.latest = <int32_t*>calloc(slots * self.width, 4)
        if not self.latest:
            raise MemoryError

    def __dealloc__(self):
        free(self.latest)
        free(self.cells)

    cdef bint make_room(self) noexcept nogil:
        cdef void* larger = realloc(self.cells, 4 * (2 * self.room + 256))
        if larger:
            self.cells, self.room = <uint32_t*>larger, 2 * self.room + 256
        self.has_failed |= larger == NULL
        return larger != NULL

    cdef inline void add(self, uint32_t tick, int32_t slot, const int32_t* row) noexcept nogil:
        if self.size + 2 + self.width > self.room and not self.make_room():
            return
        cdef uint32_t* cells = self.cells + self.size
        cdef int32_t* latest = self.latest + <size_t>slot * self.width
        cdef int32_t i, change
        cells[0], cells[1] = tick, slot
        for i in range(self.width):
            change, latest[i] = row[i] - latest[i], row[i]
            cells[2 + i] = <uint32_t>change << 1 ^ <uint32_t>(change >> 31)  # small stays small
        self.size += 2 + self.width

    cdef inline void update(self, uint32_t tick, int32_t slot, const int32_t* row) noexcept nogil:
        if memcmp(row, self.latest + <size_t>slot * self.width, 4 * self.width):
            self.add(tick, slot, row)

    cdef bytes take(self):
        """The rows so far. Those that follow start again from zero."""
        if self.has_failed:
            raise MemoryError
        rows, self.size = (<const char*>self.cells)[:4 * self.size] if self.size else b"", 0
        memset(self.latest, 0, 4 * self.slots * self.width)
        return rows


cdef inline int32_t bits_of(float number) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &number, 4)
    return bits


cdef inline float float_of(int32_t bits) noexcept nogil:
    cdef float number
    memcpy(&number, &bits, 4)
    return number


cdef uint32_t digest_of(const kernel.State* world) noexcept nogil:
    """Cheap enough for every tick. `World.checksum` covers what this leaves out."""
    cdef uint64_t digest = world.seed + world.counters.shots, word
    cdef const kernel.Tank* tank
    cdef int32_t slot
    cdef Vec at
    for slot in range(world.tank_pool.touched):
        tank = &world.tanks[slot]
        word = <uint64_t>bits_of(tank.body.at.x) << 32 ^ <uint32_t>bits_of(tank.body.at.y)
        word += 31 * (bits_of(tank.body.heading) + 31 * bits_of(tank.body.turret))
        word += 997 * (tank.hp + (tank.team << 8) + (tank.body.perks << 16) + 31 * tank.score)
        word += <uint64_t>tank.body.kit << 40
        digest = (digest ^ word) * 0x9E3779B97F4A7C15ULL
        digest ^= digest >> 32
    for slot in range(world.disc_pool.touched):
        at = world.discs[slot].at
        digest = (digest ^ <uint64_t>bits_of(at.x) << 32 ^ <uint32_t>bits_of(at.y)) * 31
        digest ^= digest >> 32
    return <uint32_t>digest


def rerun(WorldState world not None, const int32_t[:] ticks, const int32_t[:] slots,
          const int32_t[:, :] controls, const int32_t[:] digests, uint32_t first, uint32_t end):
    """For each tick from `first` up to `end`, set its controls and, if it has a digest, step.

    Returns False as soon as the world differs from a digest.
    """
    cdef kernel.State* state = &world.state
    cdef Control* control
    cdef Py_ssize_t row = 0
    cdef uint32_t tick
    if not len(ticks) == len(slots) == len(controls) or controls.shape[1] != 5:
        raise ValueError("the controls do not fit their ticks")
    world._claim()
    for tick in range(first, end):
        while row < len(ticks) and <uint32_t>ticks[row] == tick:
            control = &state.controls[within(slots[row], 0, state.tank_pool.capacity - 1)]
            control.throttle, control.steer = float_of(controls[row, 0]), float_of(controls[row, 1])
            control.aim = float_of(controls[row, 2])
            control.fire, control.lag_ticks = controls[row, 3], controls[row, 4]
            row += 1
        if tick < len(digests):
            state.event_count = 0
            world._step_once()
            if <int32_t>digest_of(state) != digests[tick]:
                return False
    return True


@cython.final
cdef class Capture(Observer):
    """Notes all that happens to a world, from `attach` until `detach`."""

    cdef Table poses, tanks, bullets, props, bodies, kits, controls, digests
    cdef list commands
    cdef readonly uint32_t now  # ticks since this stretch began
    cdef bytearray memory
    cdef Control* left  # the controls as the last step left them, for bots write their own
    cdef uint64_t ids_given

    def attach(self, WorldState world not None):
        cdef const kernel.State* state = &world.state
        cdef int32_t tanks = state.tank_pool.capacity
        world._claim()
        if world._observer is not None or self.memory is not None:
            raise ValueError("a world has one capture, and a capture one world")
        self.poses, self.tanks = Table("poses", tanks), Table("tanks", tanks)
        self.controls, self.digests = Table("controls", tanks), Table("digests", 1)
        self.bullets = Table("bullets", state.bullet_pool.capacity)
        self.props = Table("props", state.prop_pool.capacity)
        self.bodies, self.kits = Table("bodies", world.rules.max_bodies), Table("kits", MAX_KITS)
        self.memory = bytearray(tanks * sizeof(Control))
        self.left = <Control*><char*>self.memory
        self.begin(state)
        world._observer = self

    def detach(self, WorldState world not None):
        world._claim()
        world._observer = None

    def cut(self, WorldState world not None):
        """End a stretch, and return its commands and its tables. The next has a key frame."""
        world._claim()
        if world._observer is not self:
            raise ValueError("the capture is not attached to this world")
        self.before_step(&world.state)
        stretch = self.commands, {
            "poses": self.poses.take(), "tanks": self.tanks.take(), "bullets": self.bullets.take(),
            "props": self.props.take(), "bodies": self.bodies.take(), "kits": self.kits.take(),
            "controls": self.controls.take(), "digests": self.digests.take()}
        self.begin(&world.state)
        return stretch

    cdef int begin(self, const kernel.State* world) except -1:
        self.commands, self.now = [], 0
        self.keep_controls(world)
        self.note_frame(world)

    cdef int note(self, str command, dict arguments) except -1:
        self.commands.append((self.now, command, arguments))

    cdef void keep_controls(self, const kernel.State* world) noexcept nogil:
        memcpy(self.left, world.controls, world.tank_pool.touched * sizeof(Control))
        self.ids_given = world.tank_pool.ids_given

    cdef void before_step(self, const kernel.State* world) noexcept nogil:
        # Adding a tank resets a slot's controls, so that even its old ones must be recorded again.
        cdef bint all_are_new = world.tank_pool.ids_given != self.ids_given
        cdef const Control* control
        cdef int32_t slot
        cdef Row row
        for slot in range(world.tank_pool.touched):
            control = &world.controls[slot]
            if all_are_new or memcmp(control, &self.left[slot], sizeof(Control)):
                row[:5] = [bits_of(control.throttle), bits_of(control.steer), bits_of(control.aim),
                           control.fire, control.lag_ticks]
                self.controls.add(self.now, slot, row)
        if self.now % world.tuning.snapshot_ticks == 0:  # as a snapshot is, after the mode's say
            self.note_frame(world)

    cdef void after_step(self, const kernel.State* world) noexcept nogil:
        cdef int32_t digest = digest_of(world)
        self.now += 1
        self.digests.add(self.now, 0, &digest)
        self.keep_controls(world)

    cdef void note_frame(self, const kernel.State* world) noexcept nogil:
        cdef int32_t slot
        for slot in range(world.tank_pool.touched):
            self.note_tank(world, slot)
            self.note_kit(world, world.tanks[slot].body.kit)
        for slot in range(world.bullet_pool.touched):
            self.note_bullet(&world.bullets[slot], slot)
            self.note_kit(world, world.bullets[slot].shot.kit)
        for slot in range(world.prop_pool.touched):
            self.note_prop(&world.props[slot], slot)
        for slot in range(world.disc_pool.touched):
            self.note_disc(&world.discs[slot], slot)

    cdef void note_kit(self, const kernel.State* world, int32_t number) noexcept nogil:
        """The levels' kits follow from the rules."""
        if number > LEVELS:
            self.kits.update(self.now, number, <const int32_t*>&world.kits[number])

    cdef void note_disc(self, const kernel.Disc* disc, int32_t slot) noexcept nogil:
        cdef Row row
        row[:9] = [disc.id, disc.life, seen_steps(disc.at.x), seen_steps(disc.at.y),
                   seen_steps(disc.radius), disc.hp, disc.look, disc.team,
                   disc.fixed * DISC_FIXED + disc.solid * DISC_SOLID]
        self.bodies.update(self.now, slot, row)

    cdef void note_tank(self, const kernel.State* world, int32_t slot) noexcept nogil:
        cdef const kernel.Tank* tank = &world.tanks[slot]
        cdef int32_t followed = kernel.followed_slot(world, slot)
        cdef uint32_t tick = world.tick
        cdef Row row
        row[:4] = [seen_steps(tank.body.at.x), seen_steps(tank.body.at.y),
                   angle_steps(tank.body.heading) >> POSE_ANGLE_SHIFT,
                   angle_steps(tank.body.turret) >> POSE_ANGLE_SHIFT]
        self.poses.update(self.now, slot, row)
        row[:16] = [tank.id, tank.life, tank.hp, tank.body.level, tank.body.size, tank.team,
                    tank.body.perks, tank.carried_look, tank.carried_team, tank.score, tank.kills,
                    tank.deaths, tank.killer_id,
                    tick + tank.respawn_ticks if tank.respawn_ticks and not tank.alive else 0,
                    tank.body.kit, 0 if followed == slot else 1 + followed]
        self.tanks.update(self.now, slot, row)

    cdef void note_bullet(self, const kernel.Bullet* bullet, int32_t slot) noexcept nogil:
        cdef const Shot* shot = &bullet.shot
        cdef Row row
        row[:11] = [bullet.id if bullet.linger_ticks else 0, bullet.owner.id,
                    seen_steps(shot.muzzle.x), seen_steps(shot.muzzle.y), angle_steps(shot.angle),
                    seen_steps(shot.reach), shot.born, shot.ending, shot.style, shot.legs, shot.kit]
        self.bullets.update(self.now, slot, row)

    cdef void note_prop(self, const kernel.Prop* prop, int32_t slot) noexcept nogil:
        cdef Row row
        row[:6] = [prop.id, prop.placing.x, prop.placing.y, prop.placing.angle, prop.placing.look,
                   prop.placing.team]
        self.props.update(self.now, slot, row)
