# Client-side prediction and server reconciliation. The own tank runs ahead of the server, with the
# server's own movement code. When a snapshot disagrees, the tank is reset to it, the inputs since
# are replayed, and the visible error is smoothed away.

from libc.stdint cimport int32_t, uint32_t

from tanksim._kernel.base.maths cimport Vec, along, between, length, ticks_after, wrap_angle
from tanksim._kernel.base.tuning cimport Kit, Tuning, hull_radius
from tanksim._kernel.client.input_history cimport InputHistory, control_at
from tanksim._kernel.client.render_state cimport blend
from tanksim._kernel.client.tracers cimport Tracers, add_own_tracer
from tanksim._kernel.collision.geometry cimport around, bounds_hold
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.net.baseline cimport (
    OWN_ID, OWN_LIFE, Baseline, SeenDisc, disc_place, other_body, own_body, own_status, seen_units,
    snapshot_seconds,
)
from tanksim._kernel.sim.body cimport Body, Control, pull_trigger, shortest_reload
from tanksim._kernel.sim.lag_compensation cimport allowed_lag
from tanksim._kernel.sim.movement cimport (
    SHOVE_SPEED, MoveBatch, add_to_batch, contact_push, drive, shove, yield_to_circle,
)
from tanksim._kernel.sim.shots cimport Gun, aim_shot, gun_of

cdef enum:
    PREDICTED_TICKS = 256  # over a second's worth, which is as far ahead as prediction goes
    MAX_NEIGHBOURS = 16
    NEIGHBOUR_DISTANCE = 320
    LARGEST_FADE = 200  # units; a larger error is not hidden

cdef struct Prediction:
    const Terrain* terrain
    const Baseline* baseline
    const InputHistory* history
    uint32_t tick  # the latest predicted
    uint32_t fired_tick  # shots up to here have been shown, so a replay does not show them again
    int32_t id
    int32_t life
    uint32_t corrections
    Body bodies[<int>PREDICTED_TICKS]
    Body neighbours[<int>MAX_NEIGHBOURS]  # as of the newest snapshot
    int32_t neighbour_count
    # What was drawn minus what is now predicted, at the moment of the last correction.
    Vec error
    float heading_error
    double error_seconds


cdef inline Body* body_at(Prediction* prediction, uint32_t tick) noexcept nogil:
    return &prediction.bodies[tick % PREDICTED_TICKS]


cdef inline Vec neighbours_push(
    const Prediction* prediction, const Body* body, uint32_t tick
) noexcept nogil:
    """Other tanks are taken to drive on as they were, for a quarter of a second at most."""
    cdef const Baseline* baseline = prediction.baseline
    cdef float seconds = min(ticks_after(tick, baseline.tick) * baseline.tuning.tick_seconds, 0.25)
    cdef Vec push = Vec(0, 0)
    cdef Body other
    for other in prediction.neighbours[:prediction.neighbour_count]:
        other.at = along(other.at, other.velocity, seconds)
        push = along(push, contact_push(body, &other), 1)
    return push


cdef inline void yield_to_fixed_discs(const Prediction* prediction, Body* body) noexcept nogil:
    cdef const Baseline* baseline = prediction.baseline
    cdef const SeenDisc* disc
    cdef float reach
    cdef int32_t i
    for i in range(baseline.disc_count):
        disc = &baseline.discs[i]
        reach = seen_units(disc.radius) + hull_radius(body.size)
        if (disc.fixed and disc.solid
                and bounds_hold(around(body.at, reach, reach), disc_place(disc))):
            yield_to_circle(body, &baseline.kits[body.kit], &baseline.tuning, prediction.terrain,
                            disc_place(disc), seen_units(disc.radius))


cdef inline bint predict_tick(
    const Prediction* prediction, Body* body, Control control, uint32_t tick
) noexcept nogil:
    """The own tank's part of a server tick, in the same order. Returns whether it fires."""
    cdef const Baseline* baseline = prediction.baseline
    if not own_status(baseline).hp:
        return False
    cdef const Kit* kit = &baseline.kits[body.kit]
    cdef MoveBatch batch
    batch.count = 0
    add_to_batch(&batch, body, kit, control, &baseline.tuning)
    drive(&batch, kit.strides, &baseline.tuning, prediction.terrain)
    shove(body, &baseline.tuning, prediction.terrain, neighbours_push(prediction, body, tick),
          SHOVE_SPEED)
    yield_to_fixed_discs(prediction, body)
    return pull_trigger(body, kit, &baseline.tuning, control)


cdef inline void show_shot(
    Prediction* prediction, const Body* body, Control control, Tracers* tracers
) noexcept nogil:
    cdef const Tuning* tuning = &prediction.baseline.tuning
    cdef const Kit* kit = &prediction.baseline.kits[body.kit]
    cdef uint32_t born = prediction.tick - allowed_lag(control, tuning)
    cdef Gun gun = gun_of(body, tuning)
    cdef int32_t pellet
    # A replay may move a shot by a tick or two. It is still the same shot.
    prediction.fired_tick = prediction.tick + shortest_reload(kit, tuning) // 2
    for pellet in range(kit.pellets):
        add_own_tracer(tracers, prediction.tick,
                       aim_shot(&gun, pellet, kit, tuning, prediction.terrain, born))


