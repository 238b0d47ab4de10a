# A client's whole netcode, without its socket. The host gives it snapshots, controls and the time
# in seconds, and takes from it inputs to send and render states to draw. It starts as all zeros.

from libc.stdint cimport int64_t, uint8_t, uint32_t

from tanksim._kernel.base.maths cimport step_angle, ticks_after, whole
from tanksim._kernel.base.tuning cimport Tuning
from tanksim._kernel.client.clock cimport CLOCK_SAMPLES, Clock, add_sample, clock_offset
from tanksim._kernel.client.input_history cimport (
    SENT_INPUTS, InputHistory, due_seconds, last_sent, next_input, record_input,
)
from tanksim._kernel.client.interpolation cimport (
    Interpolation, draw_followed, draw_others, remember,
)
from tanksim._kernel.client.link cimport (
    Link, check_seconds, input_for, is_doubled, note_stall, post_input, send_seconds, tend_link,
)
from tanksim._kernel.client.prediction cimport (
    Prediction, predict_to, reconcile, restart, shown_body,
)
from tanksim._kernel.client.props cimport ClientProps, draw_props, update_props
from tanksim._kernel.client.render_state cimport (
    EXPLOSION, RenderState, Summary, add_effect, draw_tank,
)
from tanksim._kernel.client.tracers cimport Tracers, draw_tracers, update_tracers
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.net.baseline cimport (
    OWN_DEATHS, OWN_ID, OWN_KILLER_ID, OWN_KILLS, OWN_RESPAWN_TICKS, OWN_SCORE, Baseline, own_body,
    own_status,
)
from tanksim._kernel.net.inputs cimport Input, to_input
from tanksim._kernel.net.snapshot cimport SnapshotData, read_snapshot
from tanksim._kernel.sim.body cimport FROZEN, Body, Control, clean_aim, clean_axis

cdef enum:
    GAP_MS = 150  # between two snapshots, after which the other tanks stand still
    LEARNING_RATE = 30  # inputs a second, until the clock that runs ahead is set
    STALLED_INPUT_MS = 50  # late
    # What the clocks allow for the copy of a message whose first was lost.
    INPUT_COPY_MS = 35
    SNAPSHOT_COPY_MS = 2  # other tanks coast over the rest, unseen

cdef struct Replica:
    Baseline baseline
    Clock ahead
    Clock behind
    double newest  # the baseline's tick, without the wrap
    double received_seconds
    double drawn_seconds
    double rtt_seconds
    double bytes_received
    uint32_t late_inputs
    uint32_t gaps
    bint are_inputs_stalled
    Link* link
    uint32_t earlier_inputs  # that its link sent in other worlds, which the server counts too
    bint broken
    bint was_alive  # in the last render state
    double pace  # for a spectator, game seconds to a second; 0 for a player
    double trail_ticks  # by which a spectator's render state is behind the newest snapshot
    Control pending
    InputHistory history
    Prediction prediction
    Terrain* terrain
    ClientProps client_props
    Tracers tracers
    Interpolation interpolation
    SnapshotData blank


cdef inline void start_replica(Replica* replica, Terrain* terrain, Link* link) noexcept nogil:
    """The terrain is the replica's own, newly built with MAX_SEEN_PROPS spare walls."""
    replica.terrain, replica.link, replica.earlier_inputs = terrain, link, link.inputs
    replica.prediction.terrain = terrain
    replica.prediction.baseline = &replica.baseline
    replica.prediction.history = &replica.history
    replica.pending.aim = 1e30  # not an angle, so the turret stays as it is
    replica.drawn_seconds = -1e30


cdef inline bint is_predicting(const Replica* replica) noexcept nogil:
    """True once the server has reported on an input, which sets the clock that runs ahead."""
    return replica.ahead.sample_count > 0 and not replica.broken


cdef inline bint is_playing(const Replica* replica) noexcept nogil:
    if replica.pace:
        return replica.interpolation.count > 0 and not replica.broken
    return is_predicting(replica)


cdef inline double clock_time(Replica* replica, Clock* clock, double seconds) noexcept nogil:
    """A clock's reading, in ticks after the newest snapshot."""
    cdef double rate = replica.baseline.tuning.tick_rate, now = seconds * rate
    cdef double offset = clock_offset(clock, now, rate / 5)
    return (now + offset if clock == &replica.ahead else now - offset) - replica.newest


