# An object pool: hands out the slots of a preallocated array, and lists those in use without gaps.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from tanksim._kernel.base.simd cimport MANY
from tanksim._kernel.collision.sectors cimport NO_SLOT, Sectors

cdef struct Pool:
    int32_t* slots  # [:count] are in use, and [count:touched] are free
    int32_t count
    int32_t touched  # no slot from here on has ever been used, so its memory is still unmapped
    int32_t capacity
    uint64_t ids_given


cdef inline int32_t take_slot(Pool* pool) noexcept nogil:
    """A free slot, or NO_SLOT."""
    if pool.count == pool.capacity:
        return NO_SLOT
    if pool.count == pool.touched:
        pool.slots[pool.touched] = pool.touched
        pool.touched += 1
    pool.count += 1
    return pool.slots[pool.count - 1]


cdef inline void free_slot_at(Pool* pool, int32_t index) noexcept nogil:
    """Free `pool.slots[index]`. The last slot in use takes its place in the list."""
    pool.count -= 1
    pool.slots[index], pool.slots[pool.count] = pool.slots[pool.count], pool.slots[index]


cdef inline void free_slot(Pool* pool, int32_t slot) noexcept nogil:
    cdef int32_t index = pool.count - 1
    while pool.slots[index] != slot:
        index -= 1
    free_slot_at(pool, index)


cdef inline void tidy(Pool* pool, const Sectors* sectors) noexcept nogil:
    """List a large pool in the order of its memory, which is then read as one stream."""
    cdef int32_t slot, used = 0, free = pool.count
    cdef bint is_used
    for slot in range(pool.touched if pool.count >= MANY else 0):
        is_used = sectors.residents[slot].sector != 0
        pool.slots[used if is_used else free] = slot
        used, free = used + is_used, free + 1 - is_used


cdef inline uint32_t new_id(Pool* pool) noexcept nogil:
    """Tells a slot's occupant from those before it. Zero means nobody."""
    pool.ids_given += 2 if <uint32_t>(pool.ids_given + 1) == 0 else 1
    return <uint32_t>pool.ids_given
