# How tanks move. The server's step and the client's prediction both run this.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport (
    Vec, along, angle_steps, at_most, between, clamp, dot, length, scaled, signed_bits, snap,
    step_angle, step_direction,
)
from tanksim._kernel.base.simd cimport BATCH, Floats, Integers
from tanksim._kernel.base.tuning cimport HULL_WIDTH, Tuning, fastest, half_hull, top_speed
from tanksim._kernel.collision.depenetration cimport (
    Hulls, depth_in_walls, depth_of, hull_at, hull_forward, hull_half, push_out, set_hull,
    snap_position, wall_slack,
)
from tanksim._kernel.collision.geometry cimport (
    Overlap, Polygon, Quad, bounds_meet, overlap, rectangle, rectangle_bounds,
)
from tanksim._kernel.collision.terrain cimport WALL_REACH, Terrain
from tanksim._kernel.sim.body cimport (
    FROZEN, SPEED, Body, Control, clean_aim, clean_axis, count_down, has_perk,
)

cdef enum:
    VELOCITY_STEPS = 16  # a unit a second. As with positions, a snapshot carries them exactly.
    # A hull is HULL_WIDTH across at its narrowest. If it is clear of the walls before and after
    # a shorter move than that, it has crossed none.
    LONGEST_MOVE = HULL_WIDTH * 3 // 4
    STRIDE = 12  # longer moves are made in pieces of this length
    MAX_STRIDES = 64
    SHOVE_SPEED = 300  # units a second at which tanks can push one another apart

# Bodies that drive together, laid out by field so that the compiler can vectorise the arithmetic.
cdef struct MoveBatch:
    int32_t count
    Body* bodies[<int>BATCH]
    Floats throttle
    Floats steer
    Floats aim
    Floats vx
    Floats vy
    Floats forward_x
    Floats forward_y
    Floats turret
    Floats push_x  # what the walls have done to the move
    Floats push_y
    Floats top_speed
    Integers turn  # in each stride


cdef inline Polygon hull_shape(Quad* quad, const Body* body, const Tuning* tuning) noexcept nogil:
    return rectangle(quad, body.at, body.forward, half_hull(tuning, body.hull_level))


cdef inline bint is_in_wall(
    const Body* body, const Tuning* tuning, const Terrain* terrain
) noexcept nogil:
    return depth_in_walls(terrain, body.at, body.forward,
                          half_hull(tuning, body.hull_level)) > 2 * wall_slack()


cdef inline void propose(
    Hulls* hulls, int32_t i, Vec at, float heading, Vec half, Vec move, int32_t turn
) noexcept nogil:
    set_hull(hulls, i, snap_position(along(at, move, 1)),
             step_direction(angle_steps(heading) + turn), half)


cdef inline bint take_pose(Body* body, const Hulls* hulls, int32_t i, int32_t turn) noexcept nogil:
    """Accept a proposed hull that has been pushed out, or refuse it. No pose changes but here."""
    cdef Vec move = between(body.at, hull_at(hulls, i))
    if not (depth_of(hulls, i) <= wall_slack() and dot(move, move) <= LONGEST_MOVE * LONGEST_MOVE):
        return False
    body.at, body.forward = hull_at(hulls, i), hull_forward(hulls, i)
    body.heading = step_angle(angle_steps(body.heading) + turn)
    return True


cdef inline bint try_move(
    Body* body, const Terrain* terrain, Vec half, Vec move, int32_t turn
) noexcept nogil:
    cdef Hulls hulls
    propose(&hulls, 0, body.at, body.heading, half, move, turn)
    push_out(terrain, &hulls, 1)
    return take_pose(body, &hulls, 0, turn)


cdef inline Vec snap_velocity(Vec velocity) noexcept nogil:
    return Vec(snap(velocity.x, VELOCITY_STEPS), snap(velocity.y, VELOCITY_STEPS))


cdef inline Vec absorbed(Vec velocity, const Tuning* tuning, Vec push) noexcept nogil:
    """Less the speed that `push` cancelled. A push never adds speed, so nothing bounces."""
    cdef float against = -dot(velocity, push) / (dot(push, push) + <float>1e-9)
    return snap_velocity(along(velocity, push, clamp(against, 0, tuning.tick_rate)))


cdef inline Vec accelerated(
    Vec velocity, const Tuning* tuning, Vec forward, float throttle, float speed
) noexcept nogil:
    cdef float share = min(throttle, <float>0) * tuning.reverse_share + max(throttle, <float>0)
    cdef Vec wanted = scaled(forward, share * speed)
    cdef Vec change = at_most(between(velocity, wanted), tuning.speed_change)
    return snap_velocity(along(velocity, change, 1))


cdef inline float turned_turret(float turret, const Tuning* tuning, float aim) noexcept nogil:
    cdef int32_t now = angle_steps(turret), most = angle_steps(tuning.turret_turn)
    return step_angle(now + min(max(signed_bits(angle_steps(aim) - now, 16), -most), most))


cdef inline void grow_hull(Body* body, const Tuning* tuning, const Terrain* terrain) noexcept nogil:
    if try_move(body, terrain, half_hull(tuning, body.level), Vec(0, 0), 0):
        body.hull_level = body.level


cdef inline int32_t strides_for(float distance) noexcept nogil:
    return 1 + <int32_t>clamp(distance / STRIDE, 0, MAX_STRIDES)