cdef inline double lead_ticks(Replica* replica, double seconds) noexcept nogil:
    return max(clock_time(replica, &replica.ahead, seconds), 0.0)


cdef inline double delay_ticks(Replica* replica, double seconds) noexcept nogil:
    cdef double most = replica.baseline.tuning.tick_rate * 0.4
    return min(-clock_time(replica, &replica.behind, seconds), most)


cdef inline double catch_up(Replica* replica, double seconds) noexcept nogil:
    """Predict up to now, and return how far into the next tick that is."""
    cdef double lead = min(lead_ticks(replica, seconds), <double>replica.baseline.tuning.tick_rate)
    predict_to(&replica.prediction, replica.baseline.tick + <uint32_t>lead, &replica.tracers)
    return max(lead - ticks_after(replica.prediction.tick, replica.baseline.tick), 0.0)


cdef inline double patience_seconds(const Replica* replica) noexcept nogil:
    """How long a path may be silent. An overloaded server sends only every second snapshot."""
    cdef const Tuning* tuning = &replica.baseline.tuning
    return max(2.0 * tuning.snapshot_ticks * tuning.tick_seconds, 0.1) + 0.015


cdef inline void time_snapshot(Replica* replica, double seconds) noexcept nogil:
    """Snapshots that come in a burst were held up together, so only the last one counts."""
    cdef double rate = replica.baseline.tuning.tick_rate
    if replica.behind.sample_count > 1 and seconds - replica.received_seconds < 0.004:
        replica.behind.sample_count -= 1
    add_sample(&replica.behind, seconds * rate - replica.newest,
               replica.baseline.tuning.snapshot_ticks + 0.005 * rate,
               is_doubled(replica.link) * <int>SNAPSHOT_COPY_MS * rate / 1000)
    if is_predicting(replica):
        replica.gaps += (seconds - replica.received_seconds
                         > max(<int>GAP_MS / 1000.0, patience_seconds(replica)))
    replica.received_seconds = seconds


cdef inline void time_input(Replica* replica, double seconds) noexcept nogil:
    """The server has said which tick its latest input was in time for."""
    cdef const Baseline* baseline = &replica.baseline
    cdef uint32_t received = baseline.inputs_received - replica.earlier_inputs
    cdef uint32_t index = (received - 1) % SENT_INPUTS
    cdef double rate = baseline.tuning.tick_rate, sent = replica.history.sent_seconds[index]
    cdef double waited = ticks_after(baseline.tick, baseline.input_arrival_tick)
    cdef double rtt = max(seconds - sent - (waited + 0.5) / rate, 0.0)
    if ticks_after(received, 0) <= 0 or replica.history.count - received >= SENT_INPUTS:
        return
    if replica.ahead.sample_count > CLOCK_SAMPLES // 2:
        replica.late_inputs += ticks_after(baseline.input_arrival_tick,
                                           replica.history.sent[index].tick) > 0
    # An input is labelled with the tick after the clock's, which is a tick of margin already.
    add_sample(&replica.ahead, replica.newest - waited - sent * rate, 0.002 * rate,
               is_doubled(replica.link) * <int>INPUT_COPY_MS * rate / 1000)
    replica.rtt_seconds += (rtt - replica.rtt_seconds) / min(replica.ahead.sample_count, 16)


cdef inline void check_inputs(Replica* replica, double seconds) noexcept nogil:
    """They have stalled if the server still lacks one that it should have had a while ago."""
    cdef const Baseline* baseline = &replica.baseline
    cdef uint32_t received = baseline.inputs_received - replica.earlier_inputs
    cdef uint32_t awaited = replica.history.sent[received % SENT_INPUTS].tick
    cdef bint are_stalled = (
        ticks_after(received, 0) > CLOCK_SAMPLES
        and 0 < replica.history.count - received < SENT_INPUTS
        and ticks_after(baseline.tick, awaited) * baseline.tuning.tick_seconds
        >= <int>STALLED_INPUT_MS / 1000.0)
    if are_stalled and not replica.are_inputs_stalled:
        note_stall(replica.link, seconds)
    replica.are_inputs_stalled = are_stalled


