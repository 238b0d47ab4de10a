# A client's whole netcode, without its socket. The host gives it snapshots, controls and the time
# in seconds, and takes from it inputs to send and pictures to draw. It starts as all zeros.

from libc.stdint cimport int64_t, uint8_t, uint32_t

from tanksim._kernel.sim.body cimport FROZEN, Body, Control, clean_aim, clean_axis
from tanksim._kernel.client.clock cimport CLOCK_SAMPLES, Clock, add_sample, clock_offset
from tanksim._kernel.net.inputs cimport Input, to_input
from tanksim._kernel.base.maths cimport step_angle, ticks_after, whole
from tanksim._kernel.net.baseline cimport (
    OWN_DEATHS, OWN_ID, OWN_KILLER_ID, OWN_KILLS, OWN_RESPAWN_TICKS, OWN_SCORE, Mirror, own_body,
    own_status,
)
from tanksim._kernel.client.input_history cimport (
    ANALOGUE_RATE, SENT_INPUTS, Outbox, due_seconds, last_sent, next_input, record_input,
)
from tanksim._kernel.client.render_state cimport EXPLOSION, Picture, Summary, add_effect, drawn_tank
from tanksim._kernel.client.prediction cimport Prediction, predict_to, reconcile, restart, shown_body
from tanksim._kernel.client.props cimport Scenery, draw_scenery, update_scenery
from tanksim._kernel.net.snapshot cimport News, read_snapshot
from tanksim._kernel.collision.terrain cimport Terrain
from tanksim._kernel.client.interpolation cimport Timeline, draw_followed, draw_others, remember
from tanksim._kernel.client.tracers cimport Tracers, draw_tracers, update_tracers
from tanksim._kernel.base.tuning cimport Tuning

cdef struct Replica:
    Mirror mirror
    Clock ahead
    Clock behind
    double newest  # the mirror's tick, without the wrap
    double received_seconds
    double drawn_seconds
    double rtt_seconds
    double bytes_received
    uint32_t late_inputs
    bint broken
    bint was_alive  # in the last picture
    double pace  # for a spectator, game seconds to a second; 0 for a player
    double trail_ticks  # by which a spectator's picture is behind the newest snapshot
    Control wish
    Outbox outbox
    Prediction prediction
    Terrain* terrain
    Scenery scenery
    Tracers tracers
    Timeline timeline
    News blank


cdef inline void start_replica(Replica* replica, Terrain* terrain) noexcept nogil:
    """The terrain is the replica's own, newly built with MAX_SEEN_PROPS spare walls."""
    replica.terrain = terrain
    replica.prediction.terrain = terrain
    replica.prediction.mirror = &replica.mirror
    replica.prediction.outbox = &replica.outbox
    replica.wish.aim = 1e30  # not an angle, so the turret stays as it is
    replica.drawn_seconds = -1e30


cdef inline bint is_predicting(const Replica* replica) noexcept nogil:
    """True once the server has reported on an input, which sets the clock that runs ahead."""
    return replica.ahead.sample_count > 0 and not replica.broken


cdef inline bint is_playing(const Replica* replica) noexcept nogil:
    if replica.pace:
        return replica.timeline.count > 0 and not replica.broken
    return is_predicting(replica)


cdef inline double clock_time(Replica* replica, Clock* clock, double seconds) noexcept nogil:
    """A clock's reading, in ticks after the newest snapshot."""
    cdef double rate = replica.mirror.tuning.tick_rate, now = seconds * rate
    cdef double offset = clock_offset(clock, now, rate / 5)
    return (now + offset if clock == &replica.ahead else now - offset) - replica.newest


cdef inline double lead_ticks(Replica* replica, double seconds) noexcept nogil:
    return max(clock_time(replica, &replica.ahead, seconds), 0.0)


cdef inline double delay_ticks(Replica* replica, double seconds) noexcept nogil:
    cdef double most = replica.mirror.tuning.tick_rate * 0.4
    return min(-clock_time(replica, &replica.behind, seconds), most)


cdef inline double catch_up(Replica* replica, double seconds) noexcept nogil:
    """Predict up to now, and return how far into the next tick that is."""
    cdef double lead = min(lead_ticks(replica, seconds), <double>replica.mirror.tuning.tick_rate)
    predict_to(&replica.prediction, replica.mirror.tick + <uint32_t>lead, &replica.tracers)
    return max(lead - ticks_after(replica.prediction.tick, replica.mirror.tick), 0.0)


