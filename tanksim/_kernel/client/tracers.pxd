# The bullets that a client draws. They have the same interpolation delay as the other tanks, which
# is where lag compensation judges them. An own shot is predicted, until the server's takes over.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.base.maths cimport (
    TURN, Vec, along, angle_steps, direction, signed_bits, ticks_after,
)
from tanksim._kernel.base.tuning cimport BARREL_LENGTH, HULL_LENGTH, HULL_WIDTH, Kit, Tuning
from tanksim._kernel.client.render_state cimport (
    EXPLOSION, MAX_TRACERS, MUZZLE_FLASH, TANK_IMPACT, WALL_IMPACT, DrawnBullet, DrawnDisc,
    DrawnTank, Effect, RenderState, add_effect, show_effect,
)
from tanksim._kernel.collision.geometry cimport (
    Bounds, Quad, around, bounds_hold, circle_entry, ray_entry, rectangle,
)
from tanksim._kernel.net.baseline cimport Baseline, SeenBullet, seen_shot
from tanksim._kernel.sim.shots cimport BLAST, HIT_TANK, HIT_WALL, SPENT, Shot
from tanksim._kernel.sim.state cimport are_allies

cdef struct Tracer:
    Shot shot
    uint32_t arrival  # in the baseline; 0 for an own shot that the server has not yet told of
    uint32_t fired_tick  # of such a shot
    float head_start  # ticks. An own shot does not wait for interpolation to reach its birth.
    float flown  # as last drawn
    bint mine
    bint shown
    bint ended

cdef struct Tracers:
    int32_t count
    uint32_t arrivals  # the baseline's count when it was last read
    Tracer all[<int>MAX_TRACERS]


cdef inline Tracer* new_tracer(Tracers* tracers, Shot shot, bint mine) noexcept nogil:
    """When there is no room, the newest is replaced."""
    tracers.count = min(tracers.count + 1, <int32_t>MAX_TRACERS)
    tracers.all[tracers.count - 1] = Tracer(shot, 0, 0, 0, -BARREL_LENGTH, mine, False, False)
    return &tracers.all[tracers.count - 1]


cdef inline void add_own_tracer(Tracers* tracers, uint32_t tick, Shot shot) noexcept nogil:
    new_tracer(tracers, shot, True).fired_tick = tick


cdef inline Tracer* predicted_tracer(
    Tracers* tracers, const SeenBullet* seen, const Kit* kit
) noexcept nogil:
    """The own shot that the server has now told of. Among pellets, the nearest in direction."""
    cdef int32_t slack = kit.reload_ticks // 2, i, gap, least = TURN
    cdef Tracer* nearest = NULL
    cdef Tracer* tracer
    for i in range(tracers.count):
        tracer = &tracers.all[i]
        if not tracer.arrival and -slack <= ticks_after(seen.born, tracer.shot.born) <= slack:
            gap = signed_bits(seen.angle_steps - angle_steps(tracer.shot.angle), 16)
            gap = max(gap, -gap) if kit.pellets > 1 else 0
            if gap < least:
                nearest, least = tracer, gap
    return nearest


cdef inline Tracer* tracer_for(
    Tracers* tracers, const SeenBullet* seen, const Kit* kit
) noexcept nogil:
    cdef Tracer* tracer = NULL
    cdef int32_t i
    if ticks_after(seen.arrival, tracers.arrivals) > 0:
        if seen.mine and not seen.continued:
            tracer = predicted_tracer(tracers, seen, kit)
        return tracer if tracer else new_tracer(tracers, seen_shot(seen), seen.mine)
    for i in range(tracers.count):
        if tracers.all[i].arrival == seen.arrival:
            return &tracers.all[i]
    return NULL