cdef inline void predict_to(Prediction* prediction, uint32_t tick, Tracers* tracers) noexcept nogil:
    cdef Control control
    cdef Body body
    while ticks_after(tick, prediction.tick) > 0:
        body = body_at(prediction, prediction.tick)[0]
        prediction.tick += 1
        control = control_at(prediction.history, prediction.tick)
        if (predict_tick(prediction, &body, control, prediction.tick)
                and ticks_after(prediction.tick, prediction.fired_tick) > 0):
            show_shot(prediction, &body, control, tracers)
        body_at(prediction, prediction.tick)[0] = body


cdef inline void find_neighbours(Prediction* prediction, Vec centre) noexcept nogil:
    cdef const Baseline* baseline = prediction.baseline
    cdef float reach = NEIGHBOUR_DISTANCE
    cdef int32_t i = 0, count = 0
    cdef Body other
    while i < baseline.tank_count:
        other = other_body(&baseline.tanks[i], snapshot_seconds(baseline))
        if (baseline.tanks[i].status.fields.hp
                and bounds_hold(around(centre, reach, reach), other.at)):
            if count < MAX_NEIGHBOURS:
                prediction.neighbours[count] = other
                count += 1
            elif reach > 1:  # a crowd: start again, nearer
                reach, i, count = reach * <float>0.8, -1, 0
        i += 1
    prediction.neighbour_count = count


cdef inline float fade(const Prediction* prediction, double seconds) noexcept nogil:
    """The share of the error that still shows. It depends on time alone, not on frames."""
    cdef double left = max(1 - (seconds - prediction.error_seconds) / 0.25, 0.0)
    return <float>(left * left)


cdef inline bint same_motion(const Body* a, const Body* b) noexcept nogil:
    return (a.at.x == b.at.x and a.at.y == b.at.y and a.heading == b.heading
            and a.velocity.x == b.velocity.x and a.velocity.y == b.velocity.y
            and a.turret == b.turret and a.reload_ticks == b.reload_ticks)


cdef inline void hide_error(
    Prediction* prediction, const Body* old, const Body* new, double seconds
) noexcept nogil:
    cdef float share = fade(prediction, seconds)
    if same_motion(old, new):
        return
    prediction.error = along(between(new.at, old.at), prediction.error, share)
    prediction.heading_error = wrap_angle(old.heading - new.heading
                                          + prediction.heading_error * share)
    prediction.error_seconds = seconds
    if not length(prediction.error) < LARGEST_FADE:
        prediction.error, prediction.heading_error = Vec(0, 0), 0


cdef inline void restart(Prediction* prediction) noexcept nogil:
    """Take the newest snapshot as the truth."""
    cdef const Baseline* baseline = prediction.baseline
    prediction.tick = baseline.tick
    prediction.id, prediction.life = baseline.own[<int>OWN_ID], baseline.own[<int>OWN_LIFE]
    body_at(prediction, baseline.tick)[0] = own_body(baseline)
    find_neighbours(prediction, own_body(baseline).at)


cdef inline void reconcile(Prediction* prediction, Tracers* tracers, double seconds) noexcept nogil:
    """Compare a new snapshot with what was predicted for its tick, and replay from it."""
    cdef const Baseline* baseline = prediction.baseline
    cdef uint32_t tick = prediction.tick
    cdef Body truth = own_body(baseline), shown = body_at(prediction, tick)[0]
    if (baseline.own[<int>OWN_ID] != prediction.id or baseline.own[<int>OWN_LIFE] != prediction.life
            or not 0 <= ticks_after(tick, baseline.tick) < PREDICTED_TICKS):
        restart(prediction)
        prediction.error, prediction.heading_error = Vec(0, 0), 0
        prediction.fired_tick = baseline.tick
        return
    if own_status(baseline).hp:
        prediction.corrections += not same_motion(body_at(prediction, baseline.tick), &truth)
    restart(prediction)
    predict_to(prediction, tick, tracers)
    hide_error(prediction, &shown, body_at(prediction, tick), seconds)


cdef inline Body shown_body(Prediction* prediction, float share, double seconds) noexcept nogil:
    """The own tank, `share` of the way into a tick that new input can still change."""
    cdef uint32_t tick = prediction.tick + 1
    cdef Body body = body_at(prediction, prediction.tick)[0]
    predict_tick(prediction, &body, control_at(prediction.history, tick), tick)
    body = blend(body_at(prediction, prediction.tick), &body, share)
    body.at = along(body.at, prediction.error, fade(prediction, seconds))
    body.heading = wrap_angle(body.heading + prediction.heading_error * fade(prediction, seconds))
    return body
