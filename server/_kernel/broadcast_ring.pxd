# The text that a whole arena is to get: a ring of frames, which each client reads at its own pace.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    BULLETIN_BYTES = 1 << 17

cdef struct Bulletin:
    uint8_t* ring
    uint64_t written  # since the start, so a reader's place is one such number


cdef inline void post(Bulletin* bulletin, const uint8_t* frame, uint32_t size) noexcept nogil:
    cdef uint32_t i
    for i in range(size):
        bulletin.ring[(bulletin.written + i) % BULLETIN_BYTES] = frame[i]
    bulletin.written += size


cdef inline void copy_latest(const Bulletin* bulletin, uint32_t size, uint8_t* out) noexcept nogil:
    """At most BULLETIN_BYTES."""
    cdef uint32_t start = (bulletin.written - size) % BULLETIN_BYTES
    cdef uint32_t before_wrap = min(size, BULLETIN_BYTES - start)
    memcpy(out, bulletin.ring + start, before_wrap)
    memcpy(out + before_wrap, bulletin.ring, size - before_wrap)