cdef inline void add_to_batch(
    MoveBatch* batch, Body* body, Control control, const Tuning* tuning
) noexcept nogil:
    cdef int32_t i = batch.count
    batch.count += 1
    batch.bodies[i] = body
    batch.vx[i], batch.vy[i], batch.turret[i] = body.velocity.x, body.velocity.y, body.turret
    batch.forward_x[i], batch.forward_y[i] = body.forward.x, body.forward.y
    batch.throttle[i], batch.steer[i] = control.throttle, control.steer
    batch.aim[i] = clean_aim(control.aim, body.turret)
    batch.top_speed[i] = top_speed(tuning, body.level)
    if has_perk(body, SPEED):
        batch.top_speed[i] *= 1 + tuning.speed_boost
    if has_perk(body, FROZEN):
        batch.throttle[i] = batch.steer[i] = 0


cdef inline void obey_controls(MoveBatch* batch, Tuning tuning, int32_t strides) noexcept nogil:
    cdef Vec velocity
    cdef int32_t i
    for i in range(batch.count):
        velocity = accelerated(Vec(batch.vx[i], batch.vy[i]), &tuning,
                               Vec(batch.forward_x[i], batch.forward_y[i]),
                               clean_axis(batch.throttle[i]), batch.top_speed[i])
        batch.vx[i], batch.vy[i] = velocity.x, velocity.y
        batch.turret[i] = turned_turret(batch.turret[i], &tuning, batch.aim[i])
        batch.turn[i] = angle_steps(clean_axis(batch.steer[i]) * (tuning.hull_turn / strides))
        batch.push_x[i] = batch.push_y[i] = 0


cdef inline void stride(
    MoveBatch* batch, Tuning tuning, const Terrain* terrain, float seconds
) noexcept nogil:
    cdef Floats x, y, heading
    cdef Integers hull_level
    cdef Hulls hulls
    cdef Body* body
    cdef Vec move
    cdef int32_t i
    for i in range(batch.count):
        body = batch.bodies[i]
        x[i], y[i], heading[i], hull_level[i] = body.at.x, body.at.y, body.heading, body.hull_level
    for i in range(batch.count):
        propose(&hulls, i, Vec(x[i], y[i]), heading[i], half_hull(&tuning, hull_level[i]),
                Vec(batch.vx[i] * seconds, batch.vy[i] * seconds), batch.turn[i])
        x[i], y[i] = hulls.x[i], hulls.y[i]
    push_out(terrain, &hulls, batch.count)
    for i in range(batch.count):
        body = batch.bodies[i]
        if not take_pose(body, &hulls, i, batch.turn[i]) and batch.turn[i]:
            # Wedged. One half of the motion may still be possible.
            move = Vec(batch.vx[i] * seconds, batch.vy[i] * seconds)
            if not try_move(body, terrain, hull_half(&hulls, i), move, 0):
                try_move(body, terrain, hull_half(&hulls, i), Vec(0, 0), batch.turn[i])
        batch.push_x[i] += body.at.x - x[i]
        batch.push_y[i] += body.at.y - y[i]


cdef inline void absorb_pushes(MoveBatch* batch, Tuning tuning) noexcept nogil:
    cdef Vec velocity
    cdef int32_t i
    for i in range(batch.count):
        velocity = absorbed(Vec(batch.vx[i], batch.vy[i]), &tuning,
                            Vec(batch.push_x[i], batch.push_y[i]))
        batch.vx[i], batch.vy[i] = velocity.x, velocity.y


cdef inline void drive(
    MoveBatch* batch, const Tuning* tuning, const Terrain* terrain
) noexcept nogil:
    """One tick of living tanks, among the walls."""
    cdef int32_t i, strides = strides_for(fastest(tuning) * tuning.tick_seconds
                                          + tuning.hull_turn * WALL_REACH)
    cdef Body* body
    obey_controls(batch, tuning[0], strides)
    for _ in range(strides):
        stride(batch, tuning[0], terrain, tuning.tick_seconds / strides)
    absorb_pushes(batch, tuning[0])
    for i in range(batch.count):
        body = batch.bodies[i]
        body.velocity, body.turret = Vec(batch.vx[i], batch.vy[i]), batch.turret[i]
        count_down(body)
        if body.hull_level != body.level:
            grow_hull(body, tuning, terrain)


cdef inline Vec contact_push(
    const Body* body, const Body* other, const Tuning* tuning
) noexcept nogil:
    """This tank's half of the move that parts it from another."""
    cdef Quad own_quad, other_quad
    if not bounds_meet(rectangle_bounds(body.at, body.forward, half_hull(tuning, body.hull_level)),
                       rectangle_bounds(other.at, other.forward,
                                        half_hull(tuning, other.hull_level))):
        return Vec(0, 0)
    cdef Overlap found = overlap(hull_shape(&own_quad, body, tuning),
                                 hull_shape(&other_quad, other, tuning))
    return scaled(found.normal, found.depth / 2 if found.depth > wall_slack() else 0)


cdef inline void shove(
    Body* body, const Tuning* tuning, const Terrain* terrain, Vec push
) noexcept nogil:
    """Yield to the summed pushes of other tanks, as far as the walls allow."""
    if not dot(push, push) > 0:
        return
    push = at_most(push, SHOVE_SPEED * tuning.tick_seconds)
    cdef int32_t strides = strides_for(length(push))
    for _ in range(strides):
        try_move(body, terrain, half_hull(tuning, body.hull_level),
                 scaled(push, <float>1 / strides), 0)
    body.velocity = absorbed(body.velocity, tuning, push)
