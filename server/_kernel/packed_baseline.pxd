# A baseline has room for the fullest view, so the little that is in use lies on three pages. Between
# two snapshots it is kept without the gaps, where it is one short run of memory on one page.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from tanksim._kernel.net.baseline cimport Baseline, SeenBullet, SeenProp, SeenTank


cdef inline uint32_t start_size(const Baseline* baseline) noexcept nogil:
    """Up to the end of its tanks."""
    return <uint8_t*>baseline.tanks - <uint8_t*>baseline + baseline.tank_count * sizeof(SeenTank)


cdef inline uint32_t stow(const Baseline* baseline, uint8_t* stowed) noexcept nogil:
    """Returns how many bytes that took, which is at most the size of a Baseline."""
    cdef uint32_t bullets_at = start_size(baseline)
    cdef uint32_t props_at = bullets_at + baseline.bullet_count * sizeof(SeenBullet)
    memcpy(stowed, baseline, bullets_at)
    memcpy(stowed + bullets_at, baseline.bullets, props_at - bullets_at)
    memcpy(stowed + props_at, baseline.props, baseline.prop_count * sizeof(SeenProp))
    return props_at + baseline.prop_count * sizeof(SeenProp)


cdef inline void unstow(Baseline* baseline, const uint8_t* stowed) noexcept nogil:
    """Zeros are an empty baseline."""
    cdef uint32_t bullets_at = start_size(<const Baseline*>stowed)
    memcpy(baseline, stowed, bullets_at)
    cdef uint32_t props_at = bullets_at + baseline.bullet_count * sizeof(SeenBullet)
    memcpy(baseline.bullets, stowed + bullets_at, props_at - bullets_at)
    memcpy(baseline.props, stowed + props_at, baseline.prop_count * sizeof(SeenProp))
