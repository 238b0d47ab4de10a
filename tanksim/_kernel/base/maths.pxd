# Deterministic arithmetic: the same bits under every compiler and in WebAssembly, so no libm.

from libc.stdint cimport int32_t, uint32_t, uint64_t

cdef extern from * nogil:
    float sqrtf "__builtin_sqrtf"(float value)
    float fabsf "__builtin_fabsf"(float value)
    float copysignf "__builtin_copysignf"(float value, float sign)

cdef enum:
    TURN = 65536  # steps in a full circle; every stored angle is a whole number of them

cdef struct Vec:
    float x
    float y


cdef inline double tau() noexcept nogil:
    return 6.283185307179586


cdef inline float endless() noexcept nogil:
    """Further than any distance, or squared distance, on a map."""
    return 1e30


cdef inline float clamp(float value, float low, float high) noexcept nogil:
    """In this order NaN gives `low`, so the result is always safe to use as an index."""
    return min(max(low, value), high)


cdef inline float dot(Vec a, Vec b) noexcept nogil:
    return a.x * b.x + a.y * b.y


cdef inline float length(Vec a) noexcept nogil:
    return sqrtf(dot(a, a))


cdef inline Vec between(Vec start, Vec end) noexcept nogil:
    return Vec(end.x - start.x, end.y - start.y)


cdef inline Vec scaled(Vec a, float factor) noexcept nogil:
    return Vec(a.x * factor, a.y * factor)


cdef inline Vec along(Vec start, Vec direction, float distance) noexcept nogil:
    return Vec(start.x + direction.x * distance, start.y + direction.y * distance)


cdef inline Vec at_most(Vec a, float limit) noexcept nogil:
    return scaled(a, limit / max(length(a), limit))


cdef inline double whole(double value) noexcept nogil:
    """Round to nearest: adding 1.5 * 2**52 leaves a double no room for a fraction."""
    return (value + 6755399441055744.0) - 6755399441055744.0


cdef inline float snap(float value, int steps_per_unit) noexcept nogil:
    """Round to whole steps, by the trick of whole()."""
    cdef float offset = copysignf(<float>8388608 / steps_per_unit, value)
    return (value + offset) - offset


cdef inline int32_t signed_bits(uint32_t value, int bits) noexcept nogil:
    """The low `bits` of `value`, read as two's complement."""
    return <int32_t>(value << (32 - bits)) >> (32 - bits)


cdef inline int32_t ticks_after(uint32_t tick, uint32_t reference) noexcept nogil:
    """Ticks wrap, so they are only ever compared through this difference."""
    return <int32_t>(tick - reference)


cdef inline int32_t angle_steps(float radians) noexcept nogil:
    """For angles within 400 radians of zero. This rounds as whole() does, in a float."""
    return <int32_t>(radians * <float>(TURN / tau()) + <float>12582912) - 12582912


cdef inline float step_angle(int32_t steps) noexcept nogil:
    """Radians, in (-pi, pi]."""
    return -signed_bits(-<uint32_t>steps, 16) * <float>(tau() / TURN)


cdef inline float wrap_angle(double radians) noexcept nogil:
    return <float>(radians - tau() * whole(radians / tau()))


cdef inline Vec step_direction(int32_t steps) noexcept nogil:
    """Cosine and sine: Taylor series about the nearest half turn, good to 2e-7."""
    cdef float a = signed_bits(steps, 15) * <float>(tau() / TURN)
    cdef float sign = 1 - ((steps + TURN // 4) >> 14 & 2)
    cdef float b = <float>(tau() / 4) - fabsf(a)
    return Vec(sign * small_sine(b), sign * small_sine(a))


cdef inline float small_sine(float a) noexcept nogil:
    cdef float s = a * a
    cdef float s2 = s * s
    cdef float low = <float>(-1.0 / 6) + s * <float>(1.0 / 120)
    cdef float middle = <float>(-1.0 / 5040) + s * <float>(1.0 / 362880)
    return a + a * s * (low + s2 * (middle + s2 * <float>(-1.0 / 39916800)))


cdef inline Vec direction(float radians) noexcept nogil:
    return step_direction(angle_steps(radians))


cdef inline float bearing(Vec a) noexcept nogil:
    """The arctangent, within 0.002 radians, which is all that aiming needs."""
    cdef float x = fabsf(a.x), y = fabsf(a.y)
    if x + y == 0:
        return 0
    cdef double ratio = min(x, y) / max(x, y)
    cdef double angle = ratio * (tau() / 8 + (1 - ratio) * (0.2447 + 0.0663 * ratio))
    if y > x:
        angle = tau() / 4 - angle
    if a.x < 0:
        angle = tau() / 2 - angle
    return <float>(-angle if a.y < 0 else angle)


cdef inline uint32_t random_bits(uint64_t* seed) noexcept nogil:
    """SplitMix64."""
    seed[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (seed[0] ^ seed[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return <uint32_t>((bits ^ bits >> 31) >> 32)


cdef inline int32_t random_below(uint64_t* seed, int32_t limit) noexcept nogil:
    return <int32_t>(<uint64_t>random_bits(seed) * limit >> 32)


cdef inline float random_signed(uint64_t* seed) noexcept nogil:
    """Uniform in [-1, 1]."""
    return <float>(<int32_t>random_bits(seed) / 2147483648.0)
