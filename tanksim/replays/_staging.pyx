"""Makes a world show one frame of a replay's tables, for playback.

The rows come from a file, so whatever could index or overflow is first put in range.
"""

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcmp

from tanksim.replays._capture import COLUMNS

cimport tanksim._kernel.sim.state as kernel
from tanksim._kernel.base.maths cimport Vec, along, clamp, step_angle, step_direction, ticks_after
from tanksim._kernel.base.tuning cimport (
    LARGEST_SIZE, LEVELS, MAX_KITS, SMALLEST_SIZE, Kit, is_sound_kit,
)
from tanksim._kernel.collision.sectors cimport empty_sectors, enter_sectors
from tanksim._kernel.collision.terrain cimport MAX_COORDINATE
from tanksim._kernel.net.baseline cimport seen_units
from tanksim._kernel.sim.body cimport set_heading
from tanksim._kernel.sim.discs cimport LARGEST_RADIUS, SMALLEST_RADIUS
from tanksim._kernel.sim.kits cimport define_kit
from tanksim._kernel.sim.looks cimport LOOKS, Placing, placed_at
from tanksim._kernel.sim.shots cimport BLAST, HIT_BULLET, Shot
from tanksim._world.state cimport WorldState
from tanksim.replays._cells cimport DISC_FIXED, DISC_SOLID, POSE_ANGLE_SHIFT, within

KIT_SLOTS = MAX_KITS


cdef inline float units(int32_t steps) noexcept nogil:
    return seen_units(within(steps, -8 * MAX_COORDINATE, 8 * MAX_COORDINATE))


cdef inline int32_t staged_kit(const kernel.State* world, int32_t number) noexcept nogil:
    return within(number, 1, world.kit_count - 1)


cdef void stage_kit(kernel.State* world, int32_t number, const int32_t* row) noexcept nogil:
    cdef const Kit* kit = <const Kit*>row if is_sound_kit(<const Kit*>row) else &world.kits[1]
    if number == world.kit_count or memcmp(kit, &world.kits[number], sizeof(Kit)):
        define_kit(world, number, kit[0])


cdef void stage_disc(kernel.State* world, int32_t slot, const int32_t* row) noexcept nogil:
    cdef kernel.Disc* disc = &world.discs[slot]
    disc.id, disc.life, disc.at = row[0], row[1], Vec(units(row[2]), units(row[3]))
    disc.radius, disc.hp = clamp(units(row[4]), SMALLEST_RADIUS, LARGEST_RADIUS), row[5]
    disc.look, disc.team = within(row[6], 1, LOOKS - 1), row[7]
    disc.fixed, disc.solid = row[8] & DISC_FIXED != 0, row[8] & DISC_SOLID != 0
    if disc.id:
        enter_sectors(&world.disc_sectors, slot, disc.at)


cdef void stage_tank(
    kernel.State* world, int32_t slot, const int32_t* pose, const int32_t* row
) noexcept nogil:
    cdef kernel.Tank* tank = &world.tanks[slot]
    tank.id, tank.life, tank.hp, tank.alive = row[0], row[1], row[2], <uint16_t>row[2] > 0
    tank.body.level, tank.body.kit = within(row[3], 1, LEVELS), staged_kit(world, row[14])
    # Version 1 of the format has the hull's level in place of its size.
    tank.body.size = (world.kits[max(row[4], 1)].size if row[4] <= LEVELS
                      else within(row[4], SMALLEST_SIZE, LARGEST_SIZE))
    tank.team, tank.body.perks = row[5], row[6]
    tank.carried_look, tank.carried_team = within(row[7], 0, LOOKS - 1), row[8]
    tank.score, tank.kills, tank.deaths, tank.killer_id = row[9], row[10], row[11], row[12]
    tank.respawn_ticks = within(ticks_after(row[13], world.tick), 0, 65535) if row[13] else 0
    tank.body.at = Vec(units(pose[0]), units(pose[1]))
    set_heading(&tank.body, <uint32_t>pose[2] << POSE_ANGLE_SHIFT)
    tank.body.turret = step_angle(<uint32_t>pose[3] << POSE_ANGLE_SHIFT)
    if tank.id:
        enter_sectors(&world.tank_sectors, slot, tank.body.at)


