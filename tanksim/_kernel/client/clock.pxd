# Clock synchronisation. A clock follows the server's at a safe distance, and the client has two.
# The prediction clock runs ahead, so that inputs arrive in time. The interpolation clock runs
# behind, so that snapshots do. Times here are in ticks.

from libc.stdint cimport uint32_t

cdef enum:
    CLOCK_SAMPLES = 32

cdef struct Clock:
    double samples[<int>CLOCK_SAMPLES]  # the offset that each recent message needed
    uint32_t sample_count
    double target
    double offset
    double slewed_at


cdef inline double worst_but_one(const Clock* clock) noexcept nogil:
    """Leaving out the worst sample keeps a single hiccup from costing seconds of delay."""
    cdef double worst = clock.samples[0], second = -1e300
    cdef uint32_t i
    for i in range(1, min(clock.sample_count, <uint32_t>CLOCK_SAMPLES)):
        second = max(second, min(worst, clock.samples[i]))
        worst = max(worst, clock.samples[i])
    return second if clock.sample_count >= CLOCK_SAMPLES // 2 else worst


cdef inline double worst_jitter(const Clock* clock) noexcept nogil:
    """The worst sample, if no packet were lost. A loss only delays, so the better half shows it."""
    cdef uint32_t i, j, earlier, count = min(clock.sample_count, <uint32_t>CLOCK_SAMPLES)
    cdef double best = clock.samples[0], median = -1e300
    for i in range(count):
        best, earlier = min(best, clock.samples[i]), 0
        for j in range(count):
            earlier += clock.samples[j] < clock.samples[i]
        if 2 * earlier < count:
            median = max(median, clock.samples[i])
    return 2 * median - best


cdef inline void add_sample(
    Clock* clock, double needed, double margin, double copy_margin
) noexcept nogil:
    """With two connections, the clock waits `copy_margin` for a copy, and not for a stall's end."""
    clock.samples[clock.sample_count % CLOCK_SAMPLES] = needed
    clock.sample_count += 1
    cdef double worst = worst_but_one(clock)
    if copy_margin:
        worst = min(worst, worst_jitter(clock)) + copy_margin
    # A few samples have not yet shown how bad the jitter gets.
    clock.target = worst + margin + 2.0 / clock.sample_count
    if clock.sample_count == 1:
        clock.offset = clock.target


cdef inline double clock_offset(Clock* clock, double now, double jump) noexcept nogil:
    """The offset moves to its target too gently to be felt, unless that is `jump` or more away."""
    cdef double error = clock.target - clock.offset
    cdef double most = max(now - clock.slewed_at, 0.0) * 0.04
    clock.offset += min(max(error, -most), most) if -jump < error < jump else error
    clock.slewed_at = now
    return clock.offset