cdef inline bint is_over(const Tracer* tracer, const Baseline* baseline) noexcept nogil:
    cdef const Tuning* tuning = &baseline.tuning
    if not tracer.arrival:  # the server never fired it
        return ticks_after(baseline.tick, tracer.fired_tick) > 2 * tuning.snapshot_ticks
    # The second test is for a client that is not drawing.
    return tracer.ended or ((ticks_after(baseline.tick, tracer.shot.born) - tuning.tick_rate // 2)
                            * baseline.kits[tracer.shot.kit].bullet_stride > tracer.shot.reach)


cdef inline void update_tracers(Tracers* tracers, const Baseline* baseline) noexcept nogil:
    cdef Tracer* tracer
    cdef int32_t i, kept = 0
    for i in range(baseline.bullet_count):
        tracer = tracer_for(tracers, &baseline.bullets[i], &baseline.kits[baseline.bullets[i].kit])
        if tracer:
            tracer.shot = seen_shot(&baseline.bullets[i])
            tracer.arrival = baseline.bullets[i].arrival
    tracers.arrivals = baseline.arrivals
    for i in range(tracers.count):
        if not is_over(&tracers.all[i], baseline):
            tracers.all[kept] = tracers.all[i]
            kept += 1
    tracers.count = kept


cdef inline void foresee_hit(Tracer* tracer, const RenderState* render, float flown) noexcept nogil:
    """Stop an own shot at a tank or a disc on screen, as the server is about to."""
    cdef Shot* shot = &tracer.shot
    cdef Vec start = along(shot.muzzle, shot.forward, tracer.flown)
    cdef const DrawnTank* tank
    cdef const DrawnDisc* disc
    cdef float distance
    cdef Quad quad
    cdef int i
    for i in range(1, <int>render.summary.tank_count):
        tank = &render.tanks[i]
        if tank.hp and not are_allies(<int>render.tanks[0].team, <int>tank.team):
            distance = tracer.flown + ray_entry(
                rectangle(&quad, Vec(tank.x, tank.y), direction(tank.heading),
                          Vec(HULL_LENGTH // 2 * tank.scale, HULL_WIDTH // 2 * tank.scale)),
                start, shot.forward, flown - tracer.flown)
            if distance < shot.reach:
                shot.reach, shot.ending = distance, HIT_TANK
    for i in range(<int>render.summary.body_count):
        disc = &render.discs[i]
        distance = tracer.flown + circle_entry(Vec(disc.x, disc.y), disc.radius, start,
                                               shot.forward, flown - tracer.flown)
        if disc.stops_bullets and distance < shot.reach:
            shot.reach, shot.ending = distance, HIT_TANK


cdef inline bint has_flashed(const RenderState* render, const Shot* shot) noexcept nogil:
    """Whether this frame has a flash so near that it may be from the same gun."""
    cdef Bounds near = around(shot.muzzle, BARREL_LENGTH, BARREL_LENGTH)
    cdef const Effect* effect
    cdef int i
    for i in range(<int>render.summary.effect_count):
        effect = &render.effects[i]
        if effect.kind == <int>MUZZLE_FLASH and bounds_hold(near, Vec(effect.x, effect.y)):
            return True
    return False


cdef inline void draw_blast(Tracer* tracer, RenderState* render, float age) noexcept nogil:
    cdef const Shot* shot = &tracer.shot
    tracer.ended = age >= 0
    if tracer.ended:
        show_effect(render, Effect(<int>EXPLOSION, shot.muzzle.x, shot.muzzle.y, 0, 0,
                                   shot.reach))


cdef inline void draw_tracer(
    Tracer* tracer, RenderState* render, const Kit* kit, const Tuning* tuning, float age
) noexcept nogil:
    cdef Shot* shot = &tracer.shot
    if not tracer.shown:
        if age < 0 and (shot.legs or not tracer.mine):
            return
        tracer.shown, tracer.head_start = True, max(-age, <float>0)
        # An older one is only entering the view.
        if age <= tuning.max_lag_ticks + tuning.snapshot_ticks and not shot.legs and not (
                kit.pellets > 1 and has_flashed(render, shot)):
            add_effect(render, MUZZLE_FLASH, shot.muzzle, shot.angle, tracer.mine)
    cdef float flown = max((age + tracer.head_start) * kit.bullet_stride, tracer.flown)
    if not tracer.arrival:
        foresee_hit(tracer, render, flown)
    tracer.flown, tracer.ended = flown, flown >= shot.reach
    cdef Vec at = along(shot.muzzle, shot.forward, min(flown, shot.reach))
    if not tracer.ended:
        render.bullets[<int>render.summary.bullet_count] = DrawnBullet(
            at.x, at.y, shot.angle, flown, shot.style, tracer.mine, kit.damage, kit.pellets,
            kit.blast_radius)
        render.summary.bullet_count += 1
    elif shot.ending != SPENT:
        add_effect(render, WALL_IMPACT if shot.ending == HIT_WALL else TANK_IMPACT, at,
                   shot.angle, tracer.mine)


cdef inline void draw_tracers(
    Tracers* tracers, RenderState* render, const Baseline* baseline, float ticks_behind
) noexcept nogil:
    """After the tanks. `ticks_behind` is how far the render state is behind the newest snapshot."""
    cdef Tracer* tracer
    cdef float age
    cdef int32_t i
    for i in range(tracers.count):
        tracer = &tracers.all[i]
        age = ticks_after(baseline.tick, tracer.shot.born) - ticks_behind
        if tracer.ended:
            continue
        if tracer.shot.style == BLAST:
            draw_blast(tracer, render, age)
        else:
            draw_tracer(tracer, render, &baseline.kits[tracer.shot.kit], &baseline.tuning, age)
