# How tanks move. The server's step and the client's prediction both run this.

from libc.stdint cimport int32_t

from tanksim._kernel.base.maths cimport (
    Vec, along, angle_steps, at_most, between, clamp, dot, length, scaled, signed_bits, snap,
    step_angle, step_direction,
)
from tanksim._kernel.base.simd cimport BATCH, Floats, Integers
from tanksim._kernel.base.tuning cimport (
    HULL_WIDTH, MAX_STRIDES, Kit, Tuning, fastest, half_hull, hull_radius,
)
from tanksim._kernel.collision.depenetration cimport (
    Hulls, depth_in_walls, depth_of, hull_at, hull_forward, hull_half, push_out, set_hull,
    snap_position, wall_slack,
)
from tanksim._kernel.collision.geometry cimport (
    Overlap, Polygon, Quad, bounds_meet, circle_overlap, overlap, rectangle, rectangle_bounds,
)
from tanksim._kernel.collision.terrain cimport WALL_REACH, Terrain
from tanksim._kernel.sim.body cimport (
    FROZEN, SPEED, Body, Control, clean_aim, clean_axis, count_down, has_perk,
)

cdef enum:
    VELOCITY_STEPS = 16  # a unit a second. As with positions, a snapshot carries them exactly.
    SAFE_MOVE = HULL_WIDTH * 3 // 8  # for even the smallest hull: see `take_pose`
    STRIDE = 12  # longer moves are made in pieces of this length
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
    Floats hull_turn
    Integers full_size
    Integers turn  # in each stride


cdef inline Polygon hull_shape(Quad* quad, const Body* body) noexcept nogil:
    return rectangle(quad, body.at, body.forward, half_hull(body.size))


cdef inline bint is_in_wall(const Body* body, const Terrain* terrain) noexcept nogil:
    return depth_in_walls(terrain, body.at, body.forward, half_hull(body.size)) > 2 * wall_slack()


cdef inline void propose(
    Hulls* hulls, int32_t i, Vec at, float heading, Vec half, Vec move, int32_t turn
) noexcept nogil:
    set_hull(hulls, i, snap_position(along(at, move, 1)),
             step_direction(angle_steps(heading) + turn), half)


cdef inline bint take_pose(Body* body, const Hulls* hulls, int32_t i, int32_t turn) noexcept nogil:
    """Accept a proposed hull that has been pushed out, or refuse it. No pose changes but here.

    A hull holds a circle of its half width. If both hulls are clear of the walls and their circles
    overlap, no wall lies between their pivots, so the tank has crossed none.
    """
    cdef Vec move = between(body.at, hull_at(hulls, i))
    cdef float longest = SAFE_MOVE
    if dot(move, move) > longest * longest:
        longest = <float>0.75 * (half_hull(body.size).y + hulls.half_width[i])
    if not (depth_of(hulls, i) <= wall_slack() and dot(move, move) <= longest * longest):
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


cdef inline void resize_hull(Body* body, int32_t size, const Terrain* terrain) noexcept nogil:
    if size < body.size or try_move(body, terrain, half_hull(size), Vec(0, 0), 0):
        body.size = size


cdef inline int32_t strides_for(float distance) noexcept nogil:
    return 1 + <int32_t>clamp(distance / STRIDE, 0, MAX_STRIDES)


cdef inline int32_t strides_of(const Kit* kit, const Tuning* tuning) noexcept nogil:
    return strides_for(fastest(kit, tuning) * tuning.tick_seconds
                       + kit.hull_turn * max(hull_radius(kit.size), <float>WALL_REACH))


cdef inline void add_to_batch(
    MoveBatch* batch, Body* body, const Kit* kit, Control control, const Tuning* tuning
) noexcept nogil:
    cdef int32_t i = batch.count
    batch.count += 1
    batch.bodies[i] = body
    batch.vx[i], batch.vy[i], batch.turret[i] = body.velocity.x, body.velocity.y, body.turret
    batch.forward_x[i], batch.forward_y[i] = body.forward.x, body.forward.y
    batch.throttle[i], batch.steer[i] = control.throttle, control.steer
    batch.aim[i] = clean_aim(control.aim, body.turret)
    batch.top_speed[i], batch.hull_turn[i], batch.full_size[i] = kit.speed, kit.hull_turn, kit.size
    if has_perk(body, SPEED):
        batch.top_speed[i] *= 1 + tuning.speed_boost
    if has_perk(body, FROZEN):
        batch.throttle[i] = batch.steer[i] = 0


