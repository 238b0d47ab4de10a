# WebSocket frame headers (RFC 6455, section 5.2), for the server and the load generator.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

cdef enum:
    CONTINUATION = 0
    TEXT = 1
    BINARY = 2
    CLOSE = 8  # this and those above it are control frames
    PING = 9
    PONG = 10
    OPCODE_BITS = 0x0F
    RESERVED_FLAGS = 0x70
    FINAL = 0x80
    MASKED = 0x80
    LONGEST_HEADER = 14
    LONGEST_SHORT_PAYLOAD = 125

cdef struct FrameHeader:
    uint32_t size  # of the header itself; 0 until all of it is there
    uint64_t payload_size
    uint8_t flags  # the first byte, with the opcode
    const uint8_t* mask  # NULL if there is none


cdef inline FrameHeader read_header(const uint8_t* data, uint32_t available) noexcept nogil:
    if available < 2:
        return FrameHeader(0, 0, 0, NULL)
    cdef uint64_t payload_size = data[1] & 127
    cdef uint32_t extra = 0 if payload_size < 126 else 2 if payload_size == 126 else 8, i
    cdef uint32_t size = 2 + extra + (4 if data[1] & MASKED else 0)
    if available < size:
        return FrameHeader(0, 0, 0, NULL)
    if extra:
        payload_size = 0
        for i in range(extra):
            payload_size = payload_size << 8 | data[2 + i]
    cdef const uint8_t* mask = data + size - 4 if data[1] & MASKED else NULL
    return FrameHeader(size, payload_size, data[0], mask)


cdef inline uint8_t* write_header_before(
    uint8_t* payload, uint8_t opcode, uint64_t payload_size
) noexcept nogil:
    """Frame an unmasked payload in place, and return where the frame starts."""
    cdef int extra = 0 if payload_size < 126 else 2 if payload_size < 65536 else 8, i
    cdef uint8_t* frame = payload - 2 - extra
    frame[0] = FINAL | opcode
    frame[1] = payload_size if extra == 0 else 126 if extra == 2 else 127
    for i in range(extra):
        frame[2 + i] = <uint8_t>(payload_size >> 8 * (extra - 1 - i))
    return frame


cdef inline void apply_mask(
    uint8_t* out, const uint8_t* data, uint32_t size, const uint8_t* mask
) noexcept nogil:
    cdef uint32_t i
    for i in range(size):
        out[i] = data[i] ^ mask[i & 3]
