# The input message, "from this tick, hold these controls", and the server's queue of them.

from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint16_t, uint32_t

from tanksim._kernel.base.maths cimport angle_steps, step_angle, ticks_after, whole
from tanksim._kernel.sim.body cimport Control

cdef enum:
    INPUT_KIND = 1
    FULL_AXIS = 127
    FIRE_BUTTON = 1
    QUEUED_INPUTS = 32  # a power of two; one more makes the oldest take effect early
    MAX_LEAD_SECONDS = 2  # an input for a later tick than that is for the next one
    SILENCE_SECONDS = 2  # then the controls go neutral
    LEAST_AIMING = 128  # of the 65,536 steps to a turn; less is a camera that settles

# Exactly the bytes on the wire.
cdef packed struct Input:
    uint8_t kind
    uint32_t tick  # 0 means the next one
    int8_t throttle
    int8_t steer
    uint16_t aim
    uint8_t buttons
    uint8_t lag_ticks

cdef struct InputQueue:
    uint32_t received
    uint32_t taken
    uint32_t arrival_tick  # the first tick that the latest input was in time for
    uint32_t active_tick  # the same for the latest that drove, fired or moved the turret
    uint32_t settled_tick  # until then a changed aim is the client's answer to a respawn or a push
    uint16_t active_aim
    Input held
    bint changed  # `held` is newer than the tank's controls
    bint pressed  # one of the inputs taken for this tick fired
    Input waiting[<int>QUEUED_INPUTS]


cdef inline Input to_input(Control control, uint32_t tick) noexcept nogil:
    """Only for a clean control."""
    return Input(INPUT_KIND, tick, <int8_t>whole(control.throttle * <int>FULL_AXIS),
                 <int8_t>whole(control.steer * <int>FULL_AXIS), <uint16_t>angle_steps(control.aim),
                 FIRE_BUTTON if control.fire else 0, min(control.lag_ticks, 255))


cdef inline Control to_control(Input given) noexcept nogil:
    return Control(<float>given.throttle / <int>FULL_AXIS, <float>given.steer / <int>FULL_AXIS,
                   step_angle(given.aim), given.lag_ticks, given.buttons & FIRE_BUTTON, 0)


cdef inline void take_oldest(InputQueue* queue) noexcept nogil:
    queue.held = queue.waiting[queue.taken % QUEUED_INPUTS]
    queue.taken += 1
    queue.changed = True
    queue.pressed |= queue.held.buttons & FIRE_BUTTON


cdef inline void note_activity(InputQueue* queue, Input given, uint32_t next_tick) noexcept nogil:
    cdef bint has_aimed = not -LEAST_AIMING < <int16_t>(given.aim - queue.active_aim) < LEAST_AIMING
    cdef bint is_settled = ticks_after(next_tick, queue.settled_tick) > 0
    if given.throttle or given.steer or given.buttons or (has_aimed and is_settled):
        queue.active_tick = next_tick
    if has_aimed or not is_settled:
        queue.active_aim = given.aim


cdef inline void bring_forward(InputQueue* queue, uint32_t tick) noexcept nogil:
    """No input waits behind one for a later tick, such as a tick of the map before this one."""
    cdef uint32_t index = queue.received
    cdef Input* earlier
    while index != queue.taken:
        index -= 1
        earlier = &queue.waiting[index % QUEUED_INPUTS]
        if ticks_after(earlier.tick, tick) <= 0:
            break
        earlier.tick = tick


cdef inline void queue_input(
    InputQueue* queue, Input given, uint32_t next_tick, int32_t tick_rate
) noexcept nogil:
    if given.tick == 0 or ticks_after(given.tick, next_tick) > MAX_LEAD_SECONDS * tick_rate:
        given.tick = next_tick
    if queue.received - queue.taken == QUEUED_INPUTS:
        take_oldest(queue)
    bring_forward(queue, given.tick)
    note_activity(queue, given, next_tick)
    queue.waiting[queue.received % QUEUED_INPUTS] = given
    queue.received += 1
    queue.arrival_tick = next_tick


cdef inline bint is_new_input(InputQueue* queue, uint32_t position) noexcept nogil:
    """Whether the client's input of that number has not come yet, on either connection.

    Each input has all the controls, so one that overtakes others makes those stale too.
    """
    if ticks_after(position, queue.received) > 0:
        while queue.taken != queue.received:
            take_oldest(queue)
        queue.taken = queue.received = position
    return position == queue.received


cdef inline void apply_inputs(
    InputQueue* queue, Control* control, uint32_t next_tick, int32_t tick_rate
) noexcept nogil:
    """Set the next tick's controls. Of several inputs the last counts, but a press survives."""
    while (queue.taken != queue.received
           and ticks_after(queue.waiting[queue.taken % QUEUED_INPUTS].tick, next_tick) <= 0):
        take_oldest(queue)
    if queue.changed:
        control[0] = to_control(queue.held)
        queue.changed = queue.pressed and not control.fire  # so the next tick releases it
        control.fire |= queue.pressed
        queue.pressed = False
    if ticks_after(next_tick, queue.arrival_tick) > SILENCE_SECONDS * tick_rate:
        control.throttle = control.steer = control.fire = 0
