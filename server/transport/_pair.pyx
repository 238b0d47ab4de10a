"""Two connections of one player as one transport. tanksim/_kernel/client/link.pxd says why."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from tanksim.protocol import Close, Disconnected

from tanksim._kernel.base.maths cimport ticks_after
from tanksim._kernel.net.pairing cimport PAIRED_KIND, Paired
from tanksim._kernel.net.websocket_frames cimport BINARY
from tanksim.server._kernel.websocket cimport (
    BACKLOG_BYTES, DISCONNECTED, NOT_READING, SILENT, WebSocket, fail, hand_over, most_credit,
)
from tanksim.server.transport._transport cimport Transport, framed

cdef enum:
    MOST_INPUTS_APART = 4096  # far more than can be on their way


@cython.final
@cython.no_gc_clear
cdef class PairedTransport(Transport):
    """From `open` to `split`, it has the player's inputs and rate limit, and both feed those.

    What it is sent goes on the first at once, and on the second a tick later. It has failed once
    both have, and has a backlog only while both have one.
    """

    cdef Transport first
    cdef Transport second
    cdef uint32_t number
    cdef uint32_t held_size  # for the second, in the memory of the backlog

    def __cinit__(self, owner, Transport first not None, Transport second not None,
                  uint32_t number, uint32_t earlier_inputs):
        """The client sent `earlier_inputs` before the first one that it copied to `second`."""
        cdef uint32_t position = second.websocket.input_position + earlier_inputs
        cdef int apart = ticks_after(position, first.websocket.inputs.received)
        if not -MOST_INPUTS_APART <= apart <= MOST_INPUTS_APART:
            raise Disconnected(Close.REFUSED, "the count of inputs is not this player's")
        self.first, self.second, self.number = first, second, number
        second.websocket.input_position = position

    cdef int start(self) except -1:
        cdef Paired paired = Paired(PAIRED_KIND, self.number)
        cdef bytes frame = framed(BINARY, (<const char*>&paired)[:sizeof(Paired)])
        hand_over(&self.first.websocket, &self.websocket)
        self.websocket.credit -= most_credit(&self.websocket) - self.second.websocket.credit
        self.first.websocket.player = self.second.websocket.player = &self.websocket
        self.first.send(frame, len(frame))
        self.second.send(frame, len(frame))
        self.may_have_input = True

    cdef int stop(self) except -1:
        if self.index >= 0:
            self.send_held()
            self.first.websocket.player = &self.first.websocket
            self.second.websocket.player = &self.second.websocket

    def split(self, Transport kept not None):
        """`kept`, which is one of the two, goes on alone."""
        self.detach()
        hand_over(&self.websocket, &kept.websocket)

    cdef int receive(self) except -1:
        """On every tick. Each of the two times its own silence and stalls."""
        cdef WebSocket* both = &self.websocket
        self.send_held()
        both.silent_ticks = both.stalled_ticks = 0
        share_fault(both, &self.first.websocket)
        share_fault(both, &self.second.websocket)
        if is_gone(self.first) and is_gone(self.second):
            fail(both, DISCONNECTED)
        both.backlog_size = is_blocked(self.first) and is_blocked(self.second)

    cdef int send(self, const uint8_t* frames, uint32_t size) except -1:
        if not is_gone(self.first):
            self.first.send(frames, size)
        if is_blocked(self.first) or size > BACKLOG_BYTES - self.held_size:
            self.send_held()
            self.second.send(frames, size)
        else:
            memcpy(self.websocket.backlog + self.held_size, frames, size)
            self.held_size += size

    cdef int send_held(self) except -1:
        if self.held_size:
            self.second.send(self.websocket.backlog, self.held_size)
            self.held_size = 0


cdef inline bint is_gone(Transport transport) noexcept:
    return transport.websocket.fault or transport.websocket.closing


cdef inline bint is_blocked(Transport transport) noexcept:
    return is_gone(transport) or transport.websocket.backlog_size


cdef inline void share_fault(WebSocket* both, WebSocket* one) noexcept:
    """A fault of the network ends one connection, and a fault of the player's ends both."""
    if one.fault not in (DISCONNECTED, SILENT, NOT_READING):
        fail(both, one.fault)
    fail(one, both.fault)
