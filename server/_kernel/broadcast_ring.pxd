# The text that a whole arena is to get: a ring of frames, which each client reads at its own pace.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    RING_BYTES = 1 << 17

cdef struct BroadcastRing:
    uint8_t* frames
    uint64_t written  # since the start

# One client's place in a ring.
cdef struct RingReader:
    const BroadcastRing* ring
    uint64_t read


cdef inline void broadcast(BroadcastRing* ring, const uint8_t* frame, uint32_t size) noexcept nogil:
    cdef uint32_t i
    for i in range(size):
        ring.frames[(ring.written + i) % RING_BYTES] = frame[i]
    ring.written += size


cdef inline uint64_t unread_size(const RingReader* reader) noexcept nogil:
    return reader.ring.written - reader.read


cdef inline void read_ring(RingReader* reader, uint8_t* out) noexcept nogil:
    """Only while at most RING_BYTES are unread."""
    cdef uint32_t size = unread_size(reader), start = reader.read % RING_BYTES
    cdef uint32_t before_wrap = min(size, RING_BYTES - start)
    memcpy(out, reader.ring.frames + start, before_wrap)
    memcpy(out + before_wrap, reader.ring.frames, size - before_wrap)
    reader.read += size