cdef inline void time_snapshot(Replica* replica, double seconds) noexcept nogil:
    """Snapshots that come in a burst were held up together, so only the last one counts."""
    cdef double rate = replica.mirror.tuning.tick_rate
    if replica.behind.sample_count > 1 and seconds - replica.received_seconds < 0.004:
        replica.behind.sample_count -= 1
    add_sample(&replica.behind, seconds * rate - replica.newest,
               replica.mirror.tuning.snapshot_ticks + 0.005 * rate)
    replica.received_seconds = seconds


cdef inline void time_input(Replica* replica, double seconds) noexcept nogil:
    """The server has said which tick its latest input was in time for."""
    cdef const Mirror* mirror = &replica.mirror
    cdef uint32_t index = (mirror.inputs_received - 1) % SENT_INPUTS
    cdef double rate = mirror.tuning.tick_rate, sent = replica.outbox.sent_seconds[index]
    cdef double waited = ticks_after(mirror.tick, mirror.input_arrival_tick)
    cdef double rtt = max(seconds - sent - (waited + 0.5) / rate, 0.0)
    if replica.outbox.count - mirror.inputs_received >= SENT_INPUTS:
        return
    if replica.ahead.sample_count > CLOCK_SAMPLES // 2:
        replica.late_inputs += ticks_after(mirror.input_arrival_tick,
                                           replica.outbox.sent[index].tick) > 0
    # An input is labelled with the tick after the clock's, which is a tick of margin already.
    add_sample(&replica.ahead, replica.newest - waited - sent * rate, 0.002 * rate)
    replica.rtt_seconds += (rtt - replica.rtt_seconds) / min(replica.ahead.sample_count, 16)


cdef inline bint receive(
    Replica* replica, const uint8_t* data, size_t size, double seconds
) noexcept nogil:
    """Take a snapshot. False means that it was damaged, and the connection must start anew."""
    cdef Mirror* mirror = &replica.mirror
    cdef uint32_t reported = mirror.inputs_received
    cdef bint was_playing = is_predicting(replica)
    if was_playing:
        catch_up(replica, seconds)
    if replica.broken or not read_snapshot(mirror, &replica.blank, data, size):
        replica.broken = True
        return False
    replica.newest += mirror.ticks_elapsed
    replica.trail_ticks += mirror.ticks_elapsed
    replica.bytes_received += size
    time_snapshot(replica, seconds)
    if mirror.inputs_received != reported and not replica.pace:
        time_input(replica, seconds)
    update_scenery(&replica.scenery, replica.terrain, mirror, seconds)
    if was_playing:
        reconcile(&replica.prediction, &replica.tracers, seconds)
    else:
        restart(&replica.prediction)
        replica.prediction.fired_tick = mirror.tick
    remember(&replica.timeline, mirror)
    update_tracers(&replica.tracers, mirror)
    return True


cdef inline void set_wish(Replica* replica, Control control) noexcept nogil:
    replica.outbox.pressed |= control.fire != 0 and not replica.wish.fire
    replica.wish = control


cdef inline Input wished_input(Replica* replica, double seconds) noexcept nogil:
    cdef const Mirror* mirror = &replica.mirror
    cdef float turret = own_body(mirror).turret
    if not is_playing(replica):  # until then, inputs only measure the way to the server
        return to_input(Control(0, 0, turret, 0, False, 0), mirror.tick + 1)
    catch_up(replica, seconds)
    cdef double lead = min(lead_ticks(replica, seconds), 1e9)
    cdef uint32_t tick = mirror.tick + <uint32_t>lead + 1, last = last_sent(&replica.outbox).tick
    cdef Control control = replica.wish
    control.throttle, control.steer = clean_axis(control.throttle), clean_axis(control.steer)
    # With no aim it holds the last. Following the late news of its turret would swing it for ever.
    control.aim = clean_aim(control.aim, step_angle(last_sent(&replica.outbox).aim))
    # A client that draws sees the others on the delayed timeline; a script sees each snapshot.
    cdef bint is_drawing = seconds - replica.drawn_seconds < 0.5
    cdef double lag = lead + (delay_ticks(replica, seconds) if is_drawing else 0)
    control.lag_ticks = <int64_t>whole(min(max(lag, 0.0), 255.0))
    if ticks_after(tick, replica.prediction.tick) <= 0:  # the clock has been set back
        tick = replica.prediction.tick + 1
    return to_input(control, last if ticks_after(last, tick) > 0 else tick)


