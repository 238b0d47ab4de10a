# Entity interpolation: other tanks and discs are drawn in the past, between two recent snapshots.

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from tanksim._kernel.base.maths cimport Vec, along, between, ticks_after
from tanksim._kernel.base.tuning cimport Tuning
from tanksim._kernel.client.render_state cimport (
    BOX_BROKEN, EXPLOSION, DrawnDisc, RenderState, add_effect, blend, draw_tank,
)
from tanksim._kernel.collision.geometry cimport Bounds, around, bounds_hold
from tanksim._kernel.net.baseline cimport (
    MAX_SEEN_DISCS, MAX_SEEN_TANKS, OWN_ID, OWN_LIFE, OWN_WATCHED_ID, Baseline, SeenDisc, SeenTank,
    Status, disc_place, disc_velocity, other_body, own_body, own_status, seen_units,
    snapshot_seconds, view_centre,
)
from tanksim._kernel.sim.body cimport Body
from tanksim._kernel.sim.raycast cimport stops_bullets

cdef enum:
    MOMENTS = 32

cdef struct Moment:
    uint32_t tick
    float seconds_since_last
    Body own  # these three are for a spectator, who does not predict it
    Status own_status
    int32_t own_life
    uint32_t watched_id
    Vec centre  # of the view
    int32_t tank_count
    int32_t disc_count
    SeenTank tanks[<int>MAX_SEEN_TANKS]
    SeenDisc discs[<int>MAX_SEEN_DISCS]

cdef struct Interpolation:
    uint32_t count
    uint32_t passed  # the latest moment that a render state has reached
    Moment moments[<int>MOMENTS]


cdef inline Moment* moment_at(Interpolation* interpolation, uint32_t index) noexcept nogil:
    return &interpolation.moments[index % MOMENTS]


cdef inline void remember(Interpolation* interpolation, const Baseline* baseline) noexcept nogil:
    cdef Moment* moment = moment_at(interpolation, interpolation.count)
    moment.tick, moment.seconds_since_last = baseline.tick, snapshot_seconds(baseline)
    moment.own, moment.own_status = own_body(baseline), own_status(baseline)
    moment.own_life = baseline.own[<int>OWN_LIFE]
    moment.watched_id, moment.centre = baseline.own[<int>OWN_WATCHED_ID], view_centre(baseline)
    moment.tank_count = baseline.tank_count
    memcpy(moment.tanks, baseline.tanks, baseline.tank_count * sizeof(SeenTank))
    moment.disc_count = baseline.disc_count
    memcpy(moment.discs, baseline.discs, baseline.disc_count * sizeof(SeenDisc))
    interpolation.count += 1


cdef inline const SeenTank* same_tank(
    const Moment* later, const SeenTank* tank, int32_t* cursor
) noexcept nogil:
    """Tanks keep their order, so one pass finds them all. A respawned tank is not the same."""
    if cursor[0] < later.tank_count and later.tanks[cursor[0]].arrival == tank.arrival:
        cursor[0] += 1
        return &later.tanks[cursor[0] - 1]
    return NULL


cdef inline const SeenDisc* same_disc(
    const Moment* later, const SeenDisc* disc, int32_t* cursor
) noexcept nogil:
    if cursor[0] < later.disc_count and later.discs[cursor[0]].arrival == disc.arrival:
        cursor[0] += 1
        return &later.discs[cursor[0] - 1]
    return NULL


cdef inline void show_breakages(
    RenderState* render, const Moment* earlier, const Moment* later, const Tuning* tuning
) noexcept nogil:
    """Of the discs with hit points that vanish from the screen."""
    cdef Bounds screen = around(later.centre, tuning.view_width / 2, tuning.view_height / 2)
    cdef const SeenDisc* disc
    cdef int32_t i, cursor = 0
    for i in range(earlier.disc_count if earlier.own_life == later.own_life else 0):
        disc = &earlier.discs[i]
        if (not same_disc(later, disc, &cursor) and disc.hp
                and bounds_hold(screen, disc_place(disc))):
            add_effect(render, BOX_BROKEN, disc_place(disc), 0, False)


cdef inline void show_deaths(
    RenderState* render, const Moment* earlier, const Moment* later
) noexcept nogil:
    cdef const SeenTank* after
    cdef int32_t i, cursor = 0
    for i in range(earlier.tank_count):
        after = same_tank(later, &earlier.tanks[i], &cursor)
        if after != NULL and earlier.tanks[i].status.fields.hp and not after.status.fields.hp:
            add_effect(render, EXPLOSION, other_body(after, 0).at, 0, False)