cdef void stage_watching(kernel.State* world, int32_t slot, const int32_t* row) noexcept nogil:
    """After all the tanks, as it needs the watched one's id."""
    cdef int32_t watched = within(row[15], 0, world.tank_pool.touched) - 1
    world.watched[slot] = kernel.ref_to(world, watched) if watched >= 0 else kernel.Ref(0, 0)


cdef void stage_bullet(kernel.State* world, int32_t slot, const int32_t* row) noexcept nogil:
    cdef kernel.Bullet* bullet = &world.bullets[slot]
    cdef int32_t age = within(ticks_after(world.tick, row[6]), 0, 1 << 20)
    bullet.id, bullet.owner.id = row[0], row[1]
    bullet.shot = Shot(Vec(units(row[2]), units(row[3])), step_direction(row[4]),
                       step_angle(row[4]), 0, units(row[5]), 0, world.tick - age,
                       within(row[7], 0, HIT_BULLET), within(row[8], 0, BLAST), row[9], 0,
                       staged_kit(world, row[10]))
    if bullet.id:
        enter_sectors(&world.bullet_sectors, slot, along(
            bullet.shot.muzzle, bullet.shot.forward,
            min(age * world.kits[bullet.shot.kit].bullet_stride, bullet.shot.reach)))


cdef void stage_prop(kernel.State* world, int32_t slot, const int32_t* row) noexcept nogil:
    cdef kernel.Prop* prop = &world.props[slot]
    prop.id = row[0]
    prop.placing = Placing(within(row[1], -MAX_COORDINATE, MAX_COORDINATE),
                           within(row[2], -MAX_COORDINATE, MAX_COORDINATE), row[3],
                           within(row[4], 1, LOOKS - 1), row[5], 0)
    if prop.id:
        enter_sectors(&world.prop_sectors, slot, placed_at(prop.placing))


cdef const int32_t[:, ::1] rows_of(dict frame, str name, int32_t slots):
    if len(frame[name]) > slots or frame[name].shape[1] != len(COLUMNS[name]):
        raise ValueError(f"the {name} do not fit the world")
    return frame[name]


def stage(WorldState world not None, uint32_t tick, dict frame not None):
    """Make a world show a frame: for each table, a row for each of the first slots.

    It must never be stepped again.
    """
    cdef kernel.State* state = &world.state
    cdef const int32_t[:, ::1] poses = rows_of(frame, "poses", state.tank_pool.capacity)
    cdef const int32_t[:, ::1] tanks = rows_of(frame, "tanks", state.tank_pool.capacity)
    cdef const int32_t[:, ::1] bullets = rows_of(frame, "bullets", state.bullet_pool.capacity)
    cdef const int32_t[:, ::1] props = rows_of(frame, "props", state.prop_pool.capacity)
    cdef const int32_t[:, ::1] bodies = rows_of(frame, "bodies", world.rules.max_bodies)
    cdef const int32_t[:, ::1] kits = rows_of(frame, "kits", MAX_KITS)
    cdef int32_t slot
    if len(poses) != len(tanks):
        raise ValueError("the poses do not fit the tanks")
    world._claim()
    world._make_room_for_kits()
    world._make_room_for_bodies()
    state.tick, state.disc_pool.touched = tick, bodies.shape[0]
    state.tank_pool.touched, state.prop_pool.touched = tanks.shape[0], props.shape[0]
    empty_sectors(&state.tank_sectors)
    empty_sectors(&state.bullet_sectors)
    empty_sectors(&state.prop_sectors)
    empty_sectors(&state.disc_sectors)
    for slot in range(LEVELS + 1, kits.shape[0]):
        stage_kit(state, slot, &kits[slot, 0])
    for slot in range(bodies.shape[0]):
        stage_disc(state, slot, &bodies[slot, 0])
    for slot in range(tanks.shape[0]):
        stage_tank(state, slot, &poses[slot, 0], &tanks[slot, 0])
    for slot in range(tanks.shape[0]):
        stage_watching(state, slot, &tanks[slot, 0])
    for slot in range(bullets.shape[0]):
        stage_bullet(state, slot, &bullets[slot, 0])
    for slot in range(props.shape[0]):
        stage_prop(state, slot, &props[slot, 0])