cdef inline double input_due(Replica* replica, double seconds) noexcept nogil:
    """When take_input will next have something, if nothing changes before."""
    cdef Outbox* outbox = &replica.outbox
    if not replica.mirror.started or replica.broken or replica.pace:
        return seconds + 1
    outbox.wish = wished_input(replica, seconds)
    if not outbox.count:
        return seconds
    if replica.ahead.sample_count < CLOCK_SAMPLES // 2:  # learn the connection quickly
        return min(due_seconds(outbox),
                   outbox.sent_seconds[(outbox.count - 1) % SENT_INPUTS] + 1.0 / ANALOGUE_RATE)
    return due_seconds(outbox)


cdef inline const Input* take_input(Replica* replica, double seconds) noexcept nogil:
    """The input that must be sent now, or NULL."""
    # The slack keeps two frames at 60 a second from just missing the analogue rate.
    if input_due(replica, seconds) > seconds + 0.001:
        return NULL
    if is_playing(replica):
        record_input(&replica.outbox, next_input(&replica.outbox), seconds)
        replica.outbox.pressed = False
    else:
        record_input(&replica.outbox, replica.outbox.wish, seconds)
    return last_sent(&replica.outbox)


cdef inline void summarise(
    Replica* replica, Summary* summary, const Body* own, double delay, double seconds
) noexcept nogil:
    cdef const Mirror* mirror = &replica.mirror
    cdef double full_reload = mirror.tuning.reload_ticks
    cdef double tick_ms = 1000.0 / mirror.tuning.tick_rate
    summary.reloaded = 0 if own.burst_left else 1 - own.reload_ticks / full_reload
    summary.respawn_seconds = mirror.own[<int>OWN_RESPAWN_TICKS] * tick_ms / 1000
    cdef int perk
    for perk in range(FROZEN + 1):
        (&summary.shield_seconds)[perk] = own.perk_ticks[perk] * tick_ms / 1000
    summary.score = mirror.own[<int>OWN_SCORE]
    summary.kills = <uint32_t>mirror.own[<int>OWN_KILLS]
    summary.deaths = <uint32_t>mirror.own[<int>OWN_DEATHS]
    summary.killer_id = <uint32_t>mirror.own[<int>OWN_KILLER_ID]
    summary.rtt_ms = replica.rtt_seconds * 1000
    summary.lead_ms = 0 if replica.pace else lead_ticks(replica, seconds) * tick_ms
    summary.delay_ms = delay * tick_ms
    summary.snapshots, summary.bytes_received = replica.timeline.count, replica.bytes_received
    summary.corrections, summary.late_inputs = replica.prediction.corrections, replica.late_inputs


cdef inline double trail(Replica* replica, double seconds) noexcept nogil:
    """Move a spectator's picture on, a little faster when it is far behind. It never passes the
    newest snapshot, so it stands still when a replay does."""
    cdef const Tuning* tuning = &replica.mirror.tuning
    cdef double wanted = 2 * tuning.snapshot_ticks * max(replica.pace, 1.0)
    cdef double elapsed = min(seconds - replica.drawn_seconds, 1.0) * tuning.tick_rate
    cdef double ticks = replica.trail_ticks
    ticks -= elapsed * replica.pace * min(0.85 + 0.15 * ticks / wanted, 1.2)
    replica.trail_ticks = min(max(ticks, 0.0), 3 * wanted)
    return replica.trail_ticks


cdef inline void draw(Replica* replica, Picture* picture, double seconds) noexcept nogil:
    cdef const Mirror* mirror = &replica.mirror
    picture.summary.playing = is_playing(replica)
    picture.summary.tank_count = picture.summary.bullet_count = 0
    picture.summary.prop_count = picture.summary.effect_count = 0
    if not is_playing(replica):
        return
    cdef Body own
    cdef double delay
    if replica.pace:
        own, delay = own_body(mirror), trail(replica, seconds)
        draw_followed(&replica.timeline, picture, mirror, delay)
    else:
        own = shown_body(&replica.prediction, catch_up(replica, seconds), seconds)
        delay = delay_ticks(replica, seconds)
        picture.tanks[0] = drawn_tank(mirror.own[<int>OWN_ID], &own, own_status(mirror),
                                      &mirror.tuning)
    if replica.was_alive and not picture.tanks[0].hp:
        add_effect(picture, EXPLOSION, own.at, 0, True)
    replica.was_alive, replica.drawn_seconds = picture.tanks[0].hp > 0, seconds
    draw_others(&replica.timeline, picture, mirror, delay)
    draw_tracers(&replica.tracers, picture, mirror, delay)
    draw_scenery(&replica.scenery, picture, seconds)
    summarise(replica, &picture.summary, &own, delay, seconds)
