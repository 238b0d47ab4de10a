# Lag compensation: a shot is judged against the world that its shooter saw.
#
# A client draws the other tanks in the past, by its latency and its interpolation delay. Each input
# says by how many ticks, and the rule max_lag_seconds caps that claim. The server keeps a ring of
# every tank's recent poses. A lagged shot is born that many ticks ago, and `fire_gun` flies it up
# to the present at once, meeting each tank where it was on each of those ticks.
#
# Only a tank's position and heading are rewound. Walls, discs and sizes are those of the present.

from libc.stdint cimport int32_t, uint16_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, angle_steps, step_direction
from tanksim._kernel.base.tuning cimport Tuning
from tanksim._kernel.sim.body cimport Control
from tanksim._kernel.sim.movement cimport SHOVE_SPEED
from tanksim._kernel.sim.state cimport Extremes, Pose, State, Tank


cdef inline int32_t allowed_lag(Control control, const Tuning* tuning) noexcept nogil:
    return min(<int32_t>control.lag_ticks, tuning.max_lag_ticks)


cdef inline Pose* poses_at(const State* world, uint32_t tick) noexcept nogil:
    """The row of the pose history for a tick, by tank slot."""
    return world.history + <size_t>(tick & world.history_ticks - 1) * world.tank_pool.capacity


cdef inline void record_poses(State* world) noexcept nogil:
    cdef Pose* poses = poses_at(world, world.tick)
    cdef const Tank* tank
    cdef int32_t slot
    for slot in world.tank_pool.slots[:world.tank_pool.count]:
        tank = &world.tanks[slot]
        poses[slot] = Pose(tank.body.at, <uint16_t>angle_steps(tank.body.heading), tank.life)


cdef inline bint rewind_tank(
    const State* world, int32_t slot, int32_t ticks_ago, Vec* at, Vec* forward
) noexcept nogil:
    """Set where a tank was and how it faced. False if its present life had not begun."""
    cdef Pose then = poses_at(world, world.tick - ticks_ago)[slot]
    if then.life != world.tanks[slot].life:
        return False
    at[0], forward[0] = then.at, step_direction(then.heading_steps)
    return True


cdef inline float rewind_margin(const State* world, int32_t ticks_ago) noexcept nogil:
    """How far a tank can have moved since: by driving, being shoved and turning against a wall.

    The broad phase holds present positions, so a search for past ones is wider by this much.
    """
    cdef const Extremes* most = &world.extremes
    return ((most.speed + SHOVE_SPEED) * world.tuning.tick_seconds
            + most.hull_turn * most.hull_radius) * ticks_ago