cdef inline float coasting_seconds(const Baseline* baseline, float ticks) noexcept nogil:
    return min(ticks * baseline.tuning.tick_seconds, 0.15)


cdef inline void draw_discs(
    RenderState* render, const Moment* start, const Moment* end, const Baseline* baseline,
    float ticks,
) noexcept nogil:
    cdef const SeenDisc* disc
    cdef const SeenDisc* later
    cdef int32_t i, cursor = 0
    cdef Vec at
    for i in range(start.disc_count):
        disc = &start.discs[i]
        at, later = disc_place(disc), same_disc(end, disc, &cursor) if end else NULL
        if later:
            at = along(at, between(at, disc_place(later)),
                       ticks / max(ticks_after(end.tick, start.tick), 1))
        else:
            at = along(at, disc_velocity(disc, start.seconds_since_last),
                       coasting_seconds(baseline, ticks))
        render.discs[i] = DrawnDisc(disc.id, at.x, at.y, seen_units(disc.radius), disc.look,
                                    disc.team, stops_bullets(disc.solid, disc.hp))
    render.summary.body_count = start.disc_count


cdef inline void draw_between(
    RenderState* render, const Moment* start, const Moment* end, const Baseline* baseline,
    float ticks,
) noexcept nogil:
    """Draw `ticks` after `start`. With no `end`, tanks drive on for a moment and then wait."""
    cdef const SeenTank* tank
    cdef const SeenTank* later
    cdef int32_t i, cursor = 0
    cdef Body body, target
    for i in range(start.tank_count):
        tank = &start.tanks[i]
        body = other_body(tank, start.seconds_since_last)
        later = same_tank(end, tank, &cursor) if end else NULL
        if later:
            target = other_body(later, end.seconds_since_last)
            body = blend(&body, &target, ticks / max(ticks_after(end.tick, start.tick), 1))
        else:
            body.at = along(body.at, body.velocity, coasting_seconds(baseline, ticks))
        draw_tank(&render.tanks[1 + i], tank.id, &body, tank.status.fields, baseline.kits)
        if tank.id == start.watched_id and not render.tanks[0].hp:
            render.summary.followed = 1 + i
    render.summary.tank_count = 1 + start.tank_count
    draw_discs(render, start, end, baseline, ticks)


cdef inline uint32_t oldest_moment(const Interpolation* interpolation) noexcept nogil:
    return interpolation.count - min(interpolation.count, <uint32_t>MOMENTS)


cdef inline uint32_t moment_before(
    Interpolation* interpolation, const Baseline* baseline, float ticks_behind, float* ticks_into
) noexcept nogil:
    cdef uint32_t index = interpolation.count - 1
    cdef float ticks = -ticks_behind
    while index != oldest_moment(interpolation) and ticks < 0:
        index -= 1
        ticks = ticks_after(baseline.tick, moment_at(interpolation, index).tick) - ticks_behind
    ticks_into[0] = max(ticks, <float>0)
    return index


cdef inline void draw_followed(
    Interpolation* interpolation, RenderState* render, const Baseline* baseline, float ticks_behind
) noexcept nogil:
    """A spectator sees the own tank at the same moment as the others."""
    cdef float ticks
    cdef uint32_t index = moment_before(interpolation, baseline, ticks_behind, &ticks)
    cdef const Moment* start = moment_at(interpolation, index)
    cdef const Moment* end = moment_at(interpolation, index + 1)
    cdef Body body = start.own
    if index + 1 != interpolation.count and end.own_life == start.own_life:
        body = blend(&body, &end.own, ticks / max(ticks_after(end.tick, start.tick), 1))
    draw_tank(&render.tanks[0], baseline.own[<int>OWN_ID], &body, start.own_status, baseline.kits)


cdef inline void draw_others(
    Interpolation* interpolation, RenderState* render, const Baseline* baseline, float ticks_behind
) noexcept nogil:
    """`ticks_behind` is how far the render state is behind the newest snapshot; it may be ahead."""
    cdef float ticks
    cdef uint32_t index = moment_before(interpolation, baseline, ticks_behind, &ticks)
    cdef uint32_t newest = interpolation.count - 1
    draw_between(render, moment_at(interpolation, index),
                 NULL if index == newest else moment_at(interpolation, index + 1), baseline, ticks)
    interpolation.passed = max(interpolation.passed, oldest_moment(interpolation))
    while interpolation.passed < index:
        show_deaths(render, moment_at(interpolation, interpolation.passed),
                    moment_at(interpolation, interpolation.passed + 1))
        show_breakages(render, moment_at(interpolation, interpolation.passed),
                       moment_at(interpolation, interpolation.passed + 1), &baseline.tuning)
        interpolation.passed += 1
