# What differs between Linux, macOS and Windows in C. _system.py has what differs in Python.

from libc.stdint cimport uint32_t

# Sockets that never block. The value of a Windows socket fits in an int.
cdef extern from * nogil:
    """
    #ifdef _WIN32
    #define WIN32_LEAN_AND_MEAN
    #include <winsock2.h>
    #undef near
    #undef far
    #define must_wait() (WSAGetLastError() == WSAEWOULDBLOCK)
    #else
    #include <errno.h>
    #include <sys/socket.h>
    #define must_wait() (errno == EAGAIN || errno == EINTR || errno == ENOBUFS)
    #endif
    #define socket_receive(descriptor, space, room) recv(descriptor, (char*)(space), room, 0)
    #define socket_send(descriptor, data, size) send(descriptor, (const char*)(data), size, 0)
    """
    Py_ssize_t socket_receive(int descriptor, void* space, int room)
    Py_ssize_t socket_send(int descriptor, const void* data, int size)
    bint must_wait()  # after either has returned -1: the socket is only full, or only empty

# Pages of zeros, which take no memory until they are written to. NULL if there is no room.
cdef extern from * nogil:
    """
    #ifdef _WIN32
    #define map_pages(size) VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
    #define unmap_pages(pages, size) VirtualFree(pages, 0, MEM_RELEASE)
    #else
    #include <sys/mman.h>
    #define unmap_pages munmap
    static inline void* map_pages(size_t size) {
        void* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        if (pages == MAP_FAILED) return NULL;
    #ifdef MADV_NOHUGEPAGE  /* or one byte would take 2 MB, across neighbouring mappings */
        madvise(pages, size, MADV_NOHUGEPAGE);
    #endif
        return pages;
    }
    #endif
    """
    void* map_pages(size_t size)
    void unmap_pages(void* pages, size_t size)

# Files by their descriptors, and a signal to this process, which on Windows does nothing.
cdef extern from * nogil:
    """
    #include <signal.h>
    #ifdef _WIN32
    #include <io.h>
    #define signal_process(number) ((void)0)
    #else
    #include <unistd.h>
    #define signal_process(number) kill(getpid(), number)
    #endif
    """
    enum:
        NSIG
    int read(int descriptor, char* data, unsigned size)
    int write(int descriptor, const char* data, unsigned size)
    int close(int descriptor)
    void signal_process(int number)

# epoll. On other systems than Linux, each of its calls fails.
cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/epoll.h>
    #else
    struct epoll_event { unsigned events; union { void *ptr; } data; };
    enum { EPOLLIN, EPOLLRDHUP, EPOLLET, EPOLL_CLOEXEC, EPOLL_CTL_ADD, EPOLL_CTL_DEL };
    #define epoll_create1(flags) (-1)
    #define epoll_ctl(poller, change, descriptor, event) (-1)
    #define epoll_wait(poller, events, most, timeout) (-1)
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