cdef inline bint receive(
    Replica* replica, const uint8_t* data, size_t size, double seconds
) noexcept nogil:
    """Take a snapshot. False means that it was damaged, and the connection must start anew."""
    cdef Baseline* baseline = &replica.baseline
    cdef uint32_t reported = baseline.inputs_received
    cdef bint was_playing = is_predicting(replica)
    if was_playing:
        catch_up(replica, seconds)
    if replica.broken or not read_snapshot(baseline, &replica.blank, data, size):
        replica.broken = True
        return False
    replica.newest += baseline.ticks_elapsed
    replica.trail_ticks += baseline.ticks_elapsed
    replica.bytes_received += size
    time_snapshot(replica, seconds)
    if baseline.inputs_received != reported and not replica.pace:
        time_input(replica, seconds)
    check_inputs(replica, seconds)
    update_props(&replica.client_props, replica.terrain, baseline, seconds)
    if was_playing:
        reconcile(&replica.prediction, &replica.tracers, seconds)
    else:
        restart(&replica.prediction)
        replica.prediction.fired_tick = baseline.tick
    remember(&replica.interpolation, baseline)
    update_tracers(&replica.tracers, baseline)
    return True


cdef inline void set_pending_input(Replica* replica, Control control) noexcept nogil:
    replica.history.pressed |= control.fire != 0 and not replica.pending.fire
    replica.pending = control


cdef inline Input pending_input(Replica* replica, double seconds) noexcept nogil:
    cdef const Baseline* baseline = &replica.baseline
    cdef float turret = own_body(baseline).turret
    if not is_playing(replica):  # until then, inputs only measure the way to the server
        return to_input(Control(0, 0, turret, 0, False, 0), baseline.tick + 1)
    catch_up(replica, seconds)
    cdef double lead = min(lead_ticks(replica, seconds), 1e9)
    cdef uint32_t tick = baseline.tick + <uint32_t>lead + 1, last = last_sent(&replica.history).tick
    cdef Control control = replica.pending
    control.throttle, control.steer = clean_axis(control.throttle), clean_axis(control.steer)
    # With no aim it holds the last. Following the turret in late snapshots would swing it for ever.
    control.aim = clean_aim(control.aim, step_angle(last_sent(&replica.history).aim))
    # A client that draws sees the others interpolated, in the past; a script sees each snapshot.
    cdef bint is_drawing = seconds - replica.drawn_seconds < 0.5
    cdef double lag = lead + (delay_ticks(replica, seconds) if is_drawing else 0)
    control.lag_ticks = <int64_t>whole(min(max(lag, 0.0), 255.0))
    if ticks_after(tick, replica.prediction.tick) <= 0:  # the clock has been set back
        tick = replica.prediction.tick + 1
    return to_input(control, last if ticks_after(last, tick) > 0 else tick)


cdef inline bint makes_inputs(const Replica* replica) noexcept nogil:
    return replica.baseline.started and not replica.broken and not replica.pace


cdef inline double new_input_due(Replica* replica, double seconds) noexcept nogil:
    cdef InputHistory* history = &replica.history
    history.pending = pending_input(replica, seconds)
    if not history.count:
        return seconds
    cdef double due = due_seconds(history)
    cdef double last = history.sent_seconds[(history.count - 1) % SENT_INPUTS]
    if replica.ahead.sample_count < CLOCK_SAMPLES // 2:  # learn the connection quickly
        return min(due, last + 1.0 / LEARNING_RATE)
    return due


cdef inline double input_due(Replica* replica, int path, double seconds) noexcept nogil:
    """When take_input must next be called for a path, if nothing changes before."""
    if not makes_inputs(replica):
        return seconds + 1
    return min(new_input_due(replica, seconds), send_seconds(replica.link, path),
               check_seconds(&replica.link.paths[path], patience_seconds(replica)))


