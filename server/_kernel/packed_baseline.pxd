# A mirror has room for the fullest view, so the little that is in use lies on three pages. Between
# two snapshots it is kept without the gaps, where it is one short run of memory on one page.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from tanksim._kernel.net.baseline cimport Mirror, SeenBullet, SeenProp, SeenTank


cdef inline uint32_t start_size(const Mirror* mirror) noexcept nogil:
    """Up to the end of its tanks."""
    return <uint8_t*>mirror.tanks - <uint8_t*>mirror + mirror.tank_count * sizeof(SeenTank)


cdef inline uint32_t stow(const Mirror* mirror, uint8_t* stowed) noexcept nogil:
    """Returns how many bytes that took, which is at most the size of a Mirror."""
    cdef uint32_t bullets_at = start_size(mirror)
    cdef uint32_t props_at = bullets_at + mirror.bullet_count * sizeof(SeenBullet)
    memcpy(stowed, mirror, bullets_at)
    memcpy(stowed + bullets_at, mirror.bullets, props_at - bullets_at)
    memcpy(stowed + props_at, mirror.props, mirror.prop_count * sizeof(SeenProp))
    return props_at + mirror.prop_count * sizeof(SeenProp)


cdef inline void unstow(Mirror* mirror, const uint8_t* stowed) noexcept nogil:
    """Zeros are an empty mirror."""
    cdef uint32_t bullets_at = start_size(<const Mirror*>stowed)
    memcpy(mirror, stowed, bullets_at)
    cdef uint32_t props_at = bullets_at + mirror.bullet_count * sizeof(SeenBullet)
    memcpy(mirror.bullets, stowed + bullets_at, props_at - bullets_at)
    memcpy(mirror.props, stowed + props_at, mirror.prop_count * sizeof(SeenProp))
