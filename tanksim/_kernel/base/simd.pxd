# SIMD: four floats at a time, through the vector extension of GCC and Clang. Each lane rounds as a
# plain float does, so a target without vector instructions gets the same bits.

from libc.stdint cimport int32_t

cdef extern from * nogil:
    """
    typedef float Lanes __attribute__((vector_size(16), aligned(4)));
    typedef int LaneMask __attribute__((vector_size(16)));
    #define lanes(a, b, c, d) ((Lanes){a, b, c, d})
    #define lane(v, i) ((v)[i])
    #define lanes_below(a, b) ((a) < (b))
    #define lanes_pick(mask, a, b) ((Lanes)(((mask) & (LaneMask)(a)) | (~(mask) & (LaneMask)(b))))
    #define lanes_where(mask, a) ((Lanes)((mask) & (LaneMask)(a)))
    #define lanes_abs(a) ((Lanes)((LaneMask)(a) & 0x7FFFFFFF))
    #define touch(address) ((void)*(const volatile char*)(address))
    #ifdef __SSE__
    #define lanes_min __builtin_ia32_minps
    #define lanes_max __builtin_ia32_maxps
    #define lanes_set(mask) __builtin_ia32_movmskps((Lanes)(mask))
    #else
    static inline int lanes_set(LaneMask m) { return (m[0]&1) | (m[1]&2) | (m[2]&4) | (m[3]&8); }
    static inline Lanes lanes_min(Lanes a, Lanes b) { return lanes_pick(a < b, a, b); }
    static inline Lanes lanes_max(Lanes a, Lanes b) { return lanes_pick(a > b, a, b); }
    #endif
    """
    # Cython takes these for numbers, so that the arithmetic operators work.
    ctypedef float Lanes
    ctypedef int LaneMask
    Lanes lanes(float a, float b, float c, float d)
    float lane(Lanes values, int index)
    LaneMask lanes_below(Lanes a, Lanes b)
    int lanes_set(LaneMask mask)  # one bit a lane
    Lanes lanes_pick(LaneMask mask, Lanes where_set, Lanes elsewhere)
    Lanes lanes_where(LaneMask mask, Lanes values)  # zero elsewhere
    Lanes lanes_abs(Lanes values)
    Lanes lanes_min(Lanes a, Lanes b)
    Lanes lanes_max(Lanes a, Lanes b)
    # Both bring memory into the cache. In a tight loop touches overlap, and prefetches are dropped.
    void touch(const void* address)
    void prefetch "__builtin_prefetch"(const void* address)

# Hot loops work on this many things at a time, with one array for each field, and the compiler
# vectorises them.
cdef enum:
    BATCH = 128
    MANY = 4096  # from this many tanks, bullets or walls on, the cache is worth planning for

ctypedef float Floats[<int>BATCH]
ctypedef int32_t Integers[<int>BATCH]


cdef inline Lanes spread(float value) noexcept nogil:
    return lanes(value, value, value, value)


cdef inline Lanes swap_pairs(Lanes v) noexcept nogil:
    return lanes(lane(v, 2), lane(v, 3), lane(v, 0), lane(v, 1))


cdef inline Lanes swap_neighbours(Lanes v) noexcept nogil:
    return lanes(lane(v, 1), lane(v, 0), lane(v, 3), lane(v, 2))


cdef inline float lowest(Lanes values) noexcept nogil:
    values = lanes_min(values, swap_pairs(values))
    return lane(lanes_min(values, swap_neighbours(values)), 0)


cdef inline float highest(Lanes values) noexcept nogil:
    values = lanes_max(values, swap_pairs(values))
    return lane(lanes_max(values, swap_neighbours(values)), 0)