cdef inline const Input* take_input(Replica* replica, int path, double seconds) noexcept nogil:
    """An input that must be sent on a path now, or NULL. Ask `is_wanted` after each call."""
    cdef InputHistory* history = &replica.history
    if not makes_inputs(replica):
        return NULL
    tend_link(replica.link, seconds, patience_seconds(replica))
    # The slack keeps three frames at 60 a second from just missing the analogue rate.
    if new_input_due(replica, seconds) <= seconds + 0.001:
        if is_playing(replica):
            record_input(history, next_input(history), seconds)
            history.pressed = False
        else:
            record_input(history, history.pending, seconds)
        post_input(replica.link, last_sent(history)[0], seconds)
    return input_for(replica.link, path, seconds)


cdef inline void summarise(
    Replica* replica, Summary* summary, const Body* own, double delay, double seconds
) noexcept nogil:
    cdef const Baseline* baseline = &replica.baseline
    cdef double full_reload = baseline.kits[own.kit].reload_ticks
    cdef double tick_ms = 1000.0 / baseline.tuning.tick_rate
    summary.reloaded = 0 if own.burst_left else max(1 - own.reload_ticks / full_reload, 0.0)
    summary.respawn_seconds = baseline.own[<int>OWN_RESPAWN_TICKS] * tick_ms / 1000
    cdef int perk
    for perk in range(FROZEN + 1):
        (&summary.shield_seconds)[perk] = own.perk_ticks[perk] * tick_ms / 1000
    summary.score = baseline.own[<int>OWN_SCORE]
    summary.kills = <uint32_t>baseline.own[<int>OWN_KILLS]
    summary.deaths = <uint32_t>baseline.own[<int>OWN_DEATHS]
    summary.killer_id = <uint32_t>baseline.own[<int>OWN_KILLER_ID]
    summary.rtt_ms = replica.rtt_seconds * 1000
    summary.lead_ms = 0 if replica.pace else lead_ticks(replica, seconds) * tick_ms
    summary.delay_ms = delay * tick_ms
    summary.tick = baseline.tick + (-delay if replica.pace else lead_ticks(replica, seconds))
    summary.snapshots, summary.bytes_received = replica.interpolation.count, replica.bytes_received
    summary.gaps, summary.loss_percent = replica.gaps, 100 * replica.link.loss
    summary.connections, summary.is_link_bad = 1 + is_doubled(replica.link), replica.link.is_bad
    summary.corrections, summary.late_inputs = replica.prediction.corrections, replica.late_inputs


cdef inline double trail(Replica* replica, double seconds) noexcept nogil:
    """Move a spectator's render state on, a little faster when it is far behind.

    It never passes the newest snapshot, so it stands still when a replay does.
    """
    cdef const Tuning* tuning = &replica.baseline.tuning
    cdef double wanted = 2 * tuning.snapshot_ticks * max(replica.pace, 1.0)
    cdef double elapsed = min(seconds - replica.drawn_seconds, 1.0) * tuning.tick_rate
    cdef double ticks = replica.trail_ticks
    ticks -= elapsed * replica.pace * min(0.85 + 0.15 * ticks / wanted, 1.2)
    replica.trail_ticks = min(max(ticks, 0.0), 3 * wanted)
    return replica.trail_ticks


cdef inline void draw(Replica* replica, RenderState* render, double seconds) noexcept nogil:
    cdef const Baseline* baseline = &replica.baseline
    render.summary.playing = is_playing(replica)
    render.summary.tank_count = render.summary.bullet_count = render.summary.followed = 0
    render.summary.prop_count = render.summary.body_count = render.summary.effect_count = 0
    if not is_playing(replica):
        return
    cdef Body own
    cdef double delay
    if replica.pace:
        own, delay = own_body(baseline), trail(replica, seconds)
        draw_followed(&replica.interpolation, render, baseline, delay)
    else:
        own = shown_body(&replica.prediction, catch_up(replica, seconds), seconds)
        delay = delay_ticks(replica, seconds)
        draw_tank(&render.tanks[0], baseline.own[<int>OWN_ID], &own, own_status(baseline),
                  baseline.kits)
    if replica.was_alive and not render.tanks[0].hp:
        add_effect(render, EXPLOSION, own.at, 0, True)
    replica.was_alive, replica.drawn_seconds = render.tanks[0].hp > 0, seconds
    draw_others(&replica.interpolation, render, baseline, delay)
    draw_tracers(&replica.tracers, render, baseline, delay)
    draw_props(&replica.client_props, render, seconds)
    summarise(replica, &render.summary, &own, delay, seconds)
