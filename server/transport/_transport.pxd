cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from tanksim.server._kernel.memory cimport fetch
from tanksim.server._kernel.websocket cimport Traffic, WebSocket


cdef class TransportSet


cdef class Transport:
    cdef readonly TransportSet owner
    cdef Py_ssize_t index  # in owner.open, or -1
    cdef bint may_have_input  # `receive` is to be called on the next tick, without being polled
    cdef bint is_waking
    cdef public object reader
    cdef WebSocket websocket

    cdef int start(self) except -1
    cdef int stop(self) except -1
    cdef int on_polled(self, int readiness) except -1
    cdef int receive(self) except -1
    cdef int send(self, const uint8_t* frames, uint32_t size) except -1
    cdef int flush(self) except -1


@cython.final
cdef class TransportSet:
    cdef readonly int32_t tick_rate
    cdef list open
    cdef int poller
    cdef object waking
    cdef Traffic traffic

    cdef int read_polled(self) except -1
    cdef int tend_all(self) except -1


cdef bytes framed(uint8_t opcode, bytes payload)


cdef inline void fetch_for_io(void* transport, const void* end) noexcept:
    """A busy server finds each client's data cold, so it is loaded a few clients early.

    That is the fields before `end`, and the first of a subclass, which follow the WebSocket.
    """
    cdef const char* own_fields = <const char*>(&(<Transport>transport).websocket + 1)
    fetch(transport, end)
    fetch(own_fields, own_fields + 1)
