# Memory that costs only what is used of it, and is in the cache by the time that it is needed.

from libc.stdint cimport uint8_t
from posix.mman cimport MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, mmap

from tanksim._kernel.base.simd cimport prefetch

cdef extern from * nogil:
    """
    #ifdef MADV_NOHUGEPAGE
    #define refuse_huge_pages(memory, size) madvise(memory, size, MADV_NOHUGEPAGE)
    #else
    #define refuse_huge_pages(memory, size) ((void)0)
    #endif
    """
    void refuse_huge_pages(void* memory, size_t size)

cdef enum:
    CACHE_LINE = 64


cdef inline uint8_t* reserve(size_t size) except NULL:
    """Address space, of zeros, that takes no memory until it is written to."""
    cdef void* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
    if memory == MAP_FAILED:
        raise MemoryError
    refuse_huge_pages(memory, size)  # or one byte would take 2 MB, across neighbouring mappings
    return <uint8_t*>memory


cdef inline void fetch(const void* start, const void* end) noexcept nogil:
    while start < end:
        prefetch(start)
        start = <const char*>start + CACHE_LINE
