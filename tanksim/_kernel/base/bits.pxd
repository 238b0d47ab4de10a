# A bit stream that either writes or reads, so that one function describes both ends of a format.
# Each code_* call returns the value on the wire; a reader ignores the one that it is given.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef extern from * nogil:
    int leading_zeros "__builtin_clzll"(uint64_t value)
    int trailing_zeros "__builtin_ctzll"(uint64_t value)

cdef enum:
    BITS_SLACK = 8  # words are moved whole, so a buffer has this many bytes to spare

cdef struct Bits:
    uint8_t* data
    uint32_t position  # in bits, as `end` is
    uint32_t end  # a writer keeps within it by asking bits_left
    uint64_t last_byte  # a writer's unfinished one
    bint writing
    bint broken  # a reader met the end, or a value out of range


cdef inline Bits open_bits(uint8_t* data, uint32_t size, bint writing) noexcept nogil:
    return Bits(data, 0, 8 * size, 0, writing, False)


cdef inline int32_t bits_left(const Bits* bits) noexcept nogil:
    return <int32_t>(bits.end - bits.position)


cdef inline uint32_t bytes_used(const Bits* bits) noexcept nogil:
    return (bits.position + 7) >> 3


cdef inline void put_bits(Bits* bits, uint64_t value, uint32_t count) noexcept nogil:
    """At most 56 bits, and none set above them."""
    cdef uint32_t position = bits.position, filled = position & 7
    cdef uint64_t word = bits.last_byte | value << filled
    memcpy(bits.data + (position >> 3), &word, 8)
    bits.last_byte = word >> (filled + count & 56)
    bits.position = position + count


cdef inline uint64_t peek_bits(const Bits* bits) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, bits.data + (bits.position >> 3), 8)
    return word >> (bits.position & 7)


cdef inline uint64_t take_bits(Bits* bits, uint32_t count) noexcept nogil:
    if bits.broken or <int32_t>count > bits_left(bits):
        bits.broken = True
        return 0
    cdef uint64_t value = peek_bits(bits) & (1ULL << count) - 1
    bits.position += count
    return value


cdef inline uint32_t code_bits(Bits* bits, uint32_t value, uint32_t count) noexcept nogil:
    if not bits.writing:
        return <uint32_t>take_bits(bits, count)
    value &= (1ULL << count) - 1
    put_bits(bits, value, count)
    return value


cdef inline bint code_flag(Bits* bits, bint value) noexcept nogil:
    return code_bits(bits, value != 0, 1)


cdef inline uint32_t code_unsigned(Bits* bits, uint32_t value, uint32_t order) noexcept nogil:
    """Exponential Golomb: a value below 2**order takes order + 1 bits, each doubling two more."""
    cdef uint64_t shifted = value + (1ULL << order)
    cdef uint32_t width, zeros
    if not bits.writing:
        zeros = trailing_zeros(peek_bits(bits) | 1ULL << 32 - order)
        take_bits(bits, zeros + 1)
        width = zeros + order
        return <uint32_t>(take_bits(bits, width) + (1ULL << width) - (1ULL << order))
    width = 63 - leading_zeros(shifted)
    zeros = width - order
    if width < 24:
        put_bits(bits, (2 * (shifted - (1ULL << width)) + 1) << zeros, zeros + 1 + width)
    else:
        put_bits(bits, 1ULL << zeros, zeros + 1)
        put_bits(bits, shifted - (1ULL << width), width)
    return value


cdef inline int32_t code_signed(Bits* bits, int32_t value, uint32_t order) noexcept nogil:
    cdef uint32_t folded = <uint32_t>value << 1 ^ <uint32_t>(value >> 31)
    folded = code_unsigned(bits, folded, order)
    return <int32_t>(folded >> 1 ^ -(folded & 1))
