# Which sockets have something to read. Half of them have nothing on any one tick, and asking each
# would cost its cache misses. With NO_POLLER, as where there is no epoll, each is asked anyway.

from tanksim._system cimport (
    EPOLL_CLOEXEC, EPOLL_CTL_ADD, EPOLL_CTL_DEL, EPOLLET, EPOLLIN, EPOLLRDHUP, close,
    epoll_create1, epoll_ctl, epoll_event, epoll_wait,
)

cdef enum:
    EVENTS_AT_ONCE = 64
    NO_POLLER = -1

cdef enum Readiness:
    DRAINED
    READABLE  # until a read leaves nothing
    ALWAYS  # it is not watched, or the peer has closed and no later event will say so


cdef inline int open_poller() noexcept nogil:
    return epoll_create1(EPOLL_CLOEXEC)


cdef inline void close_poller(int poller) noexcept nogil:
    if poller > 0:
        close(poller)


cdef inline Readiness watch(int poller, int descriptor, void* owner) noexcept nogil:
    cdef epoll_event event
    event.events, event.data.ptr = EPOLLIN | EPOLLRDHUP | EPOLLET, owner
    return ALWAYS if epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) else READABLE


cdef inline void unwatch(int poller, int descriptor) noexcept nogil:
    epoll_ctl(poller, EPOLL_CTL_DEL, descriptor, NULL)


cdef inline int poll(int poller, epoll_event* events) noexcept nogil:
    return max(epoll_wait(poller, events, EVENTS_AT_ONCE, 0), 0)


cdef inline Readiness readiness_of(const epoll_event* event) noexcept nogil:
    return READABLE if event.events == EPOLLIN else ALWAYS