cdef inline void obey_controls(MoveBatch* batch, Tuning tuning, int32_t strides) noexcept nogil:
    cdef float share = <float>1 / strides
    cdef Vec velocity
    cdef int32_t i
    for i in range(batch.count):
        velocity = accelerated(Vec(batch.vx[i], batch.vy[i]), &tuning,
                               Vec(batch.forward_x[i], batch.forward_y[i]),
                               clean_axis(batch.throttle[i]), batch.top_speed[i])
        batch.vx[i], batch.vy[i] = velocity.x, velocity.y
        batch.turret[i] = turned_turret(batch.turret[i], &tuning, batch.aim[i])
        batch.turn[i] = angle_steps(clean_axis(batch.steer[i]) * (batch.hull_turn[i] * share))
        batch.push_x[i] = batch.push_y[i] = 0


cdef inline void stride(MoveBatch* batch, const Terrain* terrain, float seconds) noexcept nogil:
    cdef Floats x, y, heading
    cdef Integers size
    cdef Hulls hulls
    cdef Body* body
    cdef Vec move
    cdef int32_t i
    for i in range(batch.count):
        body = batch.bodies[i]
        x[i], y[i], heading[i], size[i] = body.at.x, body.at.y, body.heading, body.size
    for i in range(batch.count):
        propose(&hulls, i, Vec(x[i], y[i]), heading[i], half_hull(size[i]),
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
    MoveBatch* batch, int32_t strides, const Tuning* tuning, const Terrain* terrain
) noexcept nogil:
    """One tick of living tanks among the walls. Their kits all have this number of strides."""
    cdef int32_t i
    cdef Body* body
    obey_controls(batch, tuning[0], strides)
    for _ in range(strides):
        stride(batch, terrain, tuning.tick_seconds / strides)
    absorb_pushes(batch, tuning[0])
    for i in range(batch.count):
        body = batch.bodies[i]
        body.velocity, body.turret = Vec(batch.vx[i], batch.vy[i]), batch.turret[i]
        count_down(body)
        if body.size != batch.full_size[i]:
            resize_hull(body, batch.full_size[i], terrain)


cdef inline Vec contact_push(const Body* body, const Body* other) noexcept nogil:
    """This tank's half of the move that parts it from another."""
    cdef Quad own_quad, other_quad
    if not bounds_meet(rectangle_bounds(body.at, body.forward, half_hull(body.size)),
                       rectangle_bounds(other.at, other.forward, half_hull(other.size))):
        return Vec(0, 0)
    cdef Overlap found = overlap(hull_shape(&own_quad, body), hull_shape(&other_quad, other))
    return scaled(found.normal, found.depth / 2 if found.depth > wall_slack() else 0)


cdef inline void shove(
    Body* body, const Tuning* tuning, const Terrain* terrain, Vec push, float most_speed
) noexcept nogil:
    """Yield to a push, as far as the walls allow."""
    if not dot(push, push) > 0:
        return
    push = at_most(push, most_speed * tuning.tick_seconds)
    cdef int32_t strides = strides_for(length(push))
    for _ in range(strides):
        try_move(body, terrain, half_hull(body.size), scaled(push, <float>1 / strides), 0)
    body.velocity = absorbed(body.velocity, tuning, push)


cdef inline Overlap circle_in_hull(const Body* body, Vec centre, float radius) noexcept nogil:
    cdef Quad quad
    return circle_overlap(centre, radius, hull_shape(&quad, body))


cdef inline void yield_to_circle(
    Body* body, const Kit* kit, const Tuning* tuning, const Terrain* terrain, Vec centre,
    float radius,
) noexcept nogil:
    """Back out of a disc that does not give way, faster than the tank can drive into it."""
    cdef Overlap found = circle_in_hull(body, centre, radius)
    if found.depth > wall_slack():
        shove(body, tuning, terrain, scaled(found.normal, -found.depth),
              fastest(kit, tuning) + SHOVE_SPEED)
