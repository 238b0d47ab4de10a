# Sending and receiving on a socket that never blocks.

from libc.errno cimport EAGAIN, EINTR, errno
from libc.stdint cimport uint8_t, uint32_t

from tanksim.server._kernel.poller cimport DRAINED, READABLE, Readiness

cdef extern from "<sys/socket.h>" nogil:
    ssize_t recv(int descriptor, void* buffer, size_t size, int flags)
    ssize_t send(int descriptor, const void* buffer, size_t size, int flags)

cdef enum:
    NO_SOCKET = -1

cdef struct Socket:
    int descriptor
    Readiness readiness
    bint is_broken  # by an error, or by the peer's closing


cdef inline uint32_t try_send(Socket* socket, const uint8_t* data, uint32_t size) noexcept nogil:
    if socket.descriptor == NO_SOCKET:
        return 0
    cdef ssize_t sent = send(socket.descriptor, data, size, 0)
    if sent < 0:
        socket.is_broken |= errno != EAGAIN and errno != EINTR
    return max(sent, 0)


cdef inline uint32_t try_receive(Socket* socket, uint8_t* space, ssize_t room) noexcept nogil:
    if socket.readiness == DRAINED or not room:
        return 0
    cdef ssize_t size = recv(socket.descriptor, space, room, 0)
    if size < room and socket.readiness == READABLE:
        socket.readiness = DRAINED
    if size <= 0:
        socket.is_broken |= size == 0 or (errno != EAGAIN and errno != EINTR)
    return max(size, 0)
