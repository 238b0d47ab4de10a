# Sending and receiving on a socket that never blocks.

from libc.stdint cimport uint8_t, uint32_t

from tanksim._system cimport must_wait, socket_receive, socket_send
from tanksim.server._kernel.poller cimport DRAINED, READABLE, Readiness

cdef enum:
    NO_SOCKET = -1

cdef struct Socket:
    int descriptor
    Readiness readiness
    bint is_broken  # by an error, or by the peer's closing


cdef inline uint32_t try_send(Socket* socket, const uint8_t* data, uint32_t size) noexcept nogil:
    if socket.descriptor == NO_SOCKET:
        return 0
    cdef ssize_t sent = socket_send(socket.descriptor, data, size)
    if sent < 0:
        socket.is_broken |= not must_wait()
    return max(sent, 0)


cdef inline uint32_t try_receive(Socket* socket, uint8_t* space, ssize_t room) noexcept nogil:
    if socket.readiness == DRAINED or not room:
        return 0
    cdef ssize_t size = socket_receive(socket.descriptor, space, room)
    if size < room and socket.readiness == READABLE:
        socket.readiness = DRAINED
    if size <= 0:
        socket.is_broken |= size == 0 or not must_wait()
    return max(size, 0)
