# Which sockets have something to read. Half of them have nothing on any one tick, and asking each
# would cost its cache misses. Where there is no epoll, open_poller fails and each is asked anyway.

from libc.stdint cimport uint32_t

cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/epoll.h>
    #else
    struct epoll_event { unsigned events; union { void *ptr; } data; };
    enum { EPOLLIN, EPOLLRDHUP, EPOLLET, EPOLL_CLOEXEC, EPOLL_CTL_ADD, EPOLL_CTL_DEL };
    #define epoll_create1(flags) (-1)
    #define epoll_ctl(poller, change, descriptor, event) (-1)
    #define epoll_wait(poller, events, most, timeout) 0
    #endif
    """
    enum:
        EPOLLIN, EPOLLRDHUP, EPOLLET, EPOLL_CLOEXEC, EPOLL_CTL_ADD, EPOLL_CTL_DEL
    union epoll_data:
        void* ptr
    struct epoll_event:
        uint32_t events
        epoll_data data
    int epoll_create1(int flags)
    int epoll_ctl(int poller, int change, int descriptor, epoll_event* event)
    int epoll_wait(int poller, epoll_event* events, int most, int timeout)

cdef enum:
    EVENTS_AT_ONCE = 64

cdef enum Readiness:
    DRAINED
    READABLE  # until a read leaves nothing
    ALWAYS  # it is not watched, or the peer has closed and no later event will say so


cdef inline int open_poller() noexcept nogil:
    return epoll_create1(EPOLL_CLOEXEC)


cdef inline Readiness watch(int poller, int descriptor, void* owner) noexcept nogil:
    cdef epoll_event event
    event.events, event.data.ptr = EPOLLIN | EPOLLRDHUP | EPOLLET, owner
    return ALWAYS if epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) else READABLE


cdef inline void unwatch(int poller, int descriptor) noexcept nogil:
    epoll_ctl(poller, EPOLL_CTL_DEL, descriptor, NULL)


cdef inline int poll(int poller, epoll_event* events) noexcept nogil:
    return epoll_wait(poller, events, EVENTS_AT_ONCE, 0)


cdef inline Readiness readiness_of(const epoll_event* event) noexcept nogil:
    return READABLE if event.events == EPOLLIN else ALWAYS
