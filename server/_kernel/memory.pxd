# Memory that costs only what is used of it, and is in the cache by the time that it is needed.

from libc.stdint cimport uint8_t

from tanksim._kernel.base.simd cimport prefetch
from tanksim._system cimport map_pages

cdef enum:
    CACHE_LINE = 64


cdef inline uint8_t* reserve(size_t size) except NULL:
    """Address space, of zeros, that takes no memory until it is written to."""
    cdef void* memory = map_pages(size)
    if memory == NULL:
        raise MemoryError
    return <uint8_t*>memory


cdef inline void fetch(const void* start, const void* end) noexcept nogil:
    while start < end:
        prefetch(start)
        start = <const char*>start + CACHE_LINE
