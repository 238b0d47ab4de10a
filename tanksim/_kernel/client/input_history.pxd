# The input history: when a client sends an input, and the record of those that it sent.
# Prediction and reconciliation read only that record, so they use exactly what the server gets.

from libc.stdint cimport int8_t, uint32_t

from tanksim._kernel.base.maths cimport ticks_after
from tanksim._kernel.net.inputs cimport FIRE_BUTTON, FULL_AXIS, Input, to_control
from tanksim._kernel.sim.body cimport Control

cdef enum:
    SENT_INPUTS = 256  # more than can be sent while one is on its way
    # The most inputs a second: for keys and buttons, for sticks and the mouse, and for no change.
    URGENT_RATE = 120
    ANALOGUE_RATE = 20  # with more packets on their way, TCP holds some back, and more stall
    IDLE_RATE = 4

cdef struct InputHistory:
    Input pending  # the controls as they are now
    bint pressed  # fire was held at some moment since the last input
    uint32_t count
    Input sent[<int>SENT_INPUTS]
    double sent_seconds[<int>SENT_INPUTS]


cdef inline const Input* last_sent(const InputHistory* history) noexcept nogil:
    return &history.sent[(history.count - 1) % SENT_INPUTS]


cdef inline bint is_key_change(int8_t old, int8_t new) noexcept nogil:
    return old != new and (new % FULL_AXIS == 0 or old == 0)


cdef inline Input next_input(const InputHistory* history) noexcept nogil:
    cdef Input given = history.pending
    given.buttons |= FIRE_BUTTON if history.pressed else 0
    return given


cdef inline double due_seconds(const InputHistory* history) noexcept nogil:
    """When the next input should go."""
    cdef const Input* last = last_sent(history)
    cdef Input given = next_input(history)
    cdef double rate = IDLE_RATE
    if (given.buttons != last.buttons or is_key_change(last.throttle, given.throttle)
            or is_key_change(last.steer, given.steer)):
        rate = URGENT_RATE
    elif (given.throttle != last.throttle or given.steer != last.steer or given.aim != last.aim
          or (given.buttons and given.lag_ticks != last.lag_ticks)):
        rate = ANALOGUE_RATE
    return history.sent_seconds[(history.count - 1) % SENT_INPUTS] + 1 / rate


cdef inline void record_input(InputHistory* history, Input given, double seconds) noexcept nogil:
    history.sent[history.count % SENT_INPUTS] = given
    history.sent_seconds[history.count % SENT_INPUTS] = seconds
    history.count += 1


cdef inline Control control_at(const InputHistory* history, uint32_t tick) noexcept nogil:
    """What the server holds on `tick`, if the inputs came in time. Only after one was sent."""
    cdef uint32_t index = history.count - 1
    cdef uint32_t oldest = history.count - min(history.count, <uint32_t>SENT_INPUTS)
    while index != oldest and ticks_after(history.sent[index % SENT_INPUTS].tick, tick) > 0:
        index -= 1
    cdef Control control = to_control(history.sent[index % SENT_INPUTS])
    while index != oldest and history.sent[index % SENT_INPUTS].tick == tick:
        control.fire |= history.sent[index % SENT_INPUTS].buttons & FIRE_BUTTON
        index -= 1
    return control
